package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFiltersWildcardsAndViews(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.Post("projects?projectId=demo-2", `{}`).OK()
	const db = "projects/demo-2/clusters/db"
	g.createWeb(`"labels": {"env": "prod", "team": "a"}, "version": "1.33.9", ` + withPool).Succeeds()
	g.Patch(db+"?allowMissing=true", cluster(`"labels": {"env": "test"}, "version": "1.33.12", `+withPool)).Succeeds()

	for filter, want := range map[string][]string{
		``:                               {web, db},
		`labels.env = prod`:              {web},
		`labels.team != a`:               {db},
		`labels:team`:                    {web},
		`NOT labels.team:*`:              {db},
		`labels.env = "' OR 1=1 --"`:     nil,
		`kind = GKE AND state = ACTIVE`:  {web, db},
		`state = FAILED`:                 nil,
		`provider = "providers/sim-gcp"`: {web, db},
		`location != "europe-west1"`:     nil,
		`status.version > "1.33.9"`:      {db},
		`status.version < "1.33.10"`:     {web},
		`status.version = "1.33"`:        {web, db},
		`state = FAILED AND kind = GKE OR labels.env = prod`: nil,
	} {
		assert.ElementsMatch(t, want, g.Get(filtered("projects/-/clusters", filter)).Column("clusters", "name"), filter)
	}
	for parent, want := range map[string][]string{
		"projects/-/clusters/-":  {pool, db + "/nodePools/main"},
		"projects/-/clusters/db": {db + "/nodePools/main"},
		clusters + "/-":          {pool},
	} {
		assert.ElementsMatch(t, want, g.Get(parent+"/nodePools").Column("nodePools", "name"), parent)
	}
	for _, list := range []string{"projects/none/clusters", "projects/none/operations", "projects/none/clusters/-/nodePools", clusters + "/none/nodePools"} {
		g.Get(list).Refused("NOT_FOUND")
	}
	assert.True(t, g.Get(web).Has("status.observed.gke"))
	assert.False(t, g.Get(clusters).Objects("clusters")[0].Has("status.observed"))
	assert.Equal(t, g.Get(web).Object, g.Get(clusters + "?view=FULL").Objects("clusters")[0])
}

func TestPagesAreStableUnderInserts(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	add := func(ids ...string) {
		for _, id := range ids {
			g.Post(clusters+"?clusterId="+id, cluster(`"gke": {}`)).OK()
		}
	}
	add("b", "d", "f", "h")
	first, operations := g.Get(clusters+"?pageSize=2"), g.Get("projects/demo/operations?pageSize=3")
	add("a", "c", "e")
	token := "pageToken=" + first.Text("nextPageToken")
	rest := g.Get(clusters + "?pageSize=3&" + token)
	assert.Equal(t, []string{"b", "d"}, first.Column("clusters", "upstreamId"))
	assert.Equal(t, []string{"e", "f", "h"}, rest.Column("clusters", "upstreamId"))
	assert.Empty(t, rest.Text("nextPageToken"))
	assert.Equal(t, []string{clusters + "/b"},
		g.Get("projects/demo/operations?pageToken="+operations.Text("nextPageToken")).Column("operations", "metadata.target"))
	assert.Len(t, g.Get(clusters+"?pageSize=2000000000").OK().Objects("clusters"), 7)

	for _, misuse := range []string{
		"projects?", "projects/-/clusters?", "projects/demo/operations?", clusters + "?view=FULL&", clusters + "?filter=kind%3DGKE&",
	} {
		invalid(t, g.Get(misuse+token), "page_token")
	}
	invalid(t, g.Get(clusters+"?"+strings.Replace(token, "=", "=AAAA", 1)), "page_token")
}

func TestALabelFilterFollowsItsClusters(t *testing.T) {
	t.Parallel()
	g := start(t)
	const db = clusters + "/db"
	expect := func(cases map[string][]string) {
		t.Helper()
		for filter, want := range cases {
			assert.ElementsMatch(t, want, g.Get(filtered(clusters, filter)).Column("clusters", "name"), filter)
		}
	}
	g.createWeb(`"labels": {"a": "1", "b": "2", "c": "3", "d": "4", "e": ""}, "gke": {}`).Succeeds()
	g.Patch(db+"?allowMissing=true", cluster(`"labels": {"a": "1", "b": "9"}, "gke": {}`)).Succeeds()
	expect(map[string][]string{
		`labels.a:1`:                {web, db},
		`labels.e = ""`:             {web},
		`labels.a = 1 labels.b = 9`: {db},
		`labels.a = 1 labels.b = 2 labels.c = 3 labels.d = 4`: {web},
		`labels.a = 1 labels.b = 2 labels.c = 3 labels.d = 5`: nil,
		`labels.b = 2 OR labels.b = 9`:                        {web, db},
		`labels.b = 2 labels.b != 2`:                          nil,
		`NOT (labels.a = 1 labels.b = 2)`:                     {db},
		`labels.b = 9 (labels.b = 9 OR labels.c = 3)`:         {db},
		`labels."a=1" = ""`:                                   nil,
	})

	g.Patch(web+"?updateMask=labels", `{"labels": {"a": "1", "b": "9"}}`).Succeeds()
	expect(map[string][]string{`labels.a = 1`: {web, db}, `labels.b = 9`: {web, db}, `labels.b = 2`: nil, `labels.c = 3`: nil})

	g.Delete(web).Succeeds()
	g.createWeb(`"labels": {"a": "1"}, "gke": {}`).Succeeds()
	expect(map[string][]string{`labels.a = 1`: {web, db}, `labels.b = 9`: {db}})
}
