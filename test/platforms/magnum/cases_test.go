package magnum_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// ownCases are about Magnum alone, and run against the simulator and the real one alike.
var ownCases = map[string]func(*testing.T, *world){
	"the examples work back to back": func(t *testing.T, w *world) { examples(t, w, "../../..", "magnum.json") },
	"the test data's examples work back to back": func(t *testing.T, w *world) {
		examples(t, w, testfiles.DataDir(t), "magnum-cluster.json")
	},
	"an explicit false and zero arrive":       explicitFalse,
	"labels are inherited, and marks are not": inheritance,
	"given labels replace the inherited ones": replacedLabels,
	"a template's fields change":              templateFields,
	"limits move past the size":               movingLimits,
	"an upgrade leaves other pools alone":     upgrades,
	"a kubeconfig is an administrator's":      kubeconfig,
	"a refusal has Magnum's words":            refusals,
}

func examples(t *testing.T, w *world, dir, clusterFile string) {
	read := func(file string) string {
		body, err := os.ReadFile(filepath.Join(dir, "examples", file))
		require.NoError(t, err)
		return string(body)
	}
	template := w.Post(templates+"?clusterTemplateId=standard", read("magnum-template.json"))
	created := w.Post("projects/demo/clusters?clusterId=web", read(clusterFile))
	w.made = append(w.made, template.Succeeds().Text("response.status.upstreamUid"))
	created.Succeeds()
	assert.Equal(t, 2, w.upstream(workers).Int("node_count"))
	assert.Equal(t, false, w.upstream(cluster).Get("floating_ip_enabled"))
	assert.Equal(t, templates+"/standard", w.Get(cluster).OK().Text("status.observed.magnum.clusterTemplate"))
	for _, pool := range w.Get(cluster + "/nodePools").OK().Objects("nodePools") {
		assert.Equal(t, "ACTIVE", pool.Text("state"))
		assert.Empty(t, pool.Get("status.drift"))
	}
}

func explicitFalse(t *testing.T, w *world) {
	const template = templates + "/new"
	require.Equal(t, true, w.upstream(template).Get("floating_ip_enabled"))
	w.Patch(template, `{"magnum": {"floatingIpEnabled": false}}`).Succeeds()
	assert.Equal(t, false, w.upstream(template).Get("floating_ip_enabled"))

	w.createCluster(`, "floatingIpEnabled": false`, `, "initialNodePools": {"default-worker": {"nodeCount": 0}}`).Succeeds()
	assert.Equal(t, false, w.upstream(cluster).Get("floating_ip_enabled"))
	assert.Zero(t, w.upstream(cluster).Int("node_count"))
}

func (w *world) labelKeys(name string) []string {
	return slices.Sorted(maps.Keys(w.upstream(name).Object("labels")))
}

func inheritance(t *testing.T, w *world) {
	w.createCluster("", `, "initialNodePools": {"extra": {}}`).Succeeds()
	assert.Equal(t, []string{"kube_tag", "tier"}, w.labelKeys(templates+"/old"))
	for _, name := range []string{cluster, extra} {
		want := simkit.Object{"kube_tag": "v1.32.4", "tier": "gold", resource.MarkerKey: w.Get(name).OK().Text("uid")}
		assert.Equal(t, want, w.upstream(name).Object("labels"))
	}
	assert.Equal(t, simkit.Object{"kube_tag": "v1.32.4", "tier": "gold"}, w.Get(workers).OK().Object.Object("status.observed.magnum.labels"))
}

func replacedLabels(t *testing.T, w *world) {
	w.createCluster(`, "labels": {"a": "1"}`, "").Succeeds()
	assert.Equal(t, []string{"a", resource.MarkerKey}, w.labelKeys(cluster))
	w.createPool(`{"magnum": {"labels": {"b": "2"}, "mergeLabels": true}}`).Succeeds()
	assert.Equal(t, []string{"a", "b", resource.MarkerKey}, w.labelKeys(extra))
	assert.Equal(t, []string{"cluster.magnum.merge_labels"}, w.Patch(cluster, `{"magnum": {"mergeLabels": true}}`).Refused("INVALID_ARGUMENT").Fields())
}

func templateFields(t *testing.T, w *world) {
	const template = templates + "/new"
	body := `{"magnum": {"imageId": "ubuntu", "flavorId": "m1.large", "masterFlavorId": "m1.large", "keypairId": "lab",
		"labels": {"example.com/note": "<\"it's\\ é😀\">"}, "fixedNetwork": "inner", "fixedSubnet": "inner-v4", "networkDriver": "calico",
		"dnsNameserver": "192.0.2.1,192.0.2.2", "masterLbEnabled": true, "apiserverPort": 7443, "tlsDisabled": true,
		"httpProxy": "http://proxy.example", "httpsProxy": "http://proxy.example", "noProxy": "localhost", "volumeDriver": "cinder",
		"dockerStorageDriver": "overlay2", "dockerVolumeSize": 30, "registryEnabled": true, "insecureRegistry": "registry.example", "tags": "a,b"}}`
	w.Patch(template, body).Succeeds()
	observed := w.Get(template).OK().Object.Object("status.observed.magnum")
	want := simkit.MustParse(body).Object("magnum")
	maps.Copy(want.Object("labels"), simkit.Object{"kube_tag": "v1.33.1", "tier": "gold"})
	assert.Subset(t, observed, want)

	w.Patch(template+"?updateMask=magnum.labels.tier,magnum.noProxy,magnum.tags", `{"magnum": {"noProxy": "", "tags": ""}}`).Succeeds()
	assert.Equal(t, []string{"example.com/note", "kube_tag"}, w.labelKeys(template))
	assert.Empty(t, w.upstream(template).Get("no_proxy"))
	assert.Empty(t, w.upstream(template).Get("tags"))

	w.Delete(template).Succeeds()
	_, err := w.call("GET", "clustertemplates/"+w.made[1], nil)
	assert.ErrorContains(t, err, "404")
}

func movingLimits(t *testing.T, w *world) {
	shows := func(want ...any) {
		t.Helper()
		group := w.upstream(workers)
		assert.JSONEq(t, string(simkit.Object{"is": want}.JSON()),
			string(simkit.Object{"is": []any{group.Get("min_node_count"), group.Get("node_count"), group.Get("max_node_count")}}.JSON()))
	}
	w.createCluster("", `, "initialNodePools": {"default-worker": {"autoscaling": {"minNodeCount": 2, "maxNodeCount": 3}, "magnum": {"flavorId": "m1.large"}}}`).Succeeds()
	shows(2, 2, 3)
	assert.Equal(t, "m1.large", w.upstream(workers).Text("flavor_id"))

	moved := w.Patch(workers, `{"autoscaling": {"minNodeCount": 5, "maxNodeCount": 7}}`).Succeeds()
	assert.Equal(t, []string{
		"limit the node group to between 2 and 5 nodes", "resize the node group to 5", "limit the node group to between 5 and 7 nodes",
	}, descriptions(moved))
	shows(5, 5, 7)

	w.Patch(workers+"?updateMask=autoscaling,nodeCount", `{"nodeCount": 1}`).Succeeds()
	shows(0, 1, nil)
	w.Delete(workers).Refused("NOT_SUPPORTED")
}

func upgrades(t *testing.T, w *world) {
	const toNewTag = `{"magnum": {"kubeTag": "v1.33.1"}}`
	w.createCluster("", `, "initialNodePools": {"extra": {"magnum": {"kubeTag": "v1.32.4"}}}`).Succeeds()
	w.Patch(extra, toNewTag).Refused("VERSION_SKEW")

	w.Patch(cluster, toNew).Succeeds()
	assert.Equal(t, "1.33.1", w.Get(workers).OK().Text("status.version"))
	assert.Equal(t, "v1.32.4", w.upstream(extra).Text("labels.kube_tag"))
	assert.Empty(t, w.Get(extra).OK().Get("status.drift"))

	w.Patch(cluster, `{"magnum": {"clusterTemplate": "`+templates+`/old"}}`).Refused("VERSION_SKEW")
	w.Delete(templates + "/old").Succeeds()
	w.Patch(extra, toNewTag).Succeeds()
	assert.Equal(t, "v1.33.1", w.upstream(extra).Text("labels.kube_tag"))
	assert.Contains(t, w.Get("providers/sim-openstack:queryVersions?kind=MAGNUM&location=RegionOne").OK().Texts("versions"), "1.33.1")
}

func kubeconfig(t *testing.T, w *world) {
	w.createCluster("", "").Succeeds()
	assert.Equal(t, []string{"admin"}, w.Post(cluster+":generateKubeconfig", `{}`).Refused("INVALID_ARGUMENT").Fields())

	var file struct {
		Clusters []struct{ Cluster map[string]string }
		Users    []struct{ User map[string]string }
	}
	require.NoError(t, yaml.Unmarshal([]byte(w.Post(cluster+":generateKubeconfig", `{"admin": true}`).OK().Text("kubeconfig")), &file))
	decode := func(text string) []byte {
		data, err := base64.StdEncoding.DecodeString(text)
		require.NoError(t, err)
		return data
	}
	server, user := file.Clusters[0].Cluster, file.Users[0].User
	assert.Equal(t, w.upstream(cluster).Text("api_address"), server["server"])
	pair, err := tls.X509KeyPair(decode(user["client-certificate-data"]), decode(user["client-key-data"]))
	require.NoError(t, err)
	assert.Equal(t, "CN=admin,O=system:masters", pair.Leaf.Subject.String())

	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(decode(server["certificate-authority-data"])))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	require.NoError(t, err)
	for _, request := range w.wire.Requests(nil) {
		assert.NotContains(t, string(request.Body), "PRIVATE KEY")
	}
}

func refusals(t *testing.T, w *world) {
	says := func(op *gatewaytest.Answer, words string) {
		t.Helper()
		assert.Contains(t, op.Fails("UPSTREAM_REFUSED").Text("error.message"), words)
	}
	says(w.createCluster(`, "keypair": "no-such-key"`, ""), "no-such-key")
	w.Delete(cluster).Succeeds()
	says(w.createCluster(`, "masterCount": 3`, ""), "master_count")
	w.Delete(cluster).Succeeds()

	w.createCluster("", "").Succeeds()
	says(w.Patch(templates+"/old", `{"magnum": {"flavorId": "m1.large"}}`), "referenced")
	says(w.Patch(templates+"/old", `{"magnum": {"public": true}}`), "public")
	w.Patch(templates+"/old", `{"magnum": {"tags": "retired"}}`).Succeeds()
	w.Delete(templates + "/old").Refused("IN_USE")
}
