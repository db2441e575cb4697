package aks_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/aks"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

// recording is one recorded body, with a driver that gets it as the answer to every call.
type recording struct {
	*testing.T
	body   simkit.Object
	client platform.Client
}

var (
	recordedCluster = platform.Ref{Type: resource.Cluster, Kind: v1.Kind_AKS, ID: "group/web"}
	recordedPool    = platform.Ref{Type: resource.NodePool, Kind: v1.Kind_AKS, ID: "ap2", Cluster: &recordedCluster}

	// recordedFile finds a file, its sort and its HTTP status in the list of the recordings.
	recordedFile = regexp.MustCompile(`(?m)^(aks/\S+\.(\w+)\.json)\t.* -> (\d{3})\t`)

	healthOfState = map[string]platform.Health{
		"Succeeded": platform.Ready, "Creating": platform.Creating, "Updating": platform.Updating, "Canceled": platform.Broken,
	}
)

func TestEveryRecordedAnswer(t *testing.T) {
	t.Parallel()
	checks := map[string]func(recording){
		"cluster": recording.checkCluster, "pool": recording.checkPool, "clusters": recording.checkList, "error": recording.checkError,
		"operation": recording.checkOperation, "versions": recording.checkVersions, "credentials": recording.checkCredentials,
	}
	sources := string(testfiles.ReadData(t, "recordings/SOURCES.tsv"))
	files := recordedFile.FindAllStringSubmatch(sources, -1)
	require.NotEmpty(t, files)
	require.Len(t, files, strings.Count(sources, "\naks/"))
	for _, file := range files {
		if file[2] == "request" {
			continue // TestRecordedRequestsAsSpecs has these.
		}
		t.Run(file[1], func(t *testing.T) {
			require.Contains(t, checks, file[2])
			status, err := strconv.Atoi(file[3])
			require.NoError(t, err)
			body := testfiles.ReadData(t, "recordings/"+file[1])
			checks[file[2]](recording{t, simkit.MustParse(body), replaying(t, status, body)})
		})
	}
}

func replaying(t *testing.T, status int, body []byte) platform.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	client, err := aks.Driver{}.Connect(t.Context(), platform.Account{
		Provider: &v1.Provider{Account: &v1.Provider_Azure{Azure: &v1.AzureAccount{SubscriptionId: new(akssim.Subscription), Endpoint: &server.URL}}},
		Throttle: func(context.Context) error { return nil },
	})
	require.NoError(t, err)
	return client
}

// nativeSpec returns the platform's own fields in a recorded cluster or pool, without those that a spec has elsewhere.
func nativeSpec(recorded simkit.Object) simkit.Object {
	spec := recorded.Object("properties").Clone()
	for _, field := range []string{"identity", "kind", "sku", "tags"} {
		spec.Default(field, recorded[field])
	}
	for _, moved := range []string{"name", "agentPoolProfiles", "kubernetesVersion", "orchestratorVersion", "count", "enableAutoScaling"} {
		delete(spec, moved)
	}
	return spec
}

// checkFields requires that the driver has kept every recorded value.
func (r recording) checkFields(recorded simkit.Object, seen proto.Message) {
	want := seen.ProtoReflect().New().Interface()
	// AKS answers with this value in another case than its own API lists, and the driver uses the API's.
	text := strings.Replace(string(nativeSpec(recorded).JSON()), `"nodeIPConfiguration"`, `"NodeIPConfiguration"`, 1)
	require.NoError(r, protojson.Unmarshal([]byte(text), want), "the spec lacks a recorded field")
	assert.Empty(r, cmp.Diff(want, seen, protocmp.Transform()))
}

func (r recording) checkCluster() {
	seen, err := r.client.Observe(r.Context(), recordedCluster)
	require.NoError(r, err)
	properties := r.body.Object("properties")
	assert.Equal(r, healthOfState[properties.Text("provisioningState")], seen.Health)
	assert.Equal(r, properties.Text("resourceUID"), seen.UID)
	assert.Equal(r, r.body.Text("location"), seen.Location)
	assert.Equal(r, "https://"+properties.Text("fqdn"), seen.Endpoint)
	assert.Equal(r, properties.Text("currentKubernetesVersion"), resource.VersionOf(seen.Spec))
	assert.Equal(r, new(int32(properties.Objects("agentPoolProfiles")[0].Int("count"))), seen.NodeCount)
	r.checkFields(r.body, seen.Spec.(*v1.Cluster).GetAks())
}

func (r recording) checkPool() {
	seen, err := r.client.Observe(r.Context(), recordedPool)
	require.NoError(r, err)
	r.checkSeenPool(r.body, seen)
	assert.Equal(r, r.body.Text("properties.currentOrchestratorVersion"), resource.VersionOf(seen.Spec))
}

func (r recording) checkSeenPool(recorded simkit.Object, seen *platform.Observation) {
	pool := seen.Spec.(*v1.NodePool)
	assert.Equal(r, healthOfState[recorded.Text("properties.provisioningState")], seen.Health)
	assert.EqualValues(r, recorded.Int("properties.count"), pool.GetNodeCount())
	assert.Nil(r, pool.GetAutoscaling())
	r.checkFields(recorded, pool.GetAks())
}

// The list is of 2019. It has no current versions, and has fields and values that the API has since dropped.
func (r recording) checkList() {
	var listed []platform.Listed
	unreachable, err := r.client.(platform.Lister).List(r.Context(), platform.Query{Type: resource.Cluster, Kind: v1.Kind_AKS, Full: true},
		func(each platform.Listed) error {
			listed = append(listed, each)
			return nil
		})
	require.NoError(r, err)
	assert.Empty(r, unreachable)
	require.Len(r, listed, 1)
	recorded := r.body.Objects("value")[0]
	assert.Equal(r, []string{"test-aks/cctestaks", "westus2", "1.12.8"}, []string{listed[0].ID, listed[0].Location, resource.VersionOf(listed[0].Spec)})
	recorded.Set("properties.networkProfile.dockerBridgeCidr", nil)
	r.checkFields(recorded, listed[0].Spec.(*v1.Cluster).GetAks())
	require.Len(r, listed[0].Pools, 1)
	r.checkSeenPool(simkit.Object{"properties": recorded.Objects("properties.agentPoolProfiles")[0]}, listed[0].Pools[0].Observation)
}

func (r recording) checkError() {
	ref := recordedCluster
	if r.body.Has("subcode") {
		ref = recordedPool
	}
	_, err := r.client.Observe(r.Context(), ref)
	assert.True(r, platform.Is(err, platform.NotFound), err)
	assert.ErrorContains(r, err, r.body.Text("message")+r.body.Text("error.message"))
}

// One of the operations that succeeded has an error too.
func (r recording) checkOperation() {
	progress, err := r.client.Poll(r.Context(), recordedCluster, "/operations/"+r.body.Text("name")+"?api-version=2025-03-01")
	require.NoError(r, err)
	assert.Equal(r, r.body.Has("endTime"), progress.Done)
	assert.Nil(r, progress.Failure)
	if status := r.body.Text("status"); !progress.Done && status != "InProgress" {
		assert.Equal(r, status, progress.Message)
	}
}

func (r recording) checkVersions() {
	offer, err := r.client.(platform.VersionLister).Versions(r.Context(), v1.Kind_AKS, "westus2")
	require.NoError(r, err)
	var all []string
	byPlan := map[string][]string{}
	for _, minor := range r.body.Objects("values") {
		for patch := range minor.Object("patchVersions") {
			all = append(all, patch)
			for _, plan := range minor.Texts("capabilities.supportPlan") {
				byPlan[plan] = append(byPlan[plan], patch)
			}
		}
		if minor.Bool("isDefault") {
			assert.Equal(r, resource.NewestMatch(minor.Text("version"), all), offer.GetDefaultVersion())
		}
	}
	assert.ElementsMatch(r, all, offer.GetVersions())
	require.Len(r, offer.GetChannels(), len(byPlan))
	for _, channel := range offer.GetChannels() {
		assert.ElementsMatch(r, byPlan[channel.GetChannel()], channel.GetVersions(), channel.GetChannel())
	}
}

// The recorded kubeconfig was blanked, so all that it can show is that the driver makes nothing up.
func (r recording) checkCredentials() {
	_, err := r.client.(platform.KubeconfigGenerator).Kubeconfig(r.Context(), recordedCluster, &platform.Observation{Spec: &v1.Cluster{}}, true)
	assert.True(r, platform.Is(err, platform.Unavailable), err)
}

// Another client's requests, given as specs, lead to what Azure answered to that client.
func TestRecordedRequestsAsSpecs(t *testing.T) {
	read := func(name string) simkit.Object {
		return simkit.MustParse(testfiles.ReadData(t, "recordings/aks/aso-lifecycle/"+name+".json"))
	}
	asPool := func(request simkit.Object) simkit.Object {
		return simkit.Object{"nodeCount": request.Get("properties.count"), "aks": nativeSpec(request)}
	}
	created := read("03-create-cluster.request")
	g := start(t)
	same := func(id, answer string, paths ...string) {
		for _, path := range paths {
			assert.Equal(t, read(answer).Get(path), g.Sim.AKS.Get(id).Get(path), "%s of %s", path, answer)
		}
	}
	g.Post(createWeb, string(simkit.Object{
		"provider": "providers/sim-azure", "location": created["location"], "aks": nativeSpec(created),
		"initialNodePools": simkit.Object{"ap1": asPool(simkit.Object{"properties": created.Objects("properties.agentPoolProfiles")[0]})},
	}.JSON())).Succeeds()
	same(upstreamWeb, "14-get.cluster", "location", "sku", "identity.type", "properties.dnsPrefix", "properties.networkProfile.networkPluginMode")
	g.Patch(web, string(simkit.Object{"aks": nativeSpec(read("16-update-cluster.request"))}.JSON())).Succeeds()
	same(upstreamWeb, "38-get.cluster", "sku", "properties.provisioningState")

	g.Post(pools+"?nodePoolId=ap2", string(asPool(read("46-create-pool.request")).JSON())).Succeeds()
	same(upstreamPools+"ap2", "56-get.pool", "properties.count", "properties.mode", "properties.vmSize", "properties.nodeLabels")
	g.Patch(pools+"/ap2", string(asPool(read("59-update-pool.request")).JSON())).Succeeds()
	same(upstreamPools+"ap2", "59-update-pool.pool", "properties.count", "properties.nodeLabels")

	g.Sync()
	assert.Len(t, g.Sim.Writes(), 4)
	assert.NotContains(t, shown(g), `"drift"`)
}
