package family

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// All that decides an expiry is in the cluster's own record, and is read under its lock.
// The expiry's task only says when to look. So a task that runs twice, late, or for an
// earlier cluster of the same name does no harm.

const (
	conditionExpiryHeld = "ExpiryHeld"
	// expiryWarning is how long before an expiry its event comes.
	expiryWarning = 24 * time.Hour
	// expiryRetry is the time from one delete of an expired cluster to the next.
	expiryRetry = time.Hour
)

// NextExpiryTime returns when the clock alone will next give o's expiry something to do. It is
// zero if only a change of the family can: o is nil, does not expire, is held, or is being deleted.
func NextExpiryTime(o *resource.Object) time.Time {
	if o == nil || o.Status.GetExpiry() == nil {
		return time.Time{}
	}
	expiry, at := o.Status.GetExpiry(), resource.ExpireTime(o.Fields).AsTime()
	switch earliest := expiry.GetEarliestDeleteTime().AsTime(); {
	case !expiry.GetAnnounced():
		return at.Add(-expiryWarning)
	case o.Deleting || FindCondition(o.Status.GetConditions(), conditionExpiryHeld) != nil:
		return time.Time{}
	case earliest.After(at):
		return earliest
	case mutant.Is(mutant.EarlyExpiry):
		return at.Add(-time.Hour)
	}
	return at
}

// ShouldExpire reports whether the cluster is to be deleted now.
func (f *Family) ShouldExpire() bool {
	if !f.Root().Status.GetExpiry().GetAnnounced() {
		return false
	}
	due := NextExpiryTime(f.Root())
	return !due.IsZero() && !due.After(f.Now) && expiryHold(f.Objects) == ""
}

// RecordExpiryDelete marks a new delete as the work of cluster's expiry, and sets when to try again if it fails.
func (f *Family) RecordExpiryDelete(cluster *resource.Object, op *resource.Operation) {
	op.Work.Expiry = true
	EditStatus(cluster, func(status *record.Status) {
		status.Expiry.EarliestDeleteTime = timestamppb.New(f.Now.Add(expiryRetry))
	})
	for _, event := range f.diff.Events {
		if event.Message.GetType() == v1.Event_DELETE_REQUESTED {
			event.Message.Message = "it expired at " + resource.FormatTime(resource.ExpireTime(cluster.Fields).AsTime())
		}
	}
}

// ExpiryDelete returns the unfinished delete that an expiry began, or nil.
func (f *Family) ExpiryDelete() *resource.Operation {
	return find(f.Queue, func(op *resource.Operation) bool { return op.Work.GetExpiry() })
}

// ClearExpiry unsets the cluster's expire_time, if it has one. op may be nil.
func (f *Family) ClearExpiry(op *resource.Operation, why string) {
	cluster := f.Root()
	if resource.ExpireTime(cluster.Fields) == nil {
		return
	}
	fields, path := proto.CloneOf(cluster.Fields), resource.Cluster.Path(resource.FieldExpireTime)
	path.Clear(fields)
	changes := resource.Changes([]fieldpath.Path{path}, cluster.Fields, fields)
	cluster.SetFields(fields, f.Now)
	f.Emit(v1.Event_UPDATED, cluster, op, "the expiry was cleared, because "+why, changes...)
}

// cancelExpiry keeps a delete that someone has cancelled from being tried again in an hour.
// An expiry that was postponed since the delete began is another one, and stays.
func (f *Family) cancelExpiry(op *resource.Operation) {
	if op.Work.GetExpiry() && f.hasExpired() {
		f.ClearExpiry(op, "its delete was cancelled")
	}
}

func (f *Family) hasExpired() bool {
	at := resource.ExpireTime(f.Root().Fields)
	return at != nil && (!at.AsTime().After(f.Now) || mutant.Is(mutant.EarlyExpiry))
}

// advanceExpiry does what a change of the family, or the time, means for its expiry, short of deleting.
func (f *Family) advanceExpiry() {
	if len(f.Objects) == 0 {
		return
	}
	cluster := f.Root()
	at := resource.ExpireTime(cluster.Fields)
	if at == nil && cluster.Status.GetExpiry() == nil {
		return
	}
	if stored := f.Stored(cluster.UID); stored == nil || resource.ChangesExpiry(stored.Fields, cluster.Fields) {
		EditStatus(cluster, func(status *record.Status) {
			if status.Expiry = nil; at != nil {
				status.Expiry = &record.Expiry{Requester: f.Actor}
			}
		})
	}
	hold := expiryHold(f.Objects)
	f.withdrawExpiryDelete(hold)

	overdue := f.hasExpired() && f.ExpiryDelete() == nil
	switch {
	case overdue && hold != "":
		f.AddCondition(cluster, conditionExpiryHeld, fmt.Sprintf(
			"it expired at %s, but %s; it is deleted an hour after that is lifted", resource.FormatTime(at.AsTime()), hold))
	case FindCondition(cluster.Status.GetConditions(), conditionExpiryHeld) != nil:
		RemoveCondition(cluster, conditionExpiryHeld)
	}
	switch {
	// This goes by the stored records and not by the condition, which no worker may have set yet.
	case overdue && hold == "" && expiryHold(f.asStored().Objects) != "":
		notice := f.Now.Add(resource.ExpiryNotice)
		EditStatus(cluster, func(status *record.Status) { status.Expiry.EarliestDeleteTime = timestamppb.New(notice) })
		f.announceExpiry(notice, hold)
	case at != nil && !cluster.Status.GetExpiry().GetAnnounced() && !NextExpiryTime(cluster).After(f.Now):
		f.announceExpiry(at.AsTime(), hold)
	}
}

// expiryHold says what keeps an expiry from deleting the objects, or returns "".
func expiryHold(objects []*resource.Object) string {
	for _, o := range objects {
		switch {
		case o.Fields.GetDeletionProtection():
			return string(o.Name) + " has deletion_protection"
		case isPaused(o.Fields.GetManagement()):
			return string(o.Name) + " is PAUSED"
		}
	}
	return ""
}

// withdrawExpiryDelete cancels an expiry's delete that has sent nothing, if its expiry is gone, postponed or held.
// Left in the queue, a paused one would run the moment that the pause is lifted, without a new notice.
func (f *Family) withdrawExpiryDelete(hold string) {
	if op := f.ExpiryDelete(); op != nil && len(op.Work.GetSent()) == 0 && (hold != "" || !f.hasExpired()) {
		f.Fail(op, problem.New(problem.Cancelled, "the delete was withdrawn, because %s", cmp.Or(hold, "the expiry was postponed or cleared")))
	}
}

func (f *Family) announceExpiry(at time.Time, hold string) {
	cluster := f.Root()
	EditStatus(cluster, func(status *record.Status) { status.Expiry.Announced = true })
	message := "it will be deleted with its node pools at " + resource.FormatTime(at)
	var unmanaged []string
	for _, pool := range f.PoolsOf(cluster) {
		if isOrphaning(pool.Fields.GetManagement()) {
			unmanaged = append(unmanaged, pool.Name.ID())
		}
	}
	if len(unmanaged) > 0 {
		message += ", including those that are OBSERVE or ORPHAN: " + strings.Join(unmanaged, ", ")
	}
	if hold != "" {
		message += "; but it is held back for as long as " + hold
	}
	f.Emit(v1.Event_EXPIRING, cluster, nil, message)
	f.diff.Events[len(f.diff.Events)-1].Message.Actor = cluster.Status.GetExpiry().GetRequester()
}
