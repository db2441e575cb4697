package program

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// eventuallyWithin only makes a stuck test fail with a message.
const eventuallyWithin, eventuallyEvery = time.Minute, 20 * time.Millisecond

// replica is a serve process, with an administrator's client.
type replica struct {
	*process
	gatewaytest.Client
}

func startReplica(t *testing.T, database string, env []string, flags ...string) replica {
	t.Helper()
	require.NoError(t, command(t, nil, "migrate", "--database-url", database).Run())
	tokens := filepath.Join(t.TempDir(), "tokens.yaml")
	require.NoError(t, os.WriteFile(tokens, fmt.Appendf(nil, "- {principal: 'user:ops@example.com', sha256: %x}\n", sha256.Sum256([]byte("ops"))), 0o600))
	p := start(t, env, append([]string{"serve", "--database-url", database, "--token-file", tokens, "--admin=user:ops@example.com"}, flags...)...)
	return replica{p, gatewaytest.NewClient(t, p.url).With("Authorization", "Bearer ops")}
}

// furnish adds the project demo, and the provider sim-gcp on a new simulator.
func (r replica) furnish(t *testing.T) *simtest.Sim {
	t.Helper()
	sim := simtest.Start(t)
	r.Post("projects?projectId=demo", `{}`).OK()
	r.Post("providers?providerId=sim-gcp", `{"gcp": {"project": "sim-project", "endpoint": "`+sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
	return sim
}

// page returns the status and the text at url, or 0 and why there is none.
func page(t *testing.T, url string) (status int, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func awaitStatus(t *testing.T, url string, want int) {
	t.Helper()
	require.Eventually(t, func() bool {
		status, _ := page(t, url)
		return status == want
	}, eventuallyWithin, eventuallyEvery, "%s never answered %d", url, want)
}
