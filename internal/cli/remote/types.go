package remote

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// resourceType adds to one of resource.Collections how the commands present it.
type resourceType struct {
	pattern
	command string
	// sample is a short id for examples, and filter is a filter for them.
	sample, filter string
	header         string
	row            func(proto.Message) []string
	// onlyOnTerminal names the columns that a pipe does not get, since scripts count on the places of the first release's.
	onlyOnTerminal string
	// details, if set, writes what get shows beneath the row.
	details func(*terminal, proto.Message)
	// writes, if set, gives the type the commands create and update.
	writes *writeFlags
}

var (
	providerType = resourceType{
		pattern: patternOf(resource.Providers), command: "providers",
		sample: "sim-gcp", filter: "labels.env=prod", header: "NAME ACCOUNT PROJECTS CONDITIONS",
		row: rowOf(func(p *v1.Provider) []string {
			return []string{p.GetName(), accountOf(p), strings.Join(p.GetAllowedProjects(), ","), conditionTypes(p.GetStatus().GetConditions())}
		}),
	}
	projectType = resourceType{
		pattern: patternOf(resource.Projects), command: "projects",
		sample: "demo", filter: "labels.env=prod", header: "NAME CREATED CLUSTERS NODES DESCRIPTION", onlyOnTerminal: "CLUSTERS NODES",
		row: rowOf(func(p *v1.Project) []string {
			clusters, nodes := usageCells(p.GetStatus().GetUsage(), p.GetQuota())
			return []string{p.GetName(), timeCell(p.GetCreateTime()), clusters, nodes, p.GetDescription()}
		}),
		details: showUsage,
		writes: &writeFlags{create: "shop --max-clusters 5 --max-nodes 100", update: "demo --max-nodes 200 --max-clusters none", fields: []fieldFlag{
			{"max-clusters", "quota.max_clusters", "the most clusters that it may have: a `number`, or none for no limit"},
			{"max-nodes", "quota.max_nodes", "the most nodes that its pools together may reach: a `number`, or none for no limit"},
		}},
	}
	guardrailType = resourceType{
		pattern: patternOf(resource.Guardrails), command: "guardrails",
		sample: "has-team --root", filter: "labels.env=prod", header: "NAME ENFORCEMENT TARGET MESSAGE",
		row: rowOf(func(g *v1.Guardrail) []string {
			enforcement, target := cmp.Or(g.GetEnforcement(), v1.Guardrail_DENY), cmp.Or(g.GetAppliesTo(), v1.Guardrail_CLUSTER)
			return []string{g.GetName(), enforcement.String(), target.String(), g.GetMessage()}
		}),
		details: showRule,
		writes: &writeFlags{
			create: `has-team --root --expression '"team" in cluster.labels' --message "Label the cluster with its team."`,
			update: "has-team --root --enforcement warn",
			fields: []fieldFlag{
				{"expression", "expression", "`CEL` that is true for what is allowed"},
				{"message", "message", "the `text` that a person who breaks it is told"},
				{"filter", "filter", "an AIP-160 `expression` for the clusters that it covers (default: all)"},
				{"applies-to", "applies_to", "the `type` that it is about: cluster (the default) or node-pool"},
				{"enforcement", "enforcement", "the `action` on a write that breaks it: deny (the default), warn or audit"},
			},
		},
	}
	blueprintType = resourceType{
		pattern: patternOf(resource.Blueprints), command: "blueprints",
		sample: "small --root", filter: "labels.env=prod", header: "NAME REVISION PARAMETERS DESCRIPTION",
		row: rowOf(func(b *v1.Blueprint) []string {
			parameters := strings.Join(slices.Sorted(maps.Keys(b.GetParameters())), ",")
			return []string{b.GetName(), strconv.Itoa(int(b.GetRevision())), parameters, b.GetDescription()}
		}),
		details: showParameters,
		writes:  &writeFlags{create: "small --root -f small.yaml", update: "small --root -f small.yaml"},
	}
	clusterType = resourceType{
		pattern: patternOf(resource.Clusters), command: "clusters",
		sample: "web --project demo", filter: "kind=GKE", header: "NAME KIND LOCATION VERSION STATE CONDITIONS MODE", onlyOnTerminal: "MODE",
		row: rowOf(func(c *v1.Cluster) []string {
			return []string{c.GetName(), c.GetKind().String(), c.GetLocation(), c.GetStatus().GetVersion(), stateCell(c), conditionTypes(conditionsOf(c)), modeCell(c)}
		}),
		details: showBlueprint,
	}
	poolType = resourceType{
		pattern: patternOf(resource.NodePools), command: "nodepools",
		sample: "web/general --project demo", filter: "state=ACTIVE", header: "NAME NODES VERSION STATE CONDITIONS MODE", onlyOnTerminal: "MODE",
		row: rowOf(func(p *v1.NodePool) []string {
			return []string{p.GetName(), nodesCell(p), p.GetStatus().GetVersion(), stateCell(p), conditionTypes(conditionsOf(p)), modeCell(p)}
		}),
	}
	templateType = resourceType{
		pattern: patternOf(resource.Templates), command: "templates",
		sample: "small --project demo", filter: "state=ACTIVE", header: "NAME PROVIDER LOCATION STATE CONDITIONS MODE", onlyOnTerminal: "MODE",
		row: rowOf(func(t *v1.ClusterTemplate) []string {
			return []string{t.GetName(), path.Base(t.GetProvider()), t.GetLocation(), stateCell(t), conditionTypes(conditionsOf(t)), modeCell(t)}
		}),
	}

	// platformTypes are the types whose resources exist on a platform.
	platformTypes = []resourceType{clusterType, poolType, templateType}
	// everyType leaves out the types that have no policy, which no command takes among others.
	everyType = []resourceType{clusterType, poolType, templateType, projectType, providerType}
)

// showTable writes a row for each of the resources.
func (t resourceType) showTable(out *terminal, resources ...proto.Message) error {
	columns, hidden := strings.Fields(t.header), strings.Fields(t.onlyOnTerminal)
	shown := func(row []string) (cells []string) {
		for i, cell := range row {
			if out.live || !slices.Contains(hidden, columns[i]) {
				cells = append(cells, cell)
			}
		}
		return cells
	}
	var rows [][]string
	for _, m := range resources {
		rows = append(rows, shown(t.row(m)))
	}
	return out.table(strings.Join(shown(columns), " "), rows)
}

func rowOf[M proto.Message](row func(M) []string) func(proto.Message) []string {
	return func(m proto.Message) []string { return row(m.(M)) }
}

func showUsage(t *terminal, m proto.Message) {
	project := m.(*v1.Project)
	clusters, nodes := usageCells(project.GetStatus().GetUsage(), project.GetQuota())
	t.line(plain, "  usage: clusters %s, nodes %s", clusters, nodes)
}

func showRule(t *terminal, m proto.Message) {
	guardrail := m.(*v1.Guardrail)
	t.line(plain, "  covers: %s", cmp.Or(guardrail.GetFilter(), "all clusters"))
	t.line(plain, "  allows: %s", strings.ReplaceAll(strings.TrimSpace(guardrail.GetExpression()), "\n", " "))
	for _, exemption := range guardrail.GetExemptions() {
		until := ""
		if exemption.GetExpireTime() != nil {
			until = " until " + timeCell(exemption.GetExpireTime())
		}
		t.line(plain, "  exempt: %s%s: %s", exemption.GetCluster(), until, cmp.Or(exemption.GetReason(), "no reason given"))
	}
}

// namedResource has the fields that every resource has.
type namedResource interface {
	GetName() string
	GetEtag() string
}

// statusOf returns a resource's status, or nil if its type has none.
func statusOf(m proto.Message) proto.Message {
	field := m.ProtoReflect().Descriptor().Fields().ByName("status")
	if field == nil {
		return nil
	}
	return m.ProtoReflect().Get(field).Message().Interface()
}
