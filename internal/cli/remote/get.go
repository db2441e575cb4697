package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxRunningShown is the most unfinished operations that get reads.
const maxRunningShown = 200

var modeWords = map[v1.Management_Mode]string{
	v1.Management_OBSERVE: "fleetgate only reads it, and a delete removes only the record",
	v1.Management_PAUSED:  "changes queue, and none is sent to the platform",
}

func (s *session) getCommand(t resourceType) *cobra.Command {
	return s.withNameArg(t, &cobra.Command{
		Use: "get NAME", Short: "Show a " + t.noun,
		Example: fmt.Sprintf("  fleetgate %s get %s\n  fleetgate %[1]s get %[2]s -o yaml", t.command, t.sample),
	}, func(ctx context.Context, name string, _ []string) error {
		m, err := s.invoke(ctx, t, "Get", jsonObject{"name": name})
		switch {
		case err != nil:
			return err
		case s.format != formatTable:
			return s.print(m)
		}
		if err := t.showTable(s.out, m); err != nil {
			return err
		}
		doc, onPlatform := m.(resource.Doc)
		if onPlatform {
			showRecord(s.out, doc)
			showManagement(s.out, doc)
			showFinalizers(s.out, doc)
		}
		if t.details != nil {
			t.details(s.out, m)
		}
		showMaintenance(s.out, m)
		showExpiry(s.out, doc)
		showProblems(s.out, "", m)
		if onPlatform {
			return s.showFamily(ctx, doc)
		}
		return nil
	})
}

// showRecord writes what a cluster, pool or template is, and where.
func showRecord(t *terminal, doc resource.Doc) {
	status := statusOf(doc)
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(doc.GetLabels())) {
		labels = append(labels, key+"="+doc.GetLabels()[key])
	}
	for _, fact := range [][2]string{
		{"description", resource.StringField(doc, "description")},
		{"labels", strings.Join(labels, ", ")},
		{"provider", resource.StringField(doc, "provider")},
		{"upstream name", resource.StringField(status, "upstream_name")},
		{"endpoint", resource.StringField(status, "endpoint")},
		{"created", timeAndAge(doc.GetCreateTime())},
		{"last read", timeAndAge(status.(interface{ GetObserveTime() *timestamppb.Timestamp }).GetObserveTime())},
		{"owner", resource.OwnerOf(doc)},
	} {
		if fact[1] != "" {
			t.line(plain, "  %s: %s", fact[0], fact[1])
		}
	}
}

// showManagement writes the mode, and the other settings that differ from a new resource's.
func showManagement(t *terminal, doc resource.Doc) {
	management := doc.GetManagement()
	if words := modeWords[management.GetMode()]; words != "" {
		t.line(yellow, "  mode: %s; %s", management.GetMode(), words)
	} else {
		t.line(plain, "  mode: %s", management.GetMode())
	}
	if policy := management.GetDeletionPolicy(); policy != v1.Management_DELETE {
		t.line(plain, "  deletion policy: %s", policy)
	}
	if policy := management.GetDriftPolicy(); policy != v1.Management_REPORT {
		t.line(plain, "  drift policy: %s", policy)
	}
	if fields := management.GetInitOnlyFields(); len(fields) > 0 {
		t.line(plain, "  set only at creation: %s", strings.Join(fields, ", "))
	}
	if doc.GetDeletionProtection() {
		t.line(plain, "  deletion protection: on")
	}
}

// showProblems writes a resource's conditions and violations, each after prefix.
func showProblems(t *terminal, prefix string, m proto.Message) {
	for _, condition := range conditionsOf(m) {
		t.line(yellow, "  %s%s: %s", prefix, condition.GetType(), condition.GetMessage())
	}
	for _, violation := range violationsOf(m) {
		t.line(red, "  %sbreaks %s: %s", prefix, violation.GetGuardrail(), violation.GetMessage())
	}
}

// showFamily writes a cluster's pools, and the drift and unfinished operations of a resource and its pools.
func (s *session) showFamily(ctx context.Context, doc resource.Doc) (err error) {
	var pools []proto.Message
	switch name := resource.Name(doc.GetName()); doc.(type) {
	case *v1.Cluster:
		if pools, err = s.listAll(ctx, poolType, doc.GetName(), ""); err != nil {
			return err
		}
	case *v1.NodePool:
		// The caller may be allowed to see the pool alone.
		cluster, _ := s.client.Clusters.GetCluster(ctx, &v1.GetClusterRequest{Name: string(name.Parent())})
		if mode := cluster.GetManagement().GetMode(); modeWords[mode] != "" && mode != doc.GetManagement().GetMode() {
			s.out.line(yellow, "  its cluster's mode: %s; %s", mode, modeWords[mode])
		}
	}
	showPools(s.out, pools)
	showDrift(s.out, append([]proto.Message{doc}, pools...))
	return s.showRunning(ctx, resource.Name(doc.GetName()))
}

func showPools(t *terminal, pools []proto.Message) {
	if len(pools) == 0 {
		return
	}
	rows := [][]string{strings.Fields(poolType.header)}
	for _, pool := range pools {
		rows = append(rows, append([]string{idOf(pool)}, poolType.row(pool)[1:]...))
	}
	t.section(bold, "Node pools", rows)
	for _, pool := range pools {
		showProblems(t, idOf(pool)+": ", pool)
	}
}

func showDrift(t *terminal, family []proto.Message) {
	var rows [][]string
	for _, m := range family {
		for _, drift := range driftOf(m) {
			if !isAbsent(m) { // Its state has said so.
				rows = append(rows, []string{idOf(m), fieldName(nameOf(m), drift.GetField()), driftText(drift.GetWant(), drift.GetGot())})
			}
		}
	}
	t.section(yellow, "Drift", rows)
}

func (s *session) showRunning(ctx context.Context, name resource.Name) error {
	running, err := firstOf(maxRunningShown, s.client.AllOperations(ctx, &longrunningpb.ListOperationsRequest{
		Name: string(name.Project()), Filter: "done = false AND " + targetFilter(name), PageSize: maxRunningShown,
	}))
	var rows [][]string
	for _, op := range slices.Backward(running) {
		rows = append(rows, []string{resource.Name(client.Metadata(op).GetTarget()).ID(), op.GetName(), operationWords(op)})
	}
	s.out.section(bold, "Running", rows)
	return err
}

// targetFilter selects the operations or events of a resource and of what is in it.
func targetFilter(name resource.Name) string {
	return fmt.Sprintf("(target = %q OR target = %q)", name, name+"/*")
}
