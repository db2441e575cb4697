package compat_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestWhatTheReleaseWritesIsFilteredAndCounted(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	g := newDatabase(t)
	old := released(t, g, true)
	find := func(collection, filter string) []simkit.Object {
		return g.Get("projects/demo/" + collection + "?filter=" + url.QueryEscape(filter)).OK().Objects(collection)
	}
	const body = `{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}, "initialNodePools": {"main": {"nodeCount": 2}}}`

	// Today's code writes the row first, so the release's updates have columns to leave behind.
	old.Get(g.Post(clusters+"?clusterId=web", body).Name()).Succeeds()
	old.Patch(clusters+"/web", `{"management": {"mode": "PAUSED"}}`).OK()
	g.Sim.Inject(simkit.Fault{Match: simkit.On("POST", "/clusters$"), Status: http.StatusBadRequest})
	failed := old.Post(clusters+"?clusterId=bad", body).Fails("UPSTREAM_REFUSED")
	cancelled := old.Patch(clusters+"/web", `{"version": "1.34"}`).OK()
	old.Post(cancelled.Name()+":cancel", `{}`).OK()
	old.Get("events").OK() // The release publishes the events, too.

	groups := g.Get(clusters + ":summarize?groupBy=management.mode,status.version").OK().Objects("groups")
	require.Len(t, groups, 2)
	assert.JSONEq(t, `{"values": {"management.mode": "MANAGE", "status.version": ""}, "clusters": 1}`, string(groups[0].JSON()))
	assert.JSONEq(t, `{"values": {"management.mode": "PAUSED", "status.version": "`+old.Get(clusters+"/web").Text("status.version")+`"},
		"clusters": 1, "nodes": 2}`, string(groups[1].JSON()))
	assert.Len(t, find("operations", `requester = "`+releaseAdmin+`"`), 3)
	operations, events := find("operations", "failed = true"), find("events", "failed = true")
	require.Len(t, operations, 1)
	require.Len(t, events, 1)
	assert.Equal(t, failed.Name(), operations[0].Text("name"))
	assert.Equal(t, failed.Get("error"), events[0].Get("error"))
	old.Get("events").OK() // It can still read an event that has an error.
}
