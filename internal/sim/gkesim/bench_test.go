package gkesim_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

const (
	fleetSize   = 3000
	fleetParent = "/v1beta1/projects/sim-project/locations/europe-west1"
)

var (
	operationField   = regexp.MustCompile(`"name":"(operation-[^"]+)"`)
	fingerprintField = regexp.MustCompile(`"labelFingerprint":"\w+"`)
)

// fleet makes a driver's calls with no network between, so that only the simulator is measured.
type fleet struct {
	*sim.Simulator

	b    *testing.B
	spec []byte
}

// newFleet returns a simulator that holds fleetSize copies of make bench's cluster.
func newFleet(b *testing.B) fleet {
	b.Helper()
	example, err := os.ReadFile("../../../tools/bench/cluster.json")
	require.NoError(b, err)
	s, err := sim.New(sim.Options{})
	require.NoError(b, err)
	f := fleet{s, b, simkit.MustParse(example).Object("gke").JSON()}
	for i := range fleetSize {
		f.create(i)
	}
	b.ReportAllocs()
	return f
}

func (f fleet) call(method, path string, body []byte) []byte {
	answer := httptest.NewRecorder()
	f.ServeHTTP(answer, httptest.NewRequestWithContext(f.b.Context(), method, fleetParent+path, bytes.NewReader(body)))
	if answer.Code != http.StatusOK {
		f.b.Fatalf("%s %s: %s", method, path, answer.Body)
	}
	return answer.Body.Bytes()
}

// post starts an operation, sees it end and reads the cluster.
func (f fleet) post(path string, body []byte, cluster string) {
	id := operationField.FindSubmatch(f.call(http.MethodPost, path, body))[1]
	f.call(http.MethodGet, "/operations/"+string(id), nil)
	f.call(http.MethodGet, cluster, nil)
}

func (f fleet) create(i int) {
	f.post("/clusters", fmt.Appendf(nil, `{"cluster": {"name": "c%d", %s}`, i, f.spec[1:]), fmt.Sprintf("/clusters/c%d", i))
}

func BenchmarkCreate(b *testing.B) {
	f := newFleet(b)
	for i := fleetSize; b.Loop(); i++ {
		f.create(i)
	}
}

func BenchmarkSetLabels(b *testing.B) {
	f := newFleet(b)
	for i := 0; b.Loop(); i++ {
		cluster := fmt.Sprintf("/clusters/c%d", i%fleetSize)
		fingerprint := fingerprintField.Find(f.call(http.MethodGet, cluster, nil))
		f.post(cluster+":setResourceLabels", fmt.Appendf(nil, `{"resourceLabels": {"round": "%d"}, %s}`, i, fingerprint), cluster)
	}
}

func BenchmarkFleet(b *testing.B) {
	s := simtest.StartWith(b, sim.Options{})
	body := simkit.MustParse(`{"nodePools": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`)
	for i := range fleetSize {
		require.NoError(b, s.GKE.Create(fmt.Sprint(clusterName, i), body))
	}
	for name, call := range map[string][2]string{
		"get":    {"GET", "/v1beta1/" + clusterName + "7"},
		"resize": {"POST", "/v1beta1/" + clusterName + "7/nodePools/a:setSize"},
		"list":   {"GET", "/v1beta1/projects/p/locations/-/clusters"},
		"groups": {"GET", "/compute/v1/projects/p/aggregated/instanceGroupManagers"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				answer := httptest.NewRecorder()
				s.ServeHTTP(answer, httptest.NewRequestWithContext(b.Context(), call[0], call[1], http.NoBody))
				require.Equal(b, http.StatusOK, answer.Code)
			}
		})
	}
}
