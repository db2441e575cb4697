package remote

import (
	"context"
	"slices"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// manifestPlan has an item for each manifest, in the order in which they are applied.
type manifestPlan []*planItem

// planItem is the planned change of one resource.
type planItem struct {
	*manifest.Manifest
	// current is nil if the resource does not exist. desired carries current's etag.
	current, desired resource.Message
	changes          []*v1.Change
	steps            []*v1.Step
	warnings         []string
	quotaUse         *v1.QuotaUse
	// unchecked are the guardrails and quotas of the same plan that may still refuse the write.
	unchecked []*planItem
	// prerequisite is the item that must be applied before the server can validate this one.
	prerequisite *planItem
	// A new pool of a new cluster is created by the cluster's request. The pool's
	// item then has newCluster, and the cluster's item has the pool in initialPools.
	newCluster   *planItem
	initialPools []*planItem
	ownership
	// unreadable is the denial of the read. A grant that depends on labels gets one for a resource that does not exist.
	unreadable error
	// err is why the item cannot be applied.
	err error
	// operation is the one that apply started.
	operation *client.Operation
}

func (item *planItem) hasChanges() bool { return item.current == nil || len(item.changes) > 0 }

func (p manifestPlan) find(name resource.Name) *planItem {
	if i := slices.IndexFunc(p, func(item *planItem) bool { return item.Name == name }); i >= 0 {
		return p[i]
	}
	return nil
}

// newItem works out a manifest's changes. p has the items that come before it.
func (p manifestPlan) newItem(m *manifest.Manifest, current resource.Message, exists bool) *planItem {
	if exists {
		item := &planItem{Manifest: m, current: current, desired: m.MergeInto(current)}
		item.changes = writableChanges(current, item.desired)
		return item
	}
	item := &planItem{Manifest: m, desired: resource.Writable(m.Resource)}
	item.changes = writableChanges(item.desired.ProtoReflect().New().Interface(), item.desired)
	if pool, ok := item.desired.(*v1.NodePool); ok {
		if cluster := p.find(m.Name.Parent()); cluster != nil && cluster.current == nil {
			item.newCluster, cluster.initialPools = cluster, append(cluster.initialPools, item)
			proto.Merge(cluster.desired, &v1.Cluster{InitialNodePools: map[string]*v1.NodePool{m.Name.ID(): pool}})
		}
	}
	return item
}

// writableChanges is for showing. It has no secret, since plans end up in CI's logs and comments.
func writableChanges(before, after proto.Message) []*v1.Change {
	before, after = resource.Writable(before), resource.Writable(after)
	return resource.Changes(fieldpath.Diff(before, after), resource.Redacted(before), resource.Redacted(after))
}

// validateItem returns why an item cannot be applied.
func (s *session) validateItem(ctx context.Context, p manifestPlan, item *planItem) error {
	if err := s.keepBlueprintValues(ctx, p, item); err != nil {
		return err
	}
	if cluster := p.find(item.Name.Parent()); item.newCluster == nil && cluster.changesAny("blueprint") {
		item.prerequisite = cluster
	} else if item.hasChanges() && item.newCluster == nil {
		err := s.forecast(ctx, p, item)
		if item.keepFieldsRefused(err) {
			err = s.forecast(ctx, p, item)
		}
		if err = s.forecastUnrecorded(ctx, p, item, err); err != nil {
			return item.explainRefusal(err)
		}
	}
	if !item.hasChanges() {
		return item.checkRunning()
	}
	return item.checkEtag()
}

// forecast sends the write with validate_only, and keeps what the server reports.
func (s *session) forecast(ctx context.Context, p manifestPlan, item *planItem) error {
	item.unchecked = p.changingRules(item)
	if item.prerequisite = p.changingBlueprint(item); item.prerequisite != nil {
		return nil
	}
	answer, err := s.sendResource(ctx, item, true)
	if err != nil {
		item.prerequisite, err = p.findPrerequisite(item, err)
		return err
	}
	op, isOperation := answer.(*client.Operation)
	if !isOperation {
		item.warnings = previewWarnings(answer)
		return nil
	}
	metadata := client.Metadata(op)
	item.steps, item.warnings, item.quotaUse = metadata.GetSteps(), metadata.GetWarnings(), metadata.GetQuotaUse()
	if item.current != nil {
		item.changes = metadata.GetChanges()
	}
	return status.ErrorProto(op.GetError())
}

// checkEtag refuses a file whose etag is not the resource's.
func (item *planItem) checkEtag() error {
	switch etag := item.Resource.GetEtag(); {
	case etag == "":
	case item.current == nil:
		return item.Errorf("etag", "is that of an existing resource, and %s does not exist; remove the etag to create it", item.Name)
	case etag != item.current.GetEtag():
		return item.Errorf("etag", "%s has changed since this file was made from it; get it again, or remove the etag to apply the file anyway", item.Name)
	}
	return nil
}

func (item *planItem) state() v1.State { return stateOf(item.current) }

// checkRunning fails for a resource that matches its manifest but is not running.
func (item *planItem) checkRunning() error {
	switch item.state() {
	case v1.State_FAILED:
		return item.Errorf("", "its create failed; to try again: fleetgate reconcile %s --mode apply", item.Name)
	case v1.State_MISSING:
		return item.Errorf("", "the platform no longer has it; to make it anew: fleetgate reconcile %s --mode recreate", item.Name)
	case v1.State_DELETING:
		return item.Errorf("", "it is being deleted")
	default:
		return nil
	}
}
