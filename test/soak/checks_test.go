package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// checkOperations checks that each accepted request has exactly one operation, which ended for a reason that the workload gave it.
// It returns, by resource, the fields of the steps that a cancel stopped on AKS, which rolls nothing back.
func (w *workload) checkOperations() (aborted map[string][]string) {
	assert.GreaterOrEqual(w, len(w.accepted), *operations)
	aborted = map[string][]string{}
	stored, outcomes, writes := map[string][]string{}, map[string]int{}, map[v1.Kind]int{}
	// A parent's children have its request id.
	isChild := map[string]bool{}
	for op := range w.all("projects/-/operations", "operations") {
		id, target, outcome, text := op.Text("metadata.requestId"), shortName(op.Text("metadata.target")), reasonOf(op), op.JSON()
		w.checkNoSecret(text)
		stored[id] = append(stored[id], op.Text("name"))
		for _, child := range op.Texts("metadata.children") {
			isChild[child] = true
		}
		outcomes[outcome]++
		expected := []string{"OK", "CANCELLED", "CREATE_FAILED", "WRONG_STATE"}
		if _, foreign := w.foreign[target]; foreign {
			expected = append(expected, "UPSTREAM_NAMESAKE")
		}
		assert.Contains(w, expected, outcome, "%s", text)
		cluster, _, _ := strings.Cut(target, "/")
		if kindOfID(cluster) != v1.Kind_KIND_UNSPECIFIED {
			w.checkAskedFor(op)
		}
		for _, step := range op.Objects("metadata.steps") {
			assert.Contains(w, []string{"SUCCEEDED", "FAILED", "SKIPPED"}, step.Text("state"), "%s", text)
			switch kind := kindOfID(cluster); {
			case step.Text("state") == "SUCCEEDED" && kind != v1.Kind_KIND_UNSPECIFIED:
				writes[kind]++
			case step.Text("state") == "FAILED" && kind == v1.Kind_AKS && op.Bool("metadata.cancelRequested"):
				aborted[target] = append(aborted[target], step.Texts("fields")...)
			}
		}
	}
	for id, name := range w.accepted {
		assert.Equal(w, []string{name}, slices.DeleteFunc(stored[id], func(op string) bool { return isChild[op] }), "the operations of %s", id)
	}
	for number := range v1.Kind_name {
		if kind := v1.Kind(number); kind != v1.Kind_KIND_UNSPECIFIED {
			assert.Positive(w, writes[kind], "no step succeeded on %s", kind)
		}
	}
	w.Logf("outcomes: %v; steps that succeeded: %v", outcomes, writes)
	return aborted
}

// checkAskedFor checks that an operation on the clients' clusters, and any cancel of it, came from a client.
func (w *workload) checkAskedFor(op simkit.Object) {
	assert.Equal(w, "user:soak", op.Text("metadata.requester"), "%s", op.Text("name"))
	if _, asked := w.cancelled.Load(op.Text("name")); !asked {
		assert.False(w, op.Bool("metadata.cancelRequested"), "nobody asked to cancel %s", op.Text("name"))
	}
}

// checkHistory checks that the operations explain which clusters exist, and that the log has the end of each once.
func (w *workload) checkHistory() {
	assert.Empty(w, w.sql(`
		SELECT target FROM operations WHERE target_uid = root_uid GROUP BY target, target_uid
		HAVING bool_or(verb = 'delete' AND substring(outcome FOR 1) <> '\x22') = EXISTS (SELECT FROM resources WHERE uid = target_uid)`),
		"each of these is gone although no delete succeeded, or exists although one did")
	w.awaitLog()
	assert.Empty(w, w.sql(`
		SELECT uid FROM operations LEFT JOIN events
			ON operation = operations.project || '/operations/' || uid AND type = 'PHASE_CHANGED' AND starts_with(proto_text(body, 8), 'DONE')
		WHERE epoch > 0 GROUP BY uid HAVING count(operation) <> 1`),
		"a worker had each of these operations, and the log does not have its end exactly once")
}

// checkUpstream checks that the records and the platforms agree, and that others' clusters are as they were.
func (w *workload) checkUpstream(aborted map[string][]string) {
	upstream := upstreamObjects{}
	for _, on := range clouds {
		on.addObjects(w.sim.Simulator, upstream)
	}
	for id, checkUnchanged := range w.foreign {
		checkUnchanged()
		maps.DeleteFunc(upstream, func(name string, _ []upstreamObject) bool { return strings.HasPrefix(name+"/", id+"/") })
	}
	records := slices.AppendSeq(slices.Collect(w.all("projects/-/clusters", "clusters")), w.all("projects/-/clusters/-/nodePools", "nodePools"))
	for _, record := range records {
		name := shortName(record.Text("name"))
		w.checkNoSecret(record.JSON())
		objects := upstream[name]
		delete(upstream, name)
		if record.Text("state") == "FAILED" { // A cancelled create may have left its object.
			assert.LessOrEqual(w, len(objects), 1, "%s was duplicated", name)
			continue
		}
		unsettled, wasAborted := aborted[name]
		if !wasAborted || record.Text("state") != "DEGRADED" {
			assert.Equal(w, "ACTIVE", record.Text("state"), "%s", record.JSON())
		}
		if !assert.Len(w, objects, 1, "the upstream objects of %s", name) {
			continue
		}
		if !strings.HasSuffix(name, "/default-worker") {
			assert.Equal(w, record.Text("uid"), objects[0].mark, name)
		}
		if record.Has("nodeCount") && !slices.Contains(unsettled, "node_count") {
			assert.Equal(w, record.Int("nodeCount"), objects[0].nodes, name)
		}
		if machines := record.Objects(bareMetalMachines); len(machines) > 0 {
			assert.Len(w, machines, objects[0].nodes, name)
		}
		for choice := range labelKeys {
			key := fmt.Sprint("key-", choice)
			if path := cloudOf(record.Text("kind")).labels + "." + key; !slices.Contains(unsettled, path) {
				assert.Equal(w, record.Get(path), objects[0].labels[key], "%s of %s", key, name)
			}
		}
	}
	assert.Empty(w, upstream, "these have leaked: they have no record")
	w.Logf("%d records agree with the platforms; on AKS, %d had a step aborted", len(records), len(aborted))
}
