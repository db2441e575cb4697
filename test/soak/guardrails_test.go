package soak

import (
	"fmt"
	"strings"
	"time"
)

// guardrails forbids one label on every kind, and tries to set it by creates and by updates of the clients' clusters.
func (w *workload) guardrails() feature {
	const (
		label         = "denied-by-guardrail"
		createsDenied = "guardrails: a create of every kind was denied"
		updateDenied  = "guardrails: an update was denied"
	)
	var lacksLabel []string
	for _, on := range clouds {
		lacksLabel = append(lacksLabel, fmt.Sprintf("!(%q in cluster.%s)", label, on.labels))
	}
	w.mustOnce("POST", "guardrails?guardrailId=label", with(`{"message": "That label is forbidden."}`, "expression", strings.Join(lacksLabel, " && ")))
	w.watchFor("guardrail", label)

	denied := func(method, path, body string, on *cloud) bool {
		answer, accepted := w.try(method, path, with(body, on.labels+"."+label, "yes"))
		return !accepted && reasonOf(answer) == "GUARDRAIL_VIOLATED"
	}
	tryEveryKind := func(round int) {
		creates := 0
		for i := range clouds {
			id, on := clusterNumbered(round%(w.names/len(clouds))*len(clouds) + i)
			if denied("POST", clusters+"?clusterId=new-"+id, on.cluster, on) {
				creates++
			}
			if !on.fixedLabels && denied("PATCH", clusters+"/"+id, "{}", on) {
				w.saw(updateDenied)
			}
		}
		if creates == len(clouds) {
			w.saw(createsDenied)
		}
	}
	return feature{lanes: []func(int){tryEveryKind}, pause: 5 * time.Second, proofs: []string{createsDenied, updateDenied}}
}
