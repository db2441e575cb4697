package family

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Observation is the result of reading one object from its platform.
type Observation struct {
	// Time is when the read began, by the database's clock.
	Time time.Time
	// Own is nil unless the object exists and is ours.
	Own *platform.Observation
	// Foreign says that someone else's object has the same name.
	Foreign bool
	// Cluster is the observation of a pool's cluster. The pool is read only if the cluster is ours.
	Cluster *Observation
}

// HasHealth reports whether the object is ours and has one of the given healths.
func (o Observation) HasHealth(healths ...platform.Health) bool {
	return o.Own != nil && slices.Contains(healths, o.Own.Health)
}

// CheckOwnership turns what the platform has under o's name, which may be nil, into an Observation.
func (f *Family) CheckOwnership(o *resource.Object, found *platform.Observation, at time.Time) Observation {
	if found == nil || f.IsBuiltIn(o) || Owns(o, found) || mutant.Is(mutant.NoOwnership) {
		return Observation{Time: at, Own: found}
	}
	return Observation{Time: at, Foreign: true}
}

// Owns reports whether found is the upstream object of the record o. During a create
// the ownership marker decides. Afterwards the platform's own id does, where there
// is one, since others can edit a marker.
func Owns(o *resource.Object, found *platform.Observation) bool {
	switch known := o.Status.GetUpstreamUid(); {
	case known != "" && found.UID != "":
		return known == found.UID
	case found.Marker == o.UID || !o.Status.GetAdopted():
		return found.Marker == o.UID
	case o.BaseState == v1.State_CREATING:
		return true // It is being imported.
	}
	// An imported GKE pool has no id or marker, so match it by name. Once it has
	// been deleted, a pool with that name is someone else's.
	return found.UID == "" && found.Marker == o.Status.GetAdoptedMark() && !o.Absent()
}

// OnlySharesName reports whether the record o has found's upstream name, but does not manage it.
// Its create failed because the name was taken, or its own object is gone and this is a later one.
func OnlySharesName(o *resource.Object, found *platform.Observation) bool {
	return (!WasCreated(o) || o.Absent()) && !Owns(o, found)
}

// RecordObservation updates the status of o and of its cluster, unless a later
// observation is recorded, or this one may be from before a recent write.
func (f *Family) RecordObservation(o *resource.Object, observed Observation) {
	if observed.Cluster != nil {
		f.RecordObservation(f.ClusterOf(o), *observed.Cluster)
	}
	switch {
	case observed.Time.Before(o.Status.GetObserveTime().AsTime()), f.mayBeStale(o, observed):
	case observed.Own != nil:
		f.recordPresent(o, observed)
	default:
		f.recordAbsent(o, observed)
	}
}

func (f *Family) recordPresent(o *resource.Object, observed Observation) {
	found := observed.Own
	conditions, state := slices.Clone(found.Conditions), v1.State_ACTIVE
	if observed.HasHealth(platform.Degraded, platform.Broken) {
		message := cmp.Or(found.Message, "the platform reports trouble, and gives no reason")
		conditions, state = append(conditions, &v1.Condition{Type: conditionUnhealthy, Message: message}), v1.State_DEGRADED
	}
	if WasCreated(o) {
		o.BaseState = state
	}
	o.Observed = found.Spec
	EditStatus(o, func(status *record.Status) {
		status.UpstreamName, status.UpstreamUid, status.Account, status.Endpoint = found.Name, found.UID, found.Account, found.Endpoint
		status.Version = resource.VersionOf(found.Spec)
		if pool, ok := found.Spec.(*v1.NodePool); ok {
			status.NodeCount = pool.NodeCount
		} else if !f.sumsPools(o) {
			status.NodeCount = found.NodeCount
		}
		status.Broken, status.ObserveTime, status.Drift = observed.HasHealth(platform.Broken), timestamppb.New(observed.Time), f.drift(o)
		f.setObservedConditions(o, status, conditions)
	})
}

func (f *Family) recordAbsent(o *resource.Object, observed Observation) {
	var conditions []*v1.Condition
	if WasCreated(o) {
		o.BaseState = v1.State_MISSING
		conditions = append(conditions, &v1.Condition{Type: conditionMissing, Message: ErrMissing(o, observed).Message})
	}
	o.Observed = nil
	EditStatus(o, func(status *record.Status) {
		status.Account, status.Broken, status.ObserveTime, status.Drift, status.NodeCount = "", false, timestamppb.New(observed.Time), nil, nil
		f.setObservedConditions(o, status, conditions)
	})
	for _, pool := range f.PoolsOf(o) {
		f.recordAbsent(pool, Observation{Time: observed.Time})
	}
}

// WasCreated reports whether o's create has succeeded. Until then its operation decides its state.
func WasCreated(o *resource.Object) bool {
	return o.BaseState != v1.State_CREATING && o.BaseState != v1.State_FAILED
}

// ErrMissing says that the platform no longer has o.
func ErrMissing(o *resource.Object, observed Observation) *problem.Error {
	if observed.Foreign {
		return problem.New(problem.UpstreamMissing,
			"the platform no longer has %s; the %s of that name there is another, and is left alone", o.Name, o.Type.Noun)
	}
	return problem.New(problem.UpstreamMissing, "the platform no longer has %s", o.Name)
}
