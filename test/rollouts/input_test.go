package rollouts_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

func TestInput(t *testing.T) {
	runAll(t, map[string]func(*testing.T, world){
		"what is wrong is refused by its field": func(t *testing.T, w world) {
			for body, field := range map[string]string{
				``:                                    "change",
				`"upgrade": {"version": "latest"}`:    "upgrade.version",
				relabel + `, "filter": "colour=blue"`: "filter",

				relabel + `, "stages": [{"id": "a", "filter": "labels.env=("}]`:          "stages[0].filter",
				relabel + `, "stages": [{"id": "a"}, {"id": "b"}]`:                       "stages[0].filter",
				relabel + `, "stages": [{"id": "a", "filter": "kind=GKE"}, {"id": "a"}]`: "stages[1].id",
				relabel + `, "stages": [{"id": "a", "soak": "-1s"}]`:                     "stages[0].soak",
				relabel + `, "stages": [{"id": "a", "maxConcurrent": -1}]`:               "stages[0].max_concurrent",
				relabel + `, "stages": [{"id": "a", "approvers": ["al"]}]`:               "stages[0].approvers[0]",
				`"patch": {}`:              "patch",
				`"patch": {"cluster": {}}`: "patch.cluster",
				`"patch": {"cluster": {"deletionProtection": false}, "updateMask": "gke"}`: "patch.cluster.deletion_protection",
				`"patch": {"cluster": {"labels": {"a": "b c"}}}`:                           "patch.cluster.labels.a",
				`"patch": {"cluster": {}, "updateMask": "management.mode"}`:                "patch.update_mask",
				`"patch": {"cluster": {}, "updateMask": "*"}`:                              "patch.update_mask",
				`"patch": {"cluster": {}, "updateMask": "gke.nothing"}`:                    "patch.update_mask",
				`"patch": {"cluster": {}, "updateMask": "gke.network,eks.tags"}`:           "patch.update_mask",
				`"patch": {"cluster": {"version": "1.34"}, "nodePoolFilter": "name=a"}`:    "patch.node_pool_filter",
				`"patch": {"nodePool": {"nodeCount": 1}, "nodePoolFilter": "size>1"}`:      "patch.node_pool_filter",
				`"blueprint": {"name": "standard"}`:                                        "blueprint.name",
				`"blueprint": {"name": "blueprints/absent"}`:                               "blueprint.name",
				`"blueprint": {"name": "projects/demo/blueprints/theirs"}`:                 "blueprint.name",
			} {
				assert.Equal(t, []string{"rollout." + field}, w.Post(w.project+"/rollouts", object(body)).Refused("INVALID_ARGUMENT").Fields(), body)
			}
			w.Patch(w.project, `{"maintenance": {"timeZone": "Europe/Atlantis"}}`).Refused("INVALID_ARGUMENT")
			assert.Empty(t, w.Get(w.project+"/rollouts").Objects("rollouts"))
		},
		"an empty selection is explained": func(t *testing.T, w world) {
			r := w.plan(relabel)
			assert.Contains(t, w.Get(r.name).Texts("status.warnings")[0], "matches no cluster")
			assert.Equal(t, "SUCCEEDED", r.call("start").Text("state"))
		},
		"the plan cannot be edited": func(t *testing.T, w world) {
			w.create("a")
			r := w.plan(relabel, twoStages)
			for _, body := range []string{`"filter": "name=b"`, `"upgrade": {"version": "1.34"}`, `"stages": [{"id": "all"}]`, `"ignoreMaintenance": true`,
				`"patch": {"cluster": {"version": "1.34"}}`} {
				w.Patch(r.name, object(body)).Refused("INVALID_ARGUMENT")
			}
			edited := w.Patch(r.name, `{"description": "soon"}`)
			assert.Equal(t, []any{"soon", "PLANNED", 1}, []any{edited.Text("description"), edited.Text("state"), edited.Int("status.counts.PENDING")})
			assert.Len(t, w.Get(w.project+"/rollouts?filter=state=PLANNED").Objects("rollouts"), 1)
			assert.Empty(t, w.Get(w.project+"/rollouts?filter=state=RUNNING").Objects("rollouts"))
		},
		"a dry run stores nothing, and a repeat does nothing": func(t *testing.T, w world) {
			w.create("a")
			assert.Equal(t, 1, w.Post(w.project+"/rollouts?validateOnly=true", object(relabel)).Int("status.counts.PENDING"))
			r := w.plan(relabel, `"stages": [{"id": "all", "approvers": ["user:nobody"]}]`)
			assert.Equal(t, "RUNNING", r.call("start", `"validateOnly": true`).Text("state"))
			r.do("start", `"requestId": "`+w.id+`"`).do("pause").do("start", `"requestId": "`+w.id+`"`).comesTo("PAUSE_REQUESTED")
			assert.Len(t, w.Get(w.project+"/rollouts").Objects("rollouts"), 1)
		},
		"targets are listed by stage and name, a page at a time": func(t *testing.T, w world) {
			w.fleet("a", "dev", "z")
			r := w.plan(relabel, twoStages)
			var clusters []string
			for token, more := "", true; more; more = token != "" {
				page := w.Get(r.name + "/targets?pageSize=1&pageToken=" + token)
				clusters, token = append(clusters, page.Objects("targets")[0].Text("cluster")), page.Text("nextPageToken")
			}
			assert.Equal(t, []string{w.cluster("dev"), w.cluster("a"), w.cluster("z")}, clusters)
			assert.Len(t, w.Get(r.name+"/targets?filter=stage=prod+AND+state=PENDING").Objects("targets"), 2)
		},
		"a parent has twenty unfinished ones, and they go with their project": func(_ *testing.T, w world) {
			for i := range 20 {
				w.Post(fmt.Sprint(w.project, "/rollouts?rolloutId=r", i), object(relabel)).OK()
			}
			w.Post(w.project+"/rollouts", object(relabel)).Refused("LIMIT_REACHED")
			w.Post(w.project+"/rollouts/r0:cancel", `{}`).OK()
			w.Post(w.project+"/rollouts", object(relabel)).OK()
			w.Delete(w.project).OK()
			w.Post("projects?projectId="+w.id, `{}`).OK()
			w.Get(w.project + "/rollouts/r1").Refused("NOT_FOUND")
		},
	})
}

func TestARolloutHasAtMostTenThousandTargets(t *testing.T) {
	w := start(t)
	w.create("a")
	conn := pgtest.Connect(t, w.DatabaseURL)
	_, err := conn.Exec(t.Context(), `
		INSERT INTO resources SELECT (jsonb_populate_record(r, jsonb_build_object('uid', gen_random_uuid(), 'name', name || i, 'upstream_key', NULL))).*
		FROM resources r, generate_series(1, 10000) i`)
	require.NoError(t, err)
	w.Post(w.project+"/rollouts", object(relabel)).Refused("LIMIT_REACHED")
	assert.Equal(t, 10_000, w.Post(w.project+"/rollouts?validateOnly=true", object(relabel, `"filter": "name!=a"`)).Int("status.counts.PENDING"))
}
