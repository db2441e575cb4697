package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// The server checks each write alone, against the blueprints, guardrails and quotas that it
// has now. This file covers a plan that changes those too, or whose writes share a quota.

// changesAny reports whether the item changes one of some top-level fields. A nil item changes nothing.
func (item *planItem) changesAny(fields ...string) bool {
	return item != nil && slices.ContainsFunc(item.changes, func(change *v1.Change) bool {
		field, _, _ := strings.Cut(change.GetField(), ".")
		return slices.Contains(fields, field)
	})
}

// changingBlueprint returns the item of the blueprint that a cluster's write will render, if
// the revision that it will get does not exist yet. The server would plan with another.
func (p manifestPlan) changingBlueprint(item *planItem) *planItem {
	cluster, _ := item.desired.(*v1.Cluster)
	blueprint := p.find(resource.Name(cluster.GetBlueprint().GetName()))
	if !item.changesAny("blueprint") || !blueprint.changesAny("parameters", "cluster", "locked_fields") {
		return nil
	}
	stored, _ := blueprint.current.(*v1.Blueprint)
	if revision := cluster.GetBlueprint().GetRevision(); revision != 0 && revision != stored.GetRevision()+1 {
		return nil
	}
	return blueprint
}

// catchUp plans a pool again once its cluster's change of blueprint is made, since that may have created or changed it.
func (s *session) catchUp(ctx context.Context, item *planItem, options planOptions) error {
	if !item.prerequisite.changesAny("blueprint") {
		return nil
	}
	r := &reading{Manifest: item.file}
	if err := s.read(ctx, r); err != nil {
		return err
	}
	again := manifestPlan{}.newOwnedItem(r, options)
	if err := s.keepBlueprintValues(ctx, nil, again); err != nil {
		return err
	}
	item.current, item.desired, item.changes = again.current, again.desired, again.changes
	return again.err
}

// changingRules returns the items that change a guardrail or a quota over a cluster or pool.
func (p manifestPlan) changingRules(item *planItem) (rules []*planItem) {
	if !item.inCluster() {
		return nil
	}
	for _, other := range p {
		isRule := other.Collection == resource.Guardrails && other.changesAny("filter", "applies_to", "expression", "enforcement", "exemptions")
		if isRule && item.Name.Within(other.Name.Parent()) || other.Name == item.Name.Project() && other.changesAny("quota") {
			rules = append(rules, other)
		}
	}
	return rules
}

// changingRule returns the one of the item's unchecked rules that has the given name, or nil.
func (item *planItem) changingRule(name resource.Name) *planItem {
	return manifestPlan(item.unchecked).find(name)
}

// changingGuardrail returns the item of a guardrail behind a refusal, if the plan changes every one of them.
func (item *planItem) changingGuardrail(refusal error) (guardrail *planItem) {
	for _, broken := range client.BrokenGuardrails(refusal) {
		if guardrail = item.changingRule(resource.Name(broken.GetSubject())); guardrail == nil {
			break
		}
	}
	return guardrail
}

// addUpQuotaUse makes each item's total include the items before it, and refuses those that the quota then has no room for.
func (p manifestPlan) addUpQuotaUse() {
	type usage struct{ clusters, nodes int32 }
	taken := map[resource.Name]usage{}
	for _, item := range p {
		use, project := item.quotaUse, item.Name.Project()
		if use == nil {
			continue
		}
		if planned := item.changingRule(project); planned != nil {
			use.Quota = planned.desired.(*v1.Project).GetQuota()
		}
		earlier, added := taken[project], use.GetAdded()
		taken[project] = usage{earlier.clusters + added.GetClusters(), earlier.nodes + added.GetNodes()}
		use.Total = &v1.Usage{Clusters: new(use.GetTotal().GetClusters() + earlier.clusters), Nodes: new(use.GetTotal().GetNodes() + earlier.nodes)}
		if exceedsQuota(use) {
			clusters, nodes := usageCells(use.GetTotal(), use.GetQuota())
			item.err = item.Errorf("", "%s has no room for all of these files: they would bring it to clusters %s, nodes %s", project, clusters, nodes)
		}
	}
}

// exceedsQuota reports whether a write adds to something whose total is past its limit.
func exceedsQuota(use *v1.QuotaUse) bool {
	quota, added, total := use.GetQuota(), use.GetAdded(), use.GetTotal()
	past := func(limit *int32, added, total int32) bool { return limit != nil && added > 0 && total > *limit }
	return quota != nil && (past(quota.MaxClusters, added.GetClusters(), total.GetClusters()) || past(quota.MaxNodes, added.GetNodes(), total.GetNodes()))
}
