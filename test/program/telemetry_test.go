package program

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

const (
	traceID     = "0af7651916cd43dd8448eb211c80319c"
	callerSpan  = "b7ad6b7169203331"
	traceParent = "00-" + traceID + "-" + callerSpan + "-01"
)

type span struct{ service, library, name, trace, parent string }

// receiver collects spans over OTLP, by their ids.
type receiver struct {
	mu    sync.Mutex
	spans map[string]span
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var export collector.ExportTraceServiceRequest
	if body, err := io.ReadAll(request.Body); err != nil || proto.Unmarshal(body, &export) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, source := range export.GetResourceSpans() {
		attributes := map[string]string{}
		for _, attribute := range source.GetResource().GetAttributes() {
			attributes[attribute.GetKey()] = attribute.GetValue().GetStringValue()
		}
		for _, scope := range source.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				r.spans[hex.EncodeToString(s.GetSpanId())] = span{
					attributes["service.name"], scope.GetScope().GetName(), s.GetName(),
					hex.EncodeToString(s.GetTraceId()), hex.EncodeToString(s.GetParentSpanId()),
				}
			}
		}
	}
}

// path names a span and its ancestors, with every span of the database driver as "postgres".
func (r *receiver) path(id string) string {
	s, received := r.spans[id]
	if !received {
		return id
	}
	if strings.Contains(s.library, "otelpgx") {
		s.name = "postgres"
	}
	return r.path(s.parent) + " > " + s.service + ":" + s.name
}

// scrape returns the fleetgate_ series with their values.
func scrape(t *testing.T, url string) map[string]float64 {
	t.Helper()
	status, text := page(t, url+"/metrics")
	require.Equal(t, http.StatusOK, status, text)
	series := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^fleetgate_(.+) (\S+)$`).FindAllStringSubmatch(text, -1) {
		value, err := strconv.ParseFloat(match[2], 64)
		require.NoError(t, err)
		series[match[1]] = value
	}
	return series
}

func (r replica) metricsURL(t *testing.T) string {
	t.Helper()
	announced := regexp.MustCompile(`"serving metrics","address":"(.+?)"`)
	require.Eventually(t, func() bool { return announced.MatchString(r.log.String()) }, eventuallyWithin, eventuallyEvery)
	return "http://" + announced.FindStringSubmatch(r.log.String())[1]
}

func TestOneTraceFromTheRequestToThePlatform(t *testing.T) {
	t.Parallel()
	received := &receiver{spans: map[string]span{}}
	otlp := httptest.NewServer(received)
	defer otlp.Close()
	database, endpoint := pgtest.Database(t), "OTEL_EXPORTER_OTLP_ENDPOINT="+otlp.URL
	api := startReplica(t, database, []string{endpoint}, "--workers=0")
	worker := startReplica(t, database, []string{endpoint, "OTEL_SERVICE_NAME=worker"}, "--sync-interval=100ms")
	sim := api.furnish(t)
	operation := api.With("traceparent", traceParent).Post("projects/demo/clusters?clusterId=web", testfiles.Example(t, "gke")).Succeeds().Name()
	all := func() int { return len(sim.Requests(nil)) }
	beforeSyncs := all()
	require.Eventually(t, func() bool { return all() > beforeSyncs+2 }, eventuallyWithin, eventuallyEvery)
	require.NoError(t, api.stop(syscall.SIGTERM))
	require.NoError(t, worker.stop(syscall.SIGTERM))
	otlp.Close()

	paths, roots := map[string]bool{}, map[string]bool{}
	for id, s := range received.spans {
		if s.trace == traceID {
			paths[received.path(id)] = true
		}
		if s.parent == "" {
			roots[s.name] = true
		}
	}
	request := callerSpan + " > fleetgate:CreateCluster"
	assert.Contains(t, paths, request+" > fleetgate:postgres")
	assert.Contains(t, paths, request+" > worker:run create > worker:postgres")
	assert.Contains(t, paths, request+" > worker:run create > worker:upstream start")
	assert.Equal(t, map[string]bool{"CreateProject": true, "CreateProvider": true}, roots, "only requests start traces")

	var finished map[string]any
	for line := range strings.Lines(worker.log.String()) {
		var fields map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &fields), line)
		if fields["msg"] == "operation finished" {
			finished = fields
		}
	}
	assert.Subset(t, finished, map[string]any{"trace_id": traceID, "operation": operation})
	assert.Contains(t, received.spans, finished["span_id"])
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	api := startReplica(t, database, nil, "--workers=0", "--metrics-listen=127.0.0.1:0")
	api.furnish(t)
	accepted := api.Post("projects/demo/clusters?clusterId=web", testfiles.Example(t, "gke-autopilot")).OK()
	api.Get("projects/demo/clusters/absent").Refused("NOT_FOUND")
	api.Patch("projects/demo/clusters/web", `{"ttl": "7200s"}`).OK()

	const provider = `provider="providers/sim-gcp"`
	queued := scrape(t, api.metricsURL(t))
	assert.Subset(t, queued, map[string]float64{
		`requests_total{code="OK",method="CreateCluster"}`:       1,
		`requests_total{code="NOT_FOUND",method="GetCluster"}`:   1,
		`request_duration_seconds_count{method="CreateCluster"}`: 1,
		`operations_unfinished{phase="QUEUED",` + provider + `}`: 1,
		`clusters_expiring{` + provider + `}`:                    1,
		`database_up`:                                            1, `panics_total`: 0, `takeovers_total`: 0,
	})
	assert.Positive(t, queued[`queue_age_seconds`])
	assert.Positive(t, queued[`operation_oldest_age_seconds{phase="QUEUED",`+provider+`}`])

	worker := startReplica(t, database, nil, "--metrics-listen=127.0.0.1:0", "--sync-interval=0")
	accepted.Succeeds()
	var done map[string]float64
	require.Eventually(t, func() bool {
		done = scrape(t, worker.metricsURL(t))
		return done[`operation_duration_seconds_count{verb="create"}`] == 1
	}, eventuallyWithin, eventuallyEvery)
	assert.Subset(t, done, map[string]float64{
		`operations_finished_total{code="OK",verb="create"}`:                    1,
		`upstream_calls_total{call="start",` + provider + `,result="ok"}`:       1,
		`upstream_call_duration_seconds_count{call="start",` + provider + `}`:   1,
		`resources{kind="GKE",` + provider + `,state="ACTIVE",type="clusters"}`: 1,
		`resources_drifted{kind="GKE",` + provider + `}`:                        0,
		`queue_age_seconds`: 0,
	})
	assert.Positive(t, done[`sync_age_seconds{kind="GKE",`+provider+`}`])
	for series := range done {
		assert.NotRegexp(t, `\bweb\b|demo|operations_unfinished`, series)
	}

	awaitStatus(t, api.metricsURL(t)+"/debug/pprof/heap", http.StatusOK)
	awaitStatus(t, api.url+"/debug/pprof/heap", http.StatusNotFound)
	awaitStatus(t, api.url+"/metrics", http.StatusNotFound)
}
