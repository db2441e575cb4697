package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestProvidersAndProjects(t *testing.T) {
	t.Parallel()
	for kind, body := range map[string]string{"project": `{}`, "provider": `{"gcp": {"project": "other"}}`} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			g := startIdle(t)
			name, create := kind+"s/a", kind+"s?"+kind+"Id=a"
			g.Post(create+"&validateOnly=true", body).OK()
			g.Get(name).Refused("NOT_FOUND")
			made := g.Post(create+"&requestId=1", body).OK()
			assert.Equal(t, made.Object, g.Get(name).Object)
			assert.Equal(t, made.Object, g.Post(create+"&requestId=1", body).Object)
			g.Post(create, body).Refused("ALREADY_EXISTS")
			g.Post(create+"&validateOnly=true", body).Refused("ALREADY_EXISTS")
			g.Post(create+"b&requestId=1", body).Refused("REQUEST_ID_REUSED")
			assert.Equal(t, made.Object, g.Patch(name, string(made.JSON())).Object)

			change := `{"labels": {"a": "b"}, "etag": "` + made.Text("etag") + `"}`
			assert.Equal(t, "b", g.Patch(name+"?validateOnly=true", change).OK().Text("labels.a"))
			changed := g.Patch(name+"?requestId=2", change).OK()
			assert.Equal(t, changed.Object, g.Patch(name+"?requestId=2", change).Object, "a repeat comes before the etag")
			g.Patch(name, change).Refused("ETAG_MISMATCH")
			assert.Equal(t, []string{name}, g.Get(filtered(kind+"s", "labels.a = b")).Column(kind+"s", "name"))

			g.Delete(name + "?etag=" + made.Text("etag")).Refused("ETAG_MISMATCH")
			g.Delete(name + "?validateOnly=true").OK()
			g.Delete(name + "?requestId=3&etag=" + changed.Text("etag")).OK()
			g.Patch(name, body).Refused("NOT_FOUND")
			g.Delete(name + "?allowMissing=true").OK()
			again := g.Patch(name+"?allowMissing=true", body).OK()
			assert.NotEqual(t, made.Text("etag"), again.Text("etag"), "the etag covers the uid")
			g.Delete(name + "?requestId=3&etag=" + changed.Text("etag")).OK()
			g.Get(name).OK()
		})
	}
}

func TestWhatProvidersAndProjectsRefuse(t *testing.T) {
	t.Parallel()
	g := start(t)
	const provider = "providers/sim-gcp"
	invalid(t, g.Patch(provider, `{"gcp": {"project": "other"}}`), "provider.gcp")
	invalid(t, g.Patch(provider, `{"openstack": {"cloud": "other"}}`), "provider.openstack")
	g.createWeb(`"gke": {}`).Succeeds()
	for _, name := range []string{provider, "projects/demo"} {
		g.Delete(name).Refused("IN_USE")
		g.Delete(name + "?validateOnly=true").Refused("IN_USE")
	}
	g.createWeb(`"gke": {}`).Refused("ALREADY_EXISTS")
	g.Post(clusters, cluster(`"gke": {}, "upstreamId": "web"`)).Refused("UPSTREAM_ID_TAKEN")
	g.Post(clusters+"?validateOnly=true", cluster(`"gke": {}, "upstreamId": "web"`)).Refused("UPSTREAM_ID_TAKEN")
	g.Post("projects/none/clusters", cluster(`"gke": {}`)).Refused("NOT_FOUND")
	g.Patch(provider, `{"allowedProjects": ["projects/other"]}`).OK()
	g.Post(clusters, cluster(`"gke": {}`)).Refused("PROJECT_NOT_ALLOWED")
	g.Delete(web).Succeeds()
	g.Delete(provider).OK()
	g.Delete("projects/demo").OK()
}

func TestOneWriterWithAnEtagWins(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	g.createWeb(withPool).OK()
	for _, name := range []string{web, pool, "projects/demo", "providers/sim-gcp"} {
		etag := g.Get(name).Text("etag")
		var winners []string
		for i, answer := range together(func(i int) *gatewaytest.Answer {
			return g.Patch(name+"?updateMask=description", fmt.Sprintf(`{"etag": %q, "description": "%d"}`, etag, i))
		}) {
			if answer.Status == http.StatusOK {
				winners = append(winners, fmt.Sprint(i))
			} else {
				assert.Equal(t, http.StatusConflict, answer.Refused("ETAG_MISMATCH").Status)
			}
		}
		assert.Equal(t, []string{g.Get(name).Text("description")}, winners, name)

		stale := g.With("If-Match", `"`+etag+`"`)
		assert.Equal(t, http.StatusPreconditionFailed, stale.Patch(name, `{}`).Refused("ETAG_MISMATCH").Status)
		assert.Equal(t, http.StatusPreconditionFailed, stale.Delete(name).Refused("ETAG_MISMATCH").Status)
		assert.Empty(t, g.With("If-Match", g.Get(name).Text("etag")).Patch(name, `{}`).OK().Header.Get("ETag"))
	}
}

func TestRetriesMakeOneOperation(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	body := cluster(withPool)
	for i, send := range []func(int) *gatewaytest.Answer{
		func(int) *gatewaytest.Answer { return g.Post(clusters+"?clusterId=web&requestId=named", body) },
		func(int) *gatewaytest.Answer { return g.Post(clusters+"?requestId=generated", body) },
		func(int) *gatewaytest.Answer { return g.With("Idempotency-Key", "header").Post(clusters, body) },
		func(int) *gatewaytest.Answer { return g.Patch(pool+"?requestId=resize", `{"nodeCount": 4}`) },
		func(int) *gatewaytest.Answer { return g.Post(web+"/nodePools?requestId=pool", `{}`) },
	} {
		answers := together(send)
		for _, answer := range answers {
			require.Equal(t, answers[0].Name(), answer.Name())
		}
		require.Len(t, g.Get("projects/demo/operations").Objects("operations"), i+1)
	}
	assert.Len(t, g.Get(clusters).Objects("clusters"), 3)
	assert.Equal(t, g.Post(clusters+"?requestId=header", body).Name(), g.With("Idempotency-Key", "header").Post(clusters, body).Name())
	reused := g.Patch(pool+"?requestId=resize", `{"nodeCount": 6}`).Refused("REQUEST_ID_REUSED")
	assert.Equal(t, "INVALID_ARGUMENT", reused.Text("error.status"))
}

func TestUpsertsAtOnceMakeOneCluster(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	for _, answer := range together(func(i int) *gatewaytest.Answer {
		return g.Patch(web+"?allowMissing=true", cluster(fmt.Sprintf(`"labels": {"w%d": ""}, %s`, i, withPool)))
	}) {
		answer.OK()
	}
	assert.Len(t, g.Get(web).Object.Object("labels"), 50)
	assert.Len(t, g.Get(filtered("projects/demo/operations", "done = false")).Objects("operations"), 1)
}

func TestStatusNeverMovesTheEtag(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	create := g.createWeb(withPool)
	before := map[string]*gatewaytest.Answer{web: g.Get(web), pool: g.Get(pool)}
	g.Work()
	create.Succeeds()
	for name, creating := range before {
		active := g.Get(name)
		assert.Equal(t, []string{"CREATING", "ACTIVE"}, []string{creating.Text("state"), active.Text("state")})
		assert.Equal(t, creating.Text("etag"), active.Text("etag"))

		// A whole Get result can be sent back, and changes nothing.
		writes := len(g.Sim.Writes())
		for _, query := range []string{"", "?updateMask=*", "?updateMask=status,uid,name,etag,upstreamId"} {
			assert.Empty(t, g.Patch(name+query, string(active.JSON())).Succeeds().Objects("metadata.changes"), query)
		}
		assert.Equal(t, active.Text("etag"), g.Get(name).Text("etag"))
		assert.Len(t, g.Sim.Writes(), writes)
	}
}

func TestMasksAreAlikeOverBothTransports(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	g.createWeb(`"description": "d", "labels": {"a": "1", "costCenter": "2", "x.io/y": "3"}, "gke": {"resourceLabels": {"r": "1", "s": "2"},
		"locations": ["europe-west1-b"], "addonsConfig": {"dnsCacheConfig": {"enabled": true}}}`).OK()
	for _, each := range []struct{ mask, body, field, want string }{
		{"", `{"labels": {"b": "4"}}`, "labels", `{"a": "1", "b": "4", "costCenter": "2", "x.io/y": "3"}`},
		{"", `{"description": ""}`, "description", `""`},
		{"", `{"gke": {"locations": []}}`, "gke.locations", `["europe-west1-b"]`},
		{"", `{"gke": {"locations": ["europe-west1-c"]}}`, "gke.locations", `["europe-west1-c"]`},
		{"", `{"gke": {"addonsConfig": {"httpLoadBalancing": {"disabled": false}}}}`, "gke.addonsConfig",
			`{"dnsCacheConfig": {"enabled": true}, "httpLoadBalancing": {"disabled": false}}`},
		{"labels", `{"labels": {"b": "4"}}`, "labels", `{"b": "4"}`},
		{"labels.costCenter,labels.cost-center", `{"labels": {"cost-center": "5", "a": "9"}}`, "labels", `{"a": "1", "cost-center": "5", "x.io/y": "3"}`},
		{"labels.`x.io/y`", `{}`, "labels", `{"a": "1", "costCenter": "2"}`},
		{"gke.resourceLabels.r", `{}`, "gke.resourceLabels", `{"s": "2"}`},
		{"gke.addons_config.dnsCacheConfig.enabled", `{"gke": {"addonsConfig": {"dnsCacheConfig": {"enabled": false}}}}`, "gke.addonsConfig",
			`{"dnsCacheConfig": {"enabled": false}}`},
		{"state", `{"description": "other"}`, "description", `"d"`},
		{"*", `{"gke": {"resourceLabels": {"t": "3"}}}`, "gke", `{"resourceLabels": {"t": "3"}}`},
		{"*", `{"gke": {}}`, "management", `{"mode": "MANAGE", "deletionPolicy": "DELETE", "driftPolicy": "REPORT"}`},
	} {
		t.Run(each.mask+" "+each.field, func(t *testing.T) {
			t.Parallel()
			request := &v1.UpdateClusterRequest{Cluster: parse(t, &v1.Cluster{}, each.body), ValidateOnly: true}
			request.Cluster.Name = web
			query := "?validateOnly=true"
			if each.mask != "" {
				query += "&updateMask=" + each.mask
				request.UpdateMask = &fieldmaskpb.FieldMask{Paths: strings.Split(each.mask, ",")}
			}
			rest := g.In(t).Patch(web+query, each.body).OK().Object.Object("response")
			assert.JSONEq(t, each.want, asJSON(t, rest.Get(each.field)))

			op, err := v1.NewClusterServiceClient(g.Conn).UpdateCluster(t.Context(), request)
			require.NoError(t, err)
			var got v1.Cluster
			require.NoError(t, op.GetResponse().UnmarshalTo(&got))
			assert.Equal(t, rest.Text("etag"), got.GetEtag(), "the etag covers all that clients can write")
		})
	}
}
