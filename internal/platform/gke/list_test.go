package gke

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

var whole = platform.Query{Type: resource.Cluster, Full: true}

func (w *harness) list(query platform.Query) (clusters map[string]platform.Listed, unreachable []string) {
	w.t.Helper()
	clusters = map[string]platform.Listed{}
	unreachable, err := w.List(w.t.Context(), query, func(l platform.Listed) error {
		clusters[l.ID] = l
		return nil
	})
	require.NoError(w.t, err)
	return clusters, unreachable
}

// createForeign makes a cluster as someone else.
func (w *harness) createForeign(location, id, body string) {
	require.NoError(w.t, w.sim.GKE.Create(w.name(platform.Ref{Location: location, ID: id}), simkit.MustParse(body)))
}

// requireObserved requires that a listed object is what a direct read gives.
func (w *harness) requireObserved(ref platform.Ref, listed platform.Listed) {
	w.t.Helper()
	want, got := *w.observe(ref), *listed.Observation
	require.JSONEq(w.t, protojson.Format(want.Spec), protojson.Format(got.Spec))
	want.Spec, got.Spec = nil, nil
	require.Equal(w.t, want, got)
}

func TestListedIsWhatObserveReturns(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"autoscaling": {"maxNodeCount": 8}, "gke": {"config": {"kubeletConfig": {"cpuCfsQuota": false}}}}`)
	require.NoError(t, w.sim.GKE.Autoscale(batchName, 3))
	w.createForeign("us-east1-b", "other", `{"nodePools": [{"name": "a", "initialNodeCount": 2}, {"name": "fleetgate-placeholder"}]}`)
	compare := func() platform.Listed {
		clusters, unreachable := w.list(whole)
		assert.Empty(t, unreachable)
		require.Len(t, clusters, 2)
		require.Len(t, clusters["other"].Pools, 2, "a namesake of the placeholder is a pool like any other")
		for _, cluster := range clusters {
			ref := platform.Ref{Type: resource.Cluster, Location: cluster.Location, ID: cluster.ID}
			w.requireObserved(ref, cluster)
			pools, err := w.Pools(t.Context(), ref)
			require.NoError(t, err)
			require.Len(t, pools, len(cluster.Pools))
			for _, pool := range append(pools, cluster.Pools...) {
				w.requireObserved(platform.Ref{Type: resource.NodePool, ID: pool.ID, Cluster: &ref}, pool)
			}
		}
		return clusters["web"].Pools[0]
	}
	assert.EqualValues(t, 6, resource.AsPool(compare().Spec).GetNodeCount())

	w.sim.Google.Deny(googlesim.Compute)
	batch := compare()
	assert.Nil(t, resource.AsPool(batch.Spec).NodeCount)
	require.Len(t, batch.Conditions, 1)
	assert.Equal(t, conditionSizeUnknown, batch.Conditions[0].GetType())
}

func TestAPoolIsNotGoneWhenItsInstanceGroupIs(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 2}`)
	missing := w.sim.Inject(simkit.Fault{Match: simkit.On(http.MethodGet, "/instanceGroupManagers/"), Status: http.StatusNotFound, Times: simkit.Always})
	batch := w.observe(batchRef)
	require.NotNil(t, batch)
	assert.Nil(t, resource.AsPool(batch.Spec).NodeCount)

	t.Log("Nor if the call's context ends just as Compute's answer has been read.")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	before := missing.Hits()
	_, err := w.Observe(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{PutIdleConn: func(error) {
		if missing.Hits() > before {
			cancel()
		}
	}}), batchRef)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestListMakesNoCallPerCluster(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	const count = 170 // With three zones each, their groups fill more than a page.
	for i := range count {
		w.createForeign("europe-west1", fmt.Sprint("c", i), `{"initialNodeCount": 1}`)
	}
	clusters, _ := w.list(platform.Query{Type: resource.Cluster})
	assert.Len(t, clusters, count)
	assert.Len(t, w.sim.Requests(nil), 1)

	w.checkRequests()
	clusters, _ = w.list(whole)
	for _, cluster := range clusters {
		assert.EqualValues(t, 3, resource.AsPool(cluster.Pools[0].Spec).GetNodeCount())
	}
	assert.Len(t, w.sim.Requests(nil), 3)

	w.checkRequests()
	w.sim.Google.Deny(googlesim.Compute)
	w.list(whole)
	assert.Len(t, w.sim.Requests(nil), 2)
}

func TestListLeavesOutThePlaceholderAndAutopilotsPools(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	_, err := w.start(w.creation(webRef, `{"version": "1.31", "gke": {}}`))
	require.NoError(t, err)
	w.createForeign("europe-west1", "auto", `{"autopilot": {"enabled": true}}`)
	clusters, _ := w.list(whole)
	require.Len(t, clusters, 2)
	for _, cluster := range clusters {
		require.NotEmpty(t, w.sim.GKE.Get(cluster.Name).Objects("nodePools"))
		assert.Empty(t, cluster.Pools)
		require.NoError(t, cluster.PoolsErr)
		pools, err := w.Pools(t.Context(), platform.Ref{Location: cluster.Location, ID: cluster.ID})
		require.NoError(t, err)
		assert.Empty(t, pools)
	}
}

func TestListSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 2}`)
	w.createForeign("us-east1-b", "away", `{"initialNodeCount": 1}`)
	w.sim.GKE.SetMissingZones("us-east1-b")
	clusters, unreachable := w.list(whole)
	assert.Equal(t, []string{"us-east1-b"}, unreachable)
	require.Len(t, clusters, 1)

	_, err := w.listedSizes(t.Context(), func(error) {})(t.Context(), "/projects/sim-project/zones/z/instanceGroupManagers/gone")
	require.ErrorContains(t, err, "is not among", "a group that is not listed is not an empty one")

	stop := errors.New("stop")
	_, err = w.List(t.Context(), whole, func(platform.Listed) error { return stop })
	require.ErrorIs(t, err, stop)

	w.sim.Google.Deny(googlesim.Container)
	_, err = w.List(t.Context(), whole, nil)
	assert.True(t, platform.Is(err, platform.Denied), err)
}

// answering returns a client of a server that answers everything with one text.
func answering(tb testing.TB, text string) *client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
	tb.Cleanup(server.Close)
	return connect(tb, server.URL)
}

func TestABrokenListIsNotAShortOne(t *testing.T) {
	t.Parallel()
	for _, text := range []string{``, `<html>`, `[]`, `{"clusters": {}}`, `{"clusters": [{"name": "a"}`, `{"clusters": [{"name": "a"}]`} {
		_, err := answering(t, text).List(t.Context(), whole, nil)
		assert.True(t, platform.Is(err, platform.Unavailable), "%s: %v", text, err)
	}
	w := &harness{t: t, client: answering(t, `{"new": [1], "clusters": [{"name": "odd", "status": 1}, {}, {"name": "fine"}]}`)}
	clusters, unreachable := w.list(whole)
	assert.Contains(t, clusters, "fine")
	assert.Len(t, unreachable, 2)
}

func TestABrokenAnswerIsNoObject(t *testing.T) {
	t.Parallel()
	for _, text := range []string{``, `<html>`, `null`, `{}`, `{"name": "web"`, `{"name": "web", "status": 1}`} {
		for _, ref := range []platform.Ref{webRef, batchRef} {
			_, err := answering(t, text).Observe(t.Context(), ref)
			assert.True(t, platform.Is(err, platform.Unavailable), "%s: %v", text, err)
		}
	}
	_, err := answering(t, `{"name": "web", "nodePools": [null]}`).Pools(t.Context(), webRef)
	assert.True(t, platform.Is(err, platform.Unavailable), err)
}

func TestAnUpdateAddsNoMarkToAnObjectThatLacksIt(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	w.createForeign(webRef.Location, webRef.ID, `{"nodePools": [{"name": "batch"}]}`)
	w.run(w.edit(webRef, `{"gke": {"resourceLabels": {"a": "b"}}}`))
	w.run(w.edit(batchRef, `{"gke": {"config": {"resourceLabels": {"a": "b"}}}}`))
	require.Len(t, w.sim.Writes(), 2)
	assert.NotContains(t, string(w.sim.GKE.Get(webName).JSON()), resource.MarkerKey)
}

// BenchmarkList reads 3,000 clusters of three pools, and reports the most heap that stayed in use.
func BenchmarkList(b *testing.B) {
	w := newHarness(b)
	w.createForeign(webRef.Location, webRef.ID, `{"nodePools": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`)
	cluster := string(w.sim.GKE.Get(webName).JSON())
	text := `{"clusters": [` + strings.Repeat(cluster+",", 2999) + cluster + `]}`
	c := answering(b, text)
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	before, peak, seen := live(), 0.0, 0
	for b.Loop() {
		_, err := c.List(b.Context(), whole, func(platform.Listed) error {
			if seen++; seen%500 == 1 {
				peak = max(peak, live()-before)
			}
			return nil
		})
		require.NoError(b, err)
	}
	b.ReportMetric(peak, "live-MiB")
	b.ReportMetric(float64(len(text))/(1<<20), "answer-MiB")
}
