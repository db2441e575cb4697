package adoption_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

func TestDiscoverPagesAndNamesRecords(t *testing.T) {
	w := start(t)
	w.theirs("d", "a", "c", "e")
	w.adopted("b", `"clusterId": "ours"`)
	discover := addProvider(w.Gateway, "second", "sim-project", w.Sim.URL) + ":discoverClusters?pageSize=2"
	var pages, records []string
	first := w.Get(discover)
	for page := first; ; page = w.Get(discover + "&pageToken=" + page.Text("nextPageToken")) {
		pages = append(pages, strings.Join(page.Column("clusters", "upstreamId"), ""))
		records = append(records, page.Column("clusters", "managedBy")...)
		if page.Text("nextPageToken") == "" {
			break
		}
	}
	assert.Equal(t, []string{"ab", "cd", "e"}, pages)
	assert.Equal(t, []string{"", clusters + "/ours", "", "", ""}, records)
	assert.Equal(t, []string{zone, zone}, first.Column("clusters", "location"))
	assert.NotContains(t, first.Column("clusters", "version"), "")

	w.Get(discover + "&kind=GKE&pageToken=" + first.Text("nextPageToken")).Refused("INVALID_ARGUMENT")
	assert.Equal(t, []string{"kind"}, w.Get(discover+"&kind=MAGNUM").Refused("INVALID_ARGUMENT").Fields())
	w.Get(gcp + ":discoverClusters?pageSize=-1").Refused("INVALID_ARGUMENT")
	assert.Empty(t, w.Sim.Writes())
}

func TestImportNamesBadInput(t *testing.T) {
	w := start(t)
	w.theirs("web")
	for _, c := range []struct {
		field string
		value any
		named string
	}{
		{"provider", "sim-gcp", "provider"},
		{"provider", nil, "provider"},
		{"kind", "MAGNUM", "kind"},
		{"kind", nil, "kind"},
		{"location", "-", "location"},
		{"location", nil, "location"},
		{"upstreamId", "web/nodePools/main", "upstream_id"},
		{"upstreamId", nil, "upstream_id"},
		{"clusterId", "Not An Id", "cluster_id"},
		{"labels.env", "not a value", "labels.env"},
		{"enroll.membership", "m", "enroll"},
		{"management.deletionPolicy", "UNENROLL", "management.deletion_policy"},
		{"management.initOnlyFields", []string{"gke.nope"}, "management.init_only_fields[0]"},
	} {
		body := simkit.MustParse(importOf(gcp, "web"))
		body.Set(c.field, c.value)
		assert.Equal(t, []string{c.named}, w.Post(clusters+":import", string(body.JSON())).Refused("INVALID_ARGUMENT").Fields(), c)
	}
	assert.Empty(t, w.Sim.Requests(nil))
	w.Post(clusters+":import", importOf(gcp, "absent")).Refused("NOT_FOUND")
	w.Post(clusters+":import", importOf("providers/absent", "web")).Refused("NOT_FOUND")
	w.Post("projects/absent/clusters:import", importOf(gcp, "web")).Refused("NOT_FOUND")
	assert.Empty(t, rowVersions(t, w.Gateway))
}

func TestImportHappensOnce(t *testing.T) {
	w := start(t)
	w.theirs("web", "other")
	assert.True(t, w.Post(clusters+":import", importOf(gcp, "web", `"validateOnly": true`)).OK().Bool("done"))
	assert.Empty(t, rowVersions(t, w.Gateway))

	const id = `"requestId": "once"`
	first := w.Post(clusters+":import", importOf(gcp, "web", id)).Succeeds()
	w.Post(clusters+":import", importOf(gcp, "other", id)).Refused("REQUEST_ID_REUSED")
	w.Post(clusters+":import", importOf(gcp, "other", `"clusterId": "web"`)).Refused("ALREADY_EXISTS")
	for _, provider := range []string{gcp, addProvider(w.Gateway, "second", "sim-project", w.Sim.URL)} {
		w.Post(clusters+":import", importOf(provider, "web", `"clusterId": "again"`)).Refused("UPSTREAM_ID_TAKEN")
		w.Post(clusters+":import", importOf(provider, "web", `"clusterId": "again", "validateOnly": true`)).Refused("UPSTREAM_ID_TAKEN")
	}
	assert.Empty(t, w.Sim.Writes())

	w.Sim.ClearRequests()
	assert.Equal(t, first.Name(), w.Post(clusters+":import", importOf(gcp, "web", id)).Name())
	assert.Empty(t, w.Sim.Requests(nil))
	assert.Len(t, rowVersions(t, w.Gateway), 2)
}

func TestImportNeedsTheProviderAndTheProject(t *testing.T) {
	w := start(t)
	w.theirs("web")
	const tenant, lender, denied = "user:tenant@example.com", "user:lender@example.com", "PERMISSION_DENIED"
	w.Grant("projects/demo", "admin", tenant, "")
	w.Grant(gcp, "admin", lender, "")
	w.As(tenant).Post(clusters+":import", importOf(gcp, "web")).Refused(denied)
	w.As(tenant).Post(clusters+":import", importOf("providers/absent", "web")).Refused(denied)
	w.As(lender).Post(clusters+":import", importOf(gcp, "web")).Refused(denied)
	assert.Empty(t, w.Sim.Requests(nil))

	w.Grant("projects/demo", "editor", lender, "")
	w.As(lender).Post(clusters+":import", importOf(gcp, "web", managed)).Refused(denied)
	w.As(lender).Post(clusters+":import", importOf(gcp, "web")).Succeeds()

	w.Post("providers?providerId=closed", `{"gcp": {"project": "closed", "endpoint": "`+w.Sim.URL+`"}}`).OK()
	w.Post(clusters+":import", importOf("providers/closed", "web")).Refused("PROJECT_NOT_ALLOWED")
}

func TestImportedTemplateIsNamedByItsClusters(t *testing.T) {
	w := start(t)
	made := func(collection, body string) string {
		name, err := w.Sim.Magnum.Create(collection, simkit.MustParse(body))
		require.NoError(t, err)
		return `{"provider": "providers/sim-openstack", "location": "RegionOne", "upstreamId": "` + filepath.Base(name) + `"`
	}
	template := made("clustertemplates", `{"name": "base", "coe": "kubernetes", "image_id": "fedora-coreos", "external_network_id": "public"}`) + "}"
	cluster := made("clusters", `{"name": "web", "cluster_template_id": "base"}`) + `, "kind": "MAGNUM"}`
	w.Post(templates+":import", template).Succeeds()
	w.Post(templates+":import", `{"clusterTemplateId": "again", `+template[1:]).Refused("UPSTREAM_ID_TAKEN")
	w.Post(clusters+":import", cluster).Succeeds()
	w.Post(web+":reconcile", `{"mode": "ACCEPT", "fields": ["*"]}`).Succeeds()
	w.Sync()
	assert.Equal(t, templates+"/base", w.Get(web).OK().Text("magnum.clusterTemplate"))
	assert.Empty(t, w.Get(web).Objects("status.drift"))
	assert.Equal(t, "OBSERVE", w.Get(templates+"/base").OK().Text("management.mode"))
	assert.Empty(t, w.Sim.Writes())
}

var groupProject = regexp.MustCompile(`(/compute/\w+/projects/)[^/"]+`)

func TestRecordedClustersImportWithoutDriftOrSecrets(t *testing.T) {
	root := testfiles.DataDir(t)
	w := start(t)
	const secret, harmless = "canary-secret", "canary-description"
	var files []string
	for _, pattern := range []string{"*/*.cluster.json", "*/*/*.cluster.json"} {
		found, err := filepath.Glob(filepath.Join(root, "recordings/gke", pattern))
		require.NoError(t, err)
		files = append(files, found...)
	}
	require.NotEmpty(t, files)
	var names []string
	for i, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		// Some recordings are of one cluster, so each gets a project of its own, instance groups included.
		id := fmt.Sprint("recorded-", i)
		recorded := simkit.MustParse(groupProject.ReplaceAllString(string(text), "${1}"+id))
		recorded.Set("masterAuth.password", secret)
		recorded.Set("masterAuth.clientKey", secret)
		recorded.Set("description", harmless)
		_, err = w.Sim.GKE.Seed(id, recorded.JSON())
		require.NoError(t, err, file)
		w.Post(clusters+":import", string(simkit.Object{
			"provider": addProvider(w.Gateway, id, id, w.Sim.URL), "kind": "GKE", "clusterId": id,
			"location": recorded.Text("location"), "upstreamId": recorded.Text("name"),
		}.JSON())).Succeeds()

		var want []string
		for _, pool := range recorded.Objects("nodePools") {
			if !recorded.Bool("autopilot.enabled") {
				want = append(want, pool.Text("name"))
			}
		}
		pools := w.Get(clusters + "/" + id + "/nodePools")
		assert.ElementsMatch(t, want, pools.Column("nodePools", "upstreamId"), file)
		names = append(append(names, clusters+"/"+id), pools.Column("nodePools", "name")...)
	}
	for _, name := range names {
		w.Post(name+":reconcile", `{"mode": "ACCEPT", "fields": ["*"]}`).Succeeds()
	}
	before := rowVersions(t, w.Gateway)
	w.Sync()
	assert.Equal(t, before, rowVersions(t, w.Gateway))
	for _, name := range names {
		got := w.Get(name).OK()
		assert.NotEmpty(t, got.Object.Object("gke"), name)
		assert.Empty(t, got.Objects("status.drift"), name)
	}
	assert.Empty(t, w.Sim.Writes())
	assert.Contains(t, w.tablesHolding(harmless), "resources")
	assert.Empty(t, w.tablesHolding(secret))
}

// tablesHolding searches the whole database for a word, as text and as bytes.
func (w world) tablesHolding(word string) (tables []string) {
	for _, table := range sql(w.t, w.Gateway, `SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()`) {
		tables = append(tables, sql(w.t, w.Gateway, fmt.Sprintf(`SELECT '%s' FROM %[1]q t WHERE t::text ~ '%s|%[2]x' LIMIT 1`, table, word))...)
	}
	return tables
}
