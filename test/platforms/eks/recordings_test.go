package eks_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

// recording is an answer of EKS, and the call that got it. Requests' bodies were not recorded.
type recording struct {
	file, method, path string
	status             int
	errorType          string
	body               simkit.Object
}

var recordedCall = regexp.MustCompile(`^(\w+) (\S+) -> (\d+) ?(\w*)`)

// loadRecordings returns the recordings by their names, such as cli-examples/08-scale.update.
func loadRecordings(t *testing.T) map[string]recording {
	sources := testfiles.ReadData(t, "recordings/SOURCES.tsv")
	all := map[string]recording{}
	for line := range strings.Lines(string(sources)) {
		columns := strings.Split(line, "\t")
		if file, isEKS := strings.CutPrefix(columns[0], "eks/"); isEKS {
			call := recordedCall.FindStringSubmatch(columns[6])
			require.NotNil(t, call, line)
			status, _ := strconv.Atoi(call[3])
			body := testfiles.ReadData(t, "recordings/"+columns[0])
			file = strings.TrimSuffix(file, ".json")
			all[file] = recording{file, call[1], call[2], status, call[4], simkit.MustParse(body)}
		}
	}
	require.NotEmpty(t, all)
	return all
}

// replay is the real driver, in front of a server that gives recorded answers. The simulator stands in for STS.
type replay struct {
	*testing.T
	driver platform.Driver
	client platform.Client

	mu    sync.Mutex
	queue []recording
}

func startReplay(t *testing.T) *replay {
	kind, _ := cli.Drivers().Find(resource.Cluster, v1.Kind_EKS)
	r, sts := &replay{T: t, driver: kind.Driver}, simtest.Start(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/" {
			sts.ServeHTTP(w, request)
		} else {
			r.serve(w, request)
		}
	}))
	t.Cleanup(server.Close)
	provider := &v1.Provider{
		Account: &v1.Provider_Aws{Aws: &v1.AwsAccount{AccountId: new(ekssim.Account), Endpoint: &server.URL}}, Regions: []string{ekssim.Region},
	}
	var err error
	r.client, err = r.driver.Connect(t.Context(), platform.Account{Provider: provider, Throttle: func(context.Context) error { return nil }})
	require.NoError(t, err)
	return r
}

// serve gives the next answer, and checks that the driver made the call that it is the answer to.
func (r *replay) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !assert.NotEmpty(r, r.queue, "no answer is left for %s %s", request.Method, request.URL.Path) {
		w.WriteHeader(http.StatusNotImplemented)
		return
	}
	next := r.queue[0]
	r.queue = r.queue[1:]
	expected, _ := path.Match(next.method+" "+next.path, request.Method+" "+request.URL.Path)
	assert.True(r, expected, "%s answers %s %s, not %s %s", next.file, next.method, next.path, request.Method, request.URL.Path)
	if next.errorType != "" {
		w.Header().Set("X-Amzn-Errortype", next.errorType)
	}
	simkit.WriteJSON(w, next.status, next.body)
}

// answer queues the answers to the driver's next calls. It must have asked for all earlier ones.
func (r *replay) answer(answers ...recording) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	require.Empty(r, r.queue)
	r.queue = answers
}

// ref returns the cluster or node group in a recorded call's path or, for a create, in its answer.
func (rec recording) ref() platform.Ref {
	parts := append(strings.Split(rec.path, "/"), rec.body.Text("cluster.name")+rec.body.Text("nodegroup.nodegroupName"))
	cluster := platform.Ref{Type: resource.Cluster, Kind: v1.Kind_EKS, Location: ekssim.Region, ID: parts[2]}
	if len(parts) < 5 || parts[3] != "node-groups" {
		return cluster
	}
	return platform.Ref{Type: resource.NodePool, Kind: v1.Kind_EKS, Location: ekssim.Region, ID: parts[4], Cluster: &cluster}
}

// asGetOf returns the recording as the answer to a describe call. Creates and deletes answer in the same form.
func (rec recording) asGetOf(ref platform.Ref) recording {
	rec.method, rec.path = http.MethodGet, "/clusters/"+ref.ID
	if ref.Cluster != nil {
		rec.path = "/clusters/" + ref.Cluster.ID + "/node-groups/" + ref.ID
	}
	return rec
}

func (r *replay) observe(ref platform.Ref, rec recording) *platform.Observation {
	r.Helper()
	r.answer(rec.asGetOf(ref))
	observed, err := r.client.Observe(r.Context(), ref)
	require.NoError(r, err)
	return observed
}

// start plans a change, and sends its first step.
func (r *replay) start(change *platform.Change, answer recording) (platform.Receipt, error) {
	r.Helper()
	steps, err := r.driver.Plan(change)
	require.NoError(r, err)
	require.NotEmpty(r, steps)
	r.answer(answer)
	return r.client.Start(r.Context(), change, steps[0])
}

func (r *replay) isDone(ref platform.Ref, receipt platform.Receipt, answer recording) bool {
	r.Helper()
	r.answer(answer)
	progress, err := r.client.Poll(r.Context(), ref, receipt.Handle)
	require.NoError(r, err)
	require.Nil(r, progress.Failure)
	return progress.Done
}

// recordedUpdates say, for each recorded answer to an update, what asks for it: the object as it
// was, a spec, and the path that differs.
var recordedUpdates = map[string]struct{ before, spec, field string }{
	"cli-examples/02-upgrade-cluster.update": {"custodian/encryption/01-get.cluster", `{"version": "1.27"}`, "version"},
	"custodian/update-endpoint/02-update-config.update": {
		"custodian/update-endpoint/01-get.cluster", `{"eks": {"resourcesVpcConfig": {"endpointPublicAccess": false}}}`, "eks.resources_vpc_config.endpoint_public_access",
	},
	"custodian/encryption/02-associate.update":        {"custodian/encryption/01-get.cluster", recordedEncryption, "eks.encryption_config"},
	"custodian/encryption/03-associate-bad-key.error": {"custodian/encryption/01-get.cluster", recordedEncryption, "eks.encryption_config"},
	"cli-examples/06-add-labels-taints.update":        {"cli-examples/05-get.nodegroup", `{"eks": {"labels": {"a": "b"}}}`, "eks.labels.a"},
	"cli-examples/07-remove-labels-taints.update":     {"cli-examples/04-create-spot.nodegroup", `{"eks": {}}`, "eks.taints"},
	"cli-examples/08-scale.update":                    {"cli-examples/05-get.nodegroup", `{"autoscaling": {"minNodeCount": 1, "maxNodeCount": 5}}`, "autoscaling.max_node_count"},
	"cli-examples/09-upgrade-nodegroup.update":        {"cli-examples/05-get.nodegroup", `{"version": "1.27"}`, "version"},
}

const recordedEncryption = `{"eks": {"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": "arn:aws:kms:us-east-1:123456789012:key/1"}}]}}`

// TestRecordings gives the driver every recorded answer, and fails on one that it has no use for.
func TestRecordings(t *testing.T) {
	t.Parallel()
	all := loadRecordings(t)
	for file, rec := range all {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			r := startReplay(t)
			_, isUpdate := recordedUpdates[file]
			switch sort := path.Ext(file); {
			case strings.Contains(rec.path, "/fargate-profiles/"):
				t.Skip("fleetgate only lists Fargate profiles, and never makes this call")
			case isUpdate:
				r.replayUpdate(rec, all)
			case sort == ".cluster", sort == ".nodegroup":
				r.replayObject(rec, all)
			case sort == ".update":
				receipt := platform.Receipt{Handle: "update " + rec.body.Text("update.id")}
				assert.True(t, r.isDone(rec.ref(), receipt, rec))
			case sort == ".error":
				r.answer(rec)
				_, err := r.client.Observe(t.Context(), rec.ref())
				assert.True(t, platform.Is(err, platform.NotFound), "%#v", err)
			default:
				r.replayList(rec, all)
			}
			r.answer()
		})
	}
}

var recordedHealths = map[string]platform.Health{
	"ACTIVE": platform.Ready, "CREATING": platform.Creating, "UPDATING": platform.Updating, "DELETING": platform.Deleting,
}

// replayObject checks that a cluster or node group is read whole. The answer to a create or a delete also goes to that call.
func (r *replay) replayObject(rec recording, all map[string]recording) {
	ref := rec.ref()
	observed, recorded := r.observe(ref, rec), rec.body.Object(path.Ext(rec.file)[1:]).Clone()
	assert.Equal(r, recordedHealths[recorded.Text("status")], observed.Health)
	assert.Equal(r, recorded.Text("arn")+recorded.Text("nodegroupArn"), observed.Name)
	assert.Equal(r, recorded.Text("endpoint"), observed.Endpoint)
	encoded, err := protojson.Marshal(observed.Spec)
	require.NoError(r, err)
	spec := simkit.MustParse(encoded)
	assert.Equal(r, recorded.Text("version"), spec.Text("version"))
	assert.Equal(r, recorded.Get("scalingConfig.desiredSize"), spec.Get("nodeCount"))
	if size := recorded.Object("scalingConfig"); size.Int("minSize") != size.Int("maxSize") {
		assert.Equal(r, simkit.Object{"minNodeCount": size["minSize"], "maxNodeCount": size["maxSize"]}, spec.Object("autoscaling"))
	} else {
		assert.False(r, spec.Has("autoscaling"))
	}
	for _, portable := range []string{"name", "nodegroupName", "clusterName", "version", "scalingConfig"} {
		delete(recorded, portable)
	}
	for _, field := range []string{"createdAt", "modifiedAt"} {
		if seconds, ok := recorded[field].(float64); ok {
			recorded[field] = time.UnixMilli(int64(math.Round(seconds * 1000))).UTC().Format(time.RFC3339Nano)
		}
	}
	assert.Equal(r, leavesOf("", map[string]any(recorded), map[string]any{}), leavesOf("", spec.Get("eks"), map[string]any{}))

	change := &platform.Change{Ref: ref, Spec: resource.Writable(observed.Spec), Cluster: &platform.Observation{Spec: &v1.Cluster{}}}
	switch rec.method {
	case http.MethodGet:
		return
	case http.MethodPost:
		change.Verb = platform.Create
	case http.MethodDelete:
		change.Verb, change.Observed = platform.Delete, observed
	}
	receipt, err := r.start(change, rec)
	require.NoError(r, err)
	assert.False(r, r.isDone(ref, receipt, rec.asGetOf(ref)))
	if change.Verb == platform.Delete {
		assert.True(r, r.isDone(ref, receipt, all["custodian/cluster-delete/04-get-nodegroup.error"].asGetOf(ref)))
	}
}

// leavesOf returns the scalars in a JSON value by their paths, so that empty lists and objects do not count.
func leavesOf(at string, value any, into map[string]any) map[string]any {
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			leavesOf(at+"."+key, child, into)
		}
	case []any:
		for i, item := range v {
			leavesOf(fmt.Sprint(at, ".", i), item, into)
		}
	default:
		into[at] = value
	}
	return into
}

func (r *replay) replayUpdate(rec recording, all map[string]recording) {
	asked, ref := recordedUpdates[rec.file], rec.ref()
	change := &platform.Change{Verb: platform.Update, Ref: ref, Spec: ref.Type.New(), Observed: r.observe(ref, all[asked.before])}
	require.NoError(r, protojson.Unmarshal([]byte(asked.spec), change.Spec))
	change.Fields = append(change.Fields, ref.Type.Path(asked.field))
	receipt, err := r.start(change, rec)
	if rec.errorType != "" {
		assert.True(r, platform.Is(err, platform.Refused), "%#v", err)
		assert.ErrorContains(r, err, rec.body.Text("message"))
		return
	}
	require.NoError(r, err)
	assert.Equal(r, rec.body.Text("update.id"), receipt.Operation)

	finished := all["cli-examples/03-poll-upgrade.update"]
	finished.path = "/clusters/" + strings.Split(rec.path, "/")[2] + "/updates/" + receipt.Operation
	rec.method, rec.path = finished.method, finished.path
	assert.False(r, r.isDone(ref, receipt, rec))
	assert.True(r, r.isDone(ref, receipt, finished))
}

func (r *replay) replayList(rec recording, all map[string]recording) {
	lister, ctx := r.client.(platform.Lister), r.Context()
	var listed []string
	switch path.Ext(rec.file) {
	case ".versions":
		r.answer(rec)
		offer, err := r.client.(platform.VersionLister).Versions(ctx, v1.Kind_EKS, ekssim.Region)
		require.NoError(r, err)
		assert.ElementsMatch(r, []string{"1.29", "1.30", "1.31", "1.32", "1.33", "1.34"}, offer.GetVersions())
		assert.Equal(r, "1.34", offer.GetDefaultVersion())
	case ".fargateprofiles":
		r.answer(rec)
		err := r.client.(platform.DeleteChecker).CheckDelete(ctx, rec.ref(), &platform.Observation{Spec: &v1.Cluster{}})
		assert.ErrorContains(r, err, "delete these first: test")
	case ".nodegroups":
		answers, cluster := []recording{rec}, *rec.ref().Cluster
		for _, id := range rec.body.Texts("nodegroups") {
			answers = append(answers, all["cli-examples/05-get.nodegroup"].asGetOf(platform.Ref{ID: id, Cluster: &cluster}))
		}
		r.answer(answers...)
		pools, err := lister.Pools(ctx, cluster)
		require.NoError(r, err)
		for _, pool := range pools {
			listed = append(listed, pool.ID)
		}
		assert.Equal(r, rec.body.Texts("nodegroups"), listed)
	case ".clusters":
		described := all["custodian/auto-mode/02-get.cluster"]
		described.path = "/clusters/*" // The driver reads them in any order.
		r.answer(rec, described, described)
		unreachable, err := lister.List(ctx, platform.Query{Type: resource.Cluster, Kind: v1.Kind_EKS}, func(found platform.Listed) error {
			listed = append(listed, found.ID)
			return nil
		})
		require.NoError(r, err)
		assert.Empty(r, unreachable)
		assert.ElementsMatch(r, rec.body.Texts("clusters"), listed)
	default:
		r.Error("nothing replays this recording")
	}
}
