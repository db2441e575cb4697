package magnumsim_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"path"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/certificates"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/clusters"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/clustertemplates"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

type object = simkit.Object

type fixture struct {
	*simtest.Sim

	t      *testing.T
	client *gophercloud.ServiceClient
}

func connect(t *testing.T, s *simtest.Sim) *fixture {
	t.Helper()
	auth, endpoint, _, err := clouds.Parse(clouds.WithCloudName("sim"), clouds.WithCloudsYAML(bytes.NewReader(magnumsim.CloudsYAML(s.URL))))
	require.NoError(t, err)
	provider, err := openstack.AuthenticatedClient(t.Context(), auth)
	require.NoError(t, err)
	client, err := openstack.NewContainerInfraV1(provider, endpoint)
	require.NoError(t, err)
	client.Microversion = "1.10"
	return &fixture{Sim: s, t: t, client: client}
}

// start has the templates old and new, and a colleague's cluster, web.
func start(t *testing.T) *fixture {
	t.Helper()
	f := connect(t, simtest.Start(t))
	f.template("old", "v1.32.4")
	f.template("new", "v1.33.5")
	_, err := f.Magnum.Create("clusters", object{"name": "web", "cluster_template_id": "old"})
	require.NoError(t, err)
	return f
}

func (f *fixture) template(name, version string) {
	_, err := clustertemplates.Create(f.t.Context(), f.client, clustertemplates.CreateOpts{
		Name: name, COE: "kubernetes", ImageID: "fedora-coreos", Labels: map[string]string{"kube_tag": version},
	}).Extract()
	require.NoError(f.t, err)
}

func (f *fixture) create(name string) string {
	id, err := clusters.Create(f.t.Context(), f.client, clusters.CreateOpts{Name: name, ClusterTemplateID: "old"}).Extract()
	require.NoError(f.t, err)
	return id
}

func (f *fixture) resize(id string, count int) {
	require.NoError(f.t, clusters.Resize(f.t.Context(), f.client, id, clusters.ResizeOpts{NodeCount: &count}).Err)
}

// reads returns what each of several reads of a cluster shows: its status and nodes, or the HTTP status.
func (f *fixture) reads(id string, times int) (seen []any) {
	for range times {
		c, err := clusters.Get(f.t.Context(), f.client, id).Extract()
		if err != nil {
			seen = append(seen, f.statusOf(err))
		} else {
			seen = append(seen, c.Status, c.NodeCount)
		}
	}
	return seen
}

func (f *fixture) statusOf(err error) int {
	var refusal gophercloud.ErrUnexpectedResponseCode
	require.ErrorAs(f.t, err, &refusal)
	return refusal.Actual
}

func TestEveryHalfWrittenStateShows(t *testing.T) {
	t.Parallel()
	f := start(t)
	id := f.create("api")
	assert.Equal(t, []any{404, 400, "CREATE_IN_PROGRESS", 1, "CREATE_COMPLETE", 1}, f.reads(id, 4))
	f.resize(id, 3)
	assert.Equal(t, []any{"CREATE_COMPLETE", 1, "CREATE_COMPLETE", 3, "UPDATE_IN_PROGRESS", 3, "UPDATE_COMPLETE", 3}, f.reads(id, 4))
	require.NoError(t, clusters.Delete(t.Context(), f.client, id).Err)
	assert.Equal(t, []any{"UPDATE_COMPLETE", 3, "UPDATE_COMPLETE", 3, "DELETE_IN_PROGRESS", 3, 400, 404}, f.reads(id, 5))
}

func TestEarlyWorkVanishes(t *testing.T) {
	t.Parallel()
	f := start(t)
	id := f.create("api")
	f.resize(id, 3)
	assert.Equal(t, []any{"CREATE_COMPLETE", 1, "CREATE_COMPLETE", 1}, f.reads(id, 2))
}

func TestFailedWork(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.Inject(simkit.Fault{FailOperation: "no hosts", Times: 2})
	f.resize("web", 3)
	web := f.Magnum.Get("clusters/web")
	assert.Equal(t, []any{"UPDATE_FAILED", 1, "no hosts"}, []any{web.Text("status"), web.Int("node_count"), web.Text("faults.default-worker")})
	f.Magnum.KeepFailedChanges()
	f.resize("web", 4)
	assert.Equal(t, 4, f.Magnum.Get("clusters/web").Int("node_count"))
}

func TestGroupsAndUpgrade(t *testing.T) {
	t.Parallel()
	f, ctx := start(t), t.Context()
	made, err := nodegroups.Create(ctx, f.client, "web", nodegroups.CreateOpts{
		Name: "gpu", NodeCount: new(2), Labels: map[string]string{"gpu": "yes"}, MergeLabels: new(true),
	}).Extract()
	require.NoError(t, err)
	assert.Empty(t, made.Status)
	assert.Equal(t, map[string]string{"gpu": "yes", "kube_tag": "v1.32.4"}, made.Labels)
	assert.Equal(t, 3, f.Magnum.Get("clusters/web").Int("node_count"))

	f.Magnum.SetPageLimit(1)
	pages, err := nodegroups.List(f.client, "web", nil).AllPages(ctx)
	require.NoError(t, err)
	groups, err := nodegroups.ExtractNodeGroups(pages)
	require.NoError(t, err)
	require.Len(t, groups, 3)
	assert.Empty(t, groups[2].Labels)

	upgrade := func(group string) error {
		return clusters.Upgrade(ctx, f.client, "web", clusters.UpgradeOpts{ClusterTemplate: "new", NodeGroup: group}).Err
	}
	assert.Equal(t, http.StatusConflict, f.statusOf(upgrade("gpu")))
	release := f.Hold()
	require.NoError(t, upgrade(""))
	assert.Equal(t, http.StatusBadRequest, f.statusOf(upgrade("gpu")))
	release()
	require.NoError(t, upgrade("gpu"))
	assert.Equal(t, "v1.33.5", f.Magnum.Get("clusters/web").Text("coe_version"))
	assert.Equal(t, "v1.33.5", f.Magnum.Get("clusters/web/nodegroups/gpu").Text("labels.kube_tag"))

	require.NoError(t, nodegroups.Delete(ctx, f.client, "web", "gpu").Err)
	assert.Len(t, f.Magnum.NodeGroups("clusters/web"), 2)
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	replace := func(path string, value any) []object {
		return []object{{"op": "replace", "path": path, "value": value}}
	}
	for name, c := range map[string]struct {
		version, method, path string
		body                  any
		want                  int
	}{
		"too new":                {"1.11", "GET", "clusters", nil, 406},
		"groups too early":       {"1.8", "GET", "clusters/web/nodegroups", nil, 406},
		"zero too early":         {"1.9", "POST", "clusters/web/actions/resize", object{"node_count": 0}, 400},
		"unknown field":          {"1.10", "POST", "clusters", object{"cluster_template_id": "old", "size": 1}, 400},
		"unknown template":       {"1.10", "POST", "clusters", object{"cluster_template_id": "none"}, 404},
		"unknown key pair":       {"1.10", "POST", "clusters", object{"cluster_template_id": "old", "keypair": "no-such-key"}, 404},
		"masters, no balancer":   {"1.10", "POST", "clusters", object{"cluster_template_id": "old", "master_count": 3}, 400},
		"no batch size":          {"1.10", "POST", "clusters/web/actions/upgrade", object{"cluster_template": "new"}, 500},
		"rename a cluster":       {"1.10", "PATCH", "clusters/web", replace("/name", "www"), 400},
		"patch the count":        {"1.10", "PATCH", "clusters/web", replace("/node_count", 2), 202},
		"rename a used template": {"1.10", "PATCH", "clustertemplates/old", replace("/name", "older"), 200},
		"change a used template": {"1.10", "PATCH", "clustertemplates/old", replace("/flavor_id", "big"), 400},
		"delete a used template": {"1.10", "DELETE", "clustertemplates/old", nil, 400},
		"labels as an object":    {"1.10", "PATCH", "clustertemplates/new", replace("/labels", object{"a": "b"}), 400},
		"labels as text":         {"1.10", "PATCH", "clustertemplates/new", replace("/labels", `{"a.b": "c"}`), 200},
		"publish":                {"1.10", "PATCH", "clustertemplates/new", replace("/public", true), 403},
		"minimum above count":    {"1.10", "PATCH", "clusters/web/nodegroups/default-worker", replace("/min_node_count", 2), 409},
		"delete a default group": {"1.10", "DELETE", "clusters/web/nodegroups/default-worker", nil, 400},
		"a colleague's CA":       {"1.10", "GET", "certificates/web", nil, 403},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			f.client.Microversion = c.version
			answer, err := f.client.Request(t.Context(), c.method, f.client.ServiceURL(c.path), &gophercloud.RequestOpts{JSONBody: c.body, OkCodes: []int{c.want}})
			require.NoError(t, err)
			require.NoError(t, answer.Body.Close())
		})
	}
}

func TestLabelsBecomeText(t *testing.T) {
	t.Parallel()
	f := start(t)
	name, err := f.Magnum.Create("clusters", object{"cluster_template_id": "old", "labels": object{"on": true, "size": 10_000_000, "share": 0.5}})
	require.NoError(t, err)
	assert.Equal(t, object{"on": "True", "size": "10000000", "share": "0.5"}, f.Magnum.Get(name).Object("labels"))
}

func TestNamesakesAndTokens(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.create("web")
	assert.Len(t, f.Magnum.Clusters(), 2)
	assert.Equal(t, []any{409}, f.reads("web", 1))
	f.Magnum.ExpireTokens()
	assert.Equal(t, []any{401}, f.reads("web", 1))
}

func TestCertificateIsSignedByTheCA(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.create("api")
	id := path.Base(f.Magnum.Clusters()[1])
	f.ClearRequests()
	_, key, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	csr, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: "admin"}}, key)
	require.NoError(t, err)
	signed, err := certificates.Create(t.Context(), f.client, certificates.CreateOpts{
		ClusterUUID: id, CSR: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: csr})),
	}).Extract()
	require.NoError(t, err)
	ca, err := certificates.Get(t.Context(), f.client, id).Extract()
	require.NoError(t, err)

	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(ca.PEM)))
	block, _ := pem.Decode([]byte(signed.PEM))
	leaf, err := x509.ParseCertificate(block.Bytes)
	require.NoError(t, err)
	_, err = leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	require.NoError(t, err)
	assert.Equal(t, "admin", leaf.Subject.CommonName)
	assert.Empty(t, f.Writes())
}

func TestControls(t *testing.T) {
	t.Parallel()
	f := start(t)
	require.NoError(t, f.Magnum.Edit("clusters/web/nodegroups/default-worker", func(g object) { g["node_count"] = 5 }))
	upgrade, err := f.Magnum.StartAutoUpgrade("clusters/web", "v1.35.0")
	require.NoError(t, err)
	assert.Equal(t, []any{"UPDATE_IN_PROGRESS", 5, "UPDATE_IN_PROGRESS", 5}, f.reads("web", 2))
	upgrade.Finish()

	recorded := f.Magnum.Get("clusters/web").JSON()
	require.NoError(t, f.Magnum.Delete("clusters/web"))
	assert.Equal(t, []any{404}, f.reads("web", 1))
	name, err := f.Magnum.Seed(recorded)
	require.NoError(t, err)
	assert.Equal(t, "v1.35.0", f.Magnum.Get(name).Text("coe_version"))

	resume := f.Magnum.PauseConductor()
	assert.Equal(t, []any{404, 404, 404}, f.reads(f.create("api"), 3))
	resume()
	assert.Equal(t, "CREATE_COMPLETE", f.Magnum.Get("clusters/api").Text("status"))
}

func TestWorkSurvivesARestart(t *testing.T) {
	t.Parallel()
	options := sim.Options{StateDir: t.TempDir()}
	f := connect(t, simtest.StartWith(t, options))
	f.template("old", "v1.32.4")
	queued, running := f.create("queued"), f.create("running")
	f.Hold()
	f.reads(running, 3)
	f.Stop()

	f = connect(t, simtest.StartWith(t, options))
	assert.Equal(t, []any{"CREATE_COMPLETE", 1}, f.reads(running, 1))
	assert.Equal(t, []any{404, 400, "CREATE_IN_PROGRESS", 1}, f.reads(queued, 3))
}
