package aks_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// between makes a request, and calls meanwhile after its operation's read and before its write arrives.
func between(g *gatewaytest.Gateway, request func() *gatewaytest.Answer, meanwhile func()) *gatewaytest.Answer {
	slow := g.Sim.Inject(simkit.Fault{Match: simkit.Writes, Hang: simkit.HangBefore})
	defer slow.Release()
	op := request().OK()
	<-slow.Struck()
	meanwhile()
	return op
}

func TestACreateNeverOverwrites(t *testing.T) {
	g := withWeb(t)
	for id, create := range map[string]func() *gatewaytest.Answer{
		akssim.ClusterID("SHOP"): func() *gatewaytest.Answer { return g.Post(clusters+"?clusterId=shop", clusterWith(nil)) },
		upstreamPools + "late": func() *gatewaytest.Answer {
			return g.Post(pools+"?nodePoolId=late", `{"aks": {"vmSize": "Standard_D2s_v5"}}`)
		},
	} {
		var theirs simkit.Object
		between(g, create, func() {
			require.NoError(t, g.Sim.AKS.Create(id, nil))
			theirs = g.Sim.AKS.Get(id)
		}).Fails("UPSTREAM_NAMESAKE")
		assert.Equal(t, theirs, g.Sim.AKS.Get(id))
	}

	t.Log("A name is taken in every location.")
	require.NoError(t, g.Sim.AKS.Create(akssim.ClusterID("far"), simkit.Object{"location": "eastus"}))
	g.Post(clusters+"?clusterId=far", clusterWith(nil)).Fails("UPSTREAM_NAMESAKE")
	g.Delete(clusters + "/far?force=true").Succeeds()
	assert.NotNil(t, g.Sim.AKS.Get(akssim.ClusterID("far")))
}

func TestAnUpdateNeverCreates(t *testing.T) {
	t.Parallel()
	for name, etags := range map[string]bool{"with etags": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			g := withWeb(t)
			g.Sim.AKS.SetEtags(etags)
			for _, target := range [][2]string{{extra, upstreamPools + "extra"}, {web, upstreamWeb}} {
				update := func() *gatewaytest.Answer { return g.Patch(target[0], `{"aks": {"tags": {"team": "web"}}}`) }
				between(g, update, func() { require.NoError(t, g.Sim.AKS.Delete(target[1])) }).Fails("UPSTREAM_MISSING")
				assert.Nil(t, g.Sim.AKS.Get(target[1]))
			}
		})
	}
}

func TestAnEtagKeepsALateChangeAndALateNamesake(t *testing.T) {
	g := withWeb(t)
	g.Sim.AKS.SetEtags(true)
	for _, target := range [][3]string{{web, upstreamWeb, "tags"}, {extra, upstreamPools + "extra", "properties.tags"}} {
		update := func() *gatewaytest.Answer { return g.Patch(target[0], `{"aks": {"tags": {"ours": "1"}}}`) }
		between(g, update, func() { editUpstream(t, g, target[1], map[string]any{target[2] + ".theirs": "2"}) }).Succeeds()
		tags := g.Sim.AKS.Get(target[1]).Object(target[2])
		assert.Equal(t, []string{"1", "2"}, []string{tags.Text("ours"), tags.Text("theirs")})
	}
	between(g, func() *gatewaytest.Answer { return g.Delete(web + "?force=true") }, func() {
		require.NoError(t, g.Sim.AKS.Delete(upstreamWeb))
		require.NoError(t, g.Sim.AKS.Create(upstreamWeb, nil))
	}).Succeeds()
	assert.NotNil(t, g.Sim.AKS.Get(upstreamWeb))
}

func TestAnUpdateKeepsWhatItDoesNotKnow(t *testing.T) {
	g := withWeb(t)
	const proxy = "http://proxy:3128/"
	theirs := map[string]map[string]any{
		upstreamWeb: {
			"properties.hostedSystemProfile.enabled":           true,
			"properties.addonProfiles.omsagent.enabled":        true,
			"properties.addonProfiles.omsagent.config.mode":    "theirs",
			"properties.networkProfile.networkDataplane":       "quantum",
			"properties.httpProxyConfig.httpProxy":             "http://ada:hunter2-hunter2@proxy:3128/",
			"properties.serviceMeshProfile.istio.components":   simkit.MustParse(`{"ingressGateways": [{"mode": "Internal", "enabled": true, "size": "L"}]}`),
			"properties.storageProfile.diskCSIDriver.revision": "v2",
		},
		upstreamPools + "extra": {"properties.podSubnetPolicy": "Strict", "properties.upgradeSettings.maxBlockedNodes": "2"},
	}
	for id, values := range theirs {
		editUpstream(t, g, id, values)
	}
	g.Patch(web, `{"version": "1.34", "aks": {"addonProfiles": {"omsagent": {"config": {"level": "ours"}}}, "storageProfile": {"diskCSIDriver": {"enabled": false}},
		"serviceMeshProfile": {"istio": {"components": {"ingressGateways": [{"mode": "Internal", "enabled": true}, {"mode": "External", "enabled": true}]}}}}}`).Succeeds()
	assert.Regexp(t, `^1\.33\.`, g.Sim.AKS.Get(upstreamPools+"extra").Text("properties.currentOrchestratorVersion"), "pools keep their versions")
	g.Patch(extra, `{"version": "1.34", "nodeCount": 4, "aks": {"upgradeSettings": {"maxSurge": "2"}}}`).Succeeds()

	const gateways = "properties.serviceMeshProfile.istio.components"
	assert.Equal(t, "L", g.Sim.AKS.Get(upstreamWeb).Objects(gateways + ".ingressGateways")[0].Text("size"))
	delete(theirs[upstreamWeb], gateways)
	for id, values := range theirs {
		for path, value := range values {
			assert.Equal(t, value, g.Sim.AKS.Get(id).Get(path), path)
		}
	}
	got := g.Get(web)
	assert.Equal(t, "quantum", got.Text("status.observed.aks.networkProfile.networkDataplane"))
	assert.Equal(t, proxy, got.Text("status.observed.aks.httpProxyConfig.httpProxy"))
	refusal := g.Patch(web, `{"aks": {"httpProxyConfig": {"httpsProxy": "http://ada:hunter2-hunter2@proxy:3128/"}}}`).Refused("INVALID_ARGUMENT")
	assert.NotContains(t, shown(g)+string(refusal.JSON()), "hunter2")
}

func TestASignedOperationURLIsNeverShown(t *testing.T) {
	g := start(t)
	polls := simkit.On(http.MethodGet, "/operations/")
	release := g.Sim.Hold()
	op := g.Post(createWeb, clusterWith(nil))
	poll, err := g.Sim.WaitFor(t.Context(), polls)
	require.NoError(t, err)

	var seen string
	for want, fault := range map[string]simkit.Fault{
		"EOF":       {LoseAnswer: true},
		"bad value": {Status: http.StatusInternalServerError, Message: "bad value " + poll.Query.Get("s")},
		"bad URL":   {Status: http.StatusForbidden, Message: "bad URL " + poll.Path + "?" + poll.Query.Encode()},
	} {
		fault.Match, fault.Times = polls, simkit.Always
		injection := g.Sim.Inject(fault)
		seen += string(op.Says(want).JSON()) + shown(g)
		injection.Release()
	}
	release()
	id := op.Succeeds().Objects("metadata.steps")[0].Text("upstreamOperation")
	assert.Regexp(t, `^[0-9a-f-]{36}$`, id)
	assert.Contains(t, poll.Path, id)
	require.NotEmpty(t, g.Sim.AKS.Signatures())
	for _, signature := range g.Sim.AKS.Signatures() {
		assert.NotContains(t, seen+shown(g), signature[:32])
	}
}

func TestNoRequestGoesToAnotherHost(t *testing.T) {
	g := start(t)
	var calls atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer other.Close()
	signInWith(t, g, akssim.ServicePrincipalJSON("app"))
	g.Sim.AKS.SetOperationHost(other.URL)
	g.Post(createWeb, clusterWith(nil)).Succeeds()
	assert.NotEmpty(t, g.Sim.Requests(simkit.On(http.MethodGet, "/operations/")), "the operation is polled at the provider's endpoint")
	assert.Zero(t, calls.Load())
}

func TestAForgottenOperationIsJudgedByItsObject(t *testing.T) {
	g := withWeb(t)
	release := g.Sim.Hold()
	op := g.Patch(extra, `{"nodeCount": 5}`)
	g.Until(op.Name(), func(op *gatewaytest.Answer) bool { return op.Column("metadata.steps", "state")[0] == "RUNNING" })
	g.Sim.AKS.ForgetOperations()
	op.Says("the platform is at work")
	release()
	op.Succeeds()
	assert.Len(t, g.Sim.Requests(puts), 2)
}

func TestOneClustersRationOfPUTsHoldsBackNoOther(t *testing.T) {
	g := withWeb(t)
	g.Sim.Inject(simkit.Fault{Match: puts, Status: http.StatusTooManyRequests, Reason: "Throttled", RetryAfter: time.Minute})
	waiting := g.Patch(web, `{"aks": {"tags": {"team": "web"}}}`).Says("Throttled")
	g.Post(clusters+"?clusterId=shop", clusterWith(nil)).Succeeds()
	assert.False(t, g.Get(waiting.Name()).Bool("done"))
	assert.Len(t, g.Sim.Requests(simkit.On(http.MethodPut, "/web$")), 2, "Retry-After is obeyed")
}

func TestACancelAbortsOnlyOurOwnRunningWork(t *testing.T) {
	g := withWeb(t)
	aborts, readsOfExtra := simkit.On(http.MethodPost, "/abort$"), simkit.On(http.MethodGet, "/extra$")
	running := func(op *gatewaytest.Answer) *gatewaytest.Answer {
		return g.Until(op.Name(), func(op *gatewaytest.Answer) bool { return op.Column("metadata.steps", "state")[0] == "RUNNING" })
	}

	release := g.Sim.Hold()
	upgrade := running(g.Patch(web, `{"version": "1.34"}`))
	g.Post(upgrade.Name()+":cancel", `{}`).OK()
	upgrade.Fails("CANCELLED")
	release()
	assert.Equal(t, "DEGRADED", g.Get(web).Text("state"))
	assert.Equal(t, "ACTIVE", g.Patch(web, `{"version": "1.34"}`).Succeeds().Text("response.state"))

	t.Log("Ours has ended unseen, and the platform's own work has begun.")
	blind := g.Sim.Inject(simkit.Fault{Match: simkit.On(http.MethodGet, "/operations/"), Status: http.StatusServiceUnavailable, Times: simkit.Always})
	resize := running(g.Patch(extra, `{"nodeCount": 5}`))
	g.Until(extra, func(*gatewaytest.Answer) bool {
		return g.Sim.AKS.Get(upstreamPools+"extra").Text("properties.provisioningState") == "Succeeded"
	})
	maintenance, err := g.Sim.AKS.StartMaintenance(upstreamPools + "extra")
	require.NoError(t, err)
	g.Post(resize.Name()+":cancel", `{}`).OK()
	blind.Release()
	resize.Wait()
	maintenance.Finish()

	t.Log("A delete runs to its end.")
	release = g.Sim.Hold()
	deletion := running(g.Delete(extra))
	// Only a cancel reads the pool while its step runs.
	reads := len(g.Sim.Requests(readsOfExtra))
	g.Post(deletion.Name()+":cancel", `{}`).OK()
	g.Until(extra, func(*gatewaytest.Answer) bool { return len(g.Sim.Requests(readsOfExtra)) > reads })
	release()
	deletion.Wait()
	assert.Nil(t, g.Sim.AKS.Get(upstreamPools+"extra"))
	assert.Len(t, g.Sim.Requests(aborts), 1)
}
