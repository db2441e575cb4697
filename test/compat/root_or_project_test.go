package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestTheReleaseBesideGuardrailsAndBlueprints(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const (
		blueprint = `{"cluster": {"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}}}`
		made      = clusters + "/made"
		breaking  = clusters + "/breaking"
	)
	f := newFixture(t)
	f.Post("projects?projectId=short-lived", `{"labels": {"team": "a"}}`).OK()
	for _, parent := range []string{"", "projects/short-lived/"} {
		f.Post(parent+"blueprints?blueprintId=small", blueprint).OK()
		f.Post(parent+"guardrails?guardrailId=owned", `{"labels": {"team": "b"}, "expression": "'owner' in cluster.labels", "enforcement": "AUDIT"}`).OK()
		f.Post(parent+"webhooks?webhookId=chat", `{"uri": "`+gatewaytest.NewReceiver(t).URL+`", "disabled": true}`).OK()
	}
	stop := f.Work()
	create(f.Client, "breaking", "sim-gcp").Succeeds()
	f.Post(clusters+"?clusterId=made", `{"blueprint": {"name": "blueprints/small"}}`).Succeeds()
	stop()
	f.Patch("guardrails/owned", `{"enforcement": "DENY", "exemptions": [{"cluster": "`+made+`", "reason": "confidential"}]}`).OK()
	f.Patch("webhooks/chat", `{"uri": "`+gatewaytest.NewReceiver(t).URL+`/confidential"}`).OK()
	old := released(t, f.Gateway, true)

	// It enforces no guardrail, and keeps the violations that it does not know.
	create(old.Client, "unchecked", "sim-gcp").Succeeds()
	old.Patch(breaking, setTeam).Succeeds()
	assert.Equal(t, "guardrails/owned", f.Get(breaking).Objects("status.violations")[0].Text("guardrail"))
	assert.Contains(t, names(f.Get(clusters+"?filter=violations:*"), "clusters"), breaking)

	// It shows a cluster that has a blueprint, and so cannot get round a lock.
	old.Get(made).OK()
	old.Patch(made, setTeam).Refused("UNAVAILABLE")
	old.Delete(made + "?force=true").Refused("UNAVAILABLE")

	// It shows the new events as they are stored, and its conditions see their stored labels.
	events := string(old.Get("events?filter=target%3D*guardrails/owned").OK().JSON())
	assert.Contains(t, events, `"exemptions"`)
	assert.NotContains(t, events, "confidential")
	assert.NotContains(t, events, made)
	events = string(old.Get("events?filter=target%3Dwebhooks/chat").OK().JSON())
	assert.Contains(t, events, `"uri"`)
	assert.NotContains(t, events, "confidential")
	assert.JSONEq(t, `{"team": "a"}`, f.text(`SELECT labels::text FROM events WHERE target = 'projects/short-lived/guardrails/owned'`))

	old.Delete("projects/short-lived").OK()
	assert.Empty(t, names(f.Get("projects/-/guardrails"), "guardrails"))
	assert.Empty(t, names(f.Get("projects/-/blueprints"), "blueprints"))
	assert.Empty(t, names(f.Get("projects/-/webhooks"), "webhooks"))
	assert.Equal(t, []string{"guardrails/owned"}, names(f.Get("guardrails"), "guardrails"))
}

func names(list *gatewaytest.Answer, field string) (found []string) {
	for _, each := range list.Objects(field) {
		found = append(found, each.Text("name"))
	}
	return found
}
