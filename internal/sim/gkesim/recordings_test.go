package gkesim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

func readRecording(t *testing.T, name string) []byte {
	t.Helper()
	root := os.Getenv("FLEETGATE_TESTDATA")
	if root == "" {
		t.Skip("FLEETGATE_TESTDATA does not name the folder with the recordings")
	}
	data, err := os.ReadFile(filepath.Join(root, "recordings", name))
	require.NoError(t, err)
	return data
}

type exchange struct{ file, method, path string }

var recordedCall = regexp.MustCompile(`^(\w+) https://container.googleapis.com(\S+)`)

// scenarios returns the recorded files under a folder by their directory, in order.
func scenarios(t *testing.T, folder string) map[string][]exchange {
	t.Helper()
	found := map[string][]exchange{}
	for line := range strings.Lines(string(readRecording(t, "SOURCES.tsv"))) {
		if columns := strings.Split(line, "\t"); strings.HasPrefix(columns[0], folder) {
			e := exchange{file: columns[0]}
			if m := recordedCall.FindStringSubmatch(columns[6]); m != nil {
				e.method, e.path = m[1], m[2]
			}
			found[filepath.Dir(e.file)] = append(found[filepath.Dir(e.file)], e)
		}
	}
	require.NotEmpty(t, found)
	for _, exchanges := range found {
		slices.SortFunc(exchanges, func(a, b exchange) int { return strings.Compare(a.file, b.file) })
	}
	return found
}

var (
	// generated values differ between any two clusters; only their presence is compared.
	generated = regexp.MustCompile(`(?i)(\.id|etag|fingerprint|resourceVersion|time|version|endpoint|cidr|cidrBlock|rangeName|podRange|certificate|instanceGroupUrls\.\d)$`)
	// unstable fields differ among the recordings themselves, by date, version or machine type;
	// the real currentNodeCount goes on counting nodes that are gone.
	unstable = regexp.MustCompile(`nodeImageConfig|kubeletCertInfo|networkTierConfig|Utilization|controlPlaneEgress|nodeCreationConfig|` +
		`anonymousAuthenticationConfig|currentNodeCount|dnsCacheConfig|nodeReadinessConfig|autoprovisioningNodePoolDefaults|` +
		`hpaProfile|maxParallelImagePulls|ViaDns|\.privateCluster$`)
	projectNumber = regexp.MustCompile(`projects/\d+`)
)

// flatten lists a JSON value's leaves by path.
func flatten(path string, value any, leaves map[string]any) map[string]any {
	list, _ := value.([]any)
	switch object := simkit.AsObject(value); {
	case unstable.MatchString(path):
	case len(object) > 0:
		for key, child := range object {
			flatten(path+"."+key, child, leaves)
		}
	case len(list) > 0:
		if _, isSet := list[0].(string); isSet {
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
		for i, item := range list {
			flatten(fmt.Sprint(path, ".", i), item, leaves)
		}
	case generated.MatchString(path):
		leaves[path] = "generated"
	default:
		leaves[path] = value
	}
	return leaves
}

func TestRealRecordingsReplay(t *testing.T) {
	t.Parallel()
	for dir, exchanges := range scenarios(t, "gke/kcc-real/") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			f := connect(t, simtest.Start(t))
			for _, e := range exchanges {
				recorded := simkit.MustParse(readRecording(t, e.file))
				switch {
				case strings.HasSuffix(e.file, ".request.json"), strings.Contains(e.file, "-poll."):
				case strings.HasSuffix(e.file, ".operation.json"):
					var body []byte
					if e.method != "DELETE" {
						body = readRecording(t, strings.Replace(e.file, ".operation.", ".request.", 1))
					}
					op := f.do(e.method, e.path, string(body))
					link := projectNumber.ReplaceAllString(recorded.Text("targetLink"), "projects/"+googlesim.ProjectNumber("example-project"))
					assert.Equal(t, link, op["targetLink"], e.file)
					assert.Equal(t, recorded["operationType"], op["operationType"], e.file)
					assert.Equal(t, recorded["zone"], op["zone"], e.file)
				default:
					want, got := flatten("", recorded, map[string]any{}), flatten("", f.get(e.path), map[string]any{})
					assert.Empty(t, cmp.Diff(want, got), e.file)
				}
			}
		})
	}
}

func TestOtherClientsRequestsAreAccepted(t *testing.T) {
	t.Parallel()
	for dir, exchanges := range scenarios(t, "gke/kcc-mock-requests/") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			f := connect(t, simtest.Start(t))
			for _, e := range exchanges {
				request := simkit.MustParse(readRecording(t, e.file))
				if cluster, isPool := strings.CutSuffix(e.path, "/nodePools"); isPool {
					require.NoError(t, f.GKE.Create(strings.TrimPrefix(cluster, "/v1beta1/"), nil))
				}
				resource, _, _ := strings.Cut(e.path, ":")
				for _, token := range []string{"labelFingerprint", "maintenancePolicy.resourceVersion"} {
					if request.Has(token) {
						request.Set(token, f.get(resource).Get(token))
					}
				}
				f.do(e.method, e.path, string(request.JSON()))
			}
		})
	}
}

func TestRecordedClustersAreServedAsTheyAre(t *testing.T) {
	t.Parallel()
	f := connect(t, simtest.Start(t))
	for _, exchanges := range scenarios(t, "gke/") {
		for _, e := range exchanges {
			if !strings.HasSuffix(e.file, ".cluster.json") {
				continue
			}
			recorded := readRecording(t, e.file)
			name, err := f.GKE.Seed("p", recorded)
			require.NoError(t, err, e.file)
			assert.Equal(t, simkit.MustParse(recorded), f.get(name), e.file)
			require.NoError(t, f.GKE.Delete(name))
		}
	}
}
