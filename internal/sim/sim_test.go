package sim_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

const parent = "projects/p/locations/us-central1"

// creator returns a function that creates a cluster with Google's client.
func creator(t *testing.T, s *simtest.Sim, auth option.ClientOption) func(ctx context.Context, id string) error {
	t.Helper()
	service, err := container.NewService(t.Context(), option.WithEndpoint(s.URL), auth)
	require.NoError(t, err)
	return func(ctx context.Context, id string) error {
		request := &container.CreateClusterRequest{Cluster: &container.Cluster{Name: id}}
		_, err := service.Projects.Locations.Clusters.Create(parent, request).Context(ctx).Do()
		return err
	}
}

func start(t *testing.T) (*simtest.Sim, func(ctx context.Context, id string) error) {
	t.Helper()
	s := simtest.Start(t)
	return s, creator(t, s, option.WithoutAuthentication())
}

func refusal(t *testing.T, err error, status int) *googleapi.Error {
	t.Helper()
	var refused *googleapi.Error
	require.ErrorAs(t, err, &refused)
	require.Equal(t, status, refused.Code)
	return refused
}

func TestFaultStrikesAsOftenAsAsked(t *testing.T) {
	t.Parallel()
	s, create := start(t)
	other := s.Inject(simkit.Fault{Match: simkit.On("DELETE", ""), Status: 500})
	fault := s.Inject(simkit.Fault{Match: simkit.On("POST", "/clusters$"), Skip: 1, Times: 2, Status: 429, RetryAfter: 3 * time.Second})

	require.NoError(t, create(t.Context(), "a"))
	for range 2 {
		assert.Equal(t, "3", refusal(t, create(t.Context(), "b"), 429).Header.Get("Retry-After"))
	}
	require.NoError(t, create(t.Context(), "b"))
	assert.Equal(t, 2, fault.Hits())
	assert.Zero(t, other.Hits())
	assert.Len(t, s.Writes(), 4)
	s.ClearRequests()
	assert.Empty(t, s.Writes())
}

func TestLostAnswerStillHasItsEffect(t *testing.T) {
	t.Parallel()
	s, create := start(t)
	s.Inject(simkit.Fault{LoseAnswer: true})
	require.Error(t, create(t.Context(), "a"))
	_ = refusal(t, create(t.Context(), "a"), http.StatusConflict)
}

func TestHangs(t *testing.T) {
	t.Parallel()
	for hang, whileHanging := range map[simkit.Hang]int{simkit.HangBefore: 0, simkit.HangAfter: 1} {
		s, create := start(t)
		fault := s.Inject(simkit.Fault{Hang: hang})
		answered := make(chan error, 1)
		go func() { answered <- create(t.Context(), "a") }()

		assert.Contains(t, string(s.Await(t, simkit.Writes).Body), `"name":"a"`)
		<-fault.Struck()
		assert.Len(t, s.GKE.Clusters("p"), whileHanging)
		assert.Empty(t, answered)
		fault.Release()
		require.NoError(t, <-answered)
		assert.Len(t, s.GKE.Clusters("p"), 1)
	}
}

func TestCredentialFiles(t *testing.T) {
	t.Parallel()
	s, anonymous := start(t)
	s.Google.RequireToken()
	_ = refusal(t, anonymous(t.Context(), "a"), http.StatusUnauthorized)

	const email = "robot@p.iam.gserviceaccount.com"
	robot := option.WithAuthCredentialsJSON(option.ServiceAccount, s.ServiceAccountJSON(t, email))
	asRobot := creator(t, s, robot)
	require.NoError(t, asRobot(t.Context(), "a"))
	external := option.WithAuthCredentialsJSON(option.ExternalAccount, s.ExternalAccountJSON(t, "subject"))
	require.NoError(t, creator(t, s, external)(t.Context(), "b"))
	assert.Len(t, s.Google.Tokens(), 2)
	assert.Len(t, s.Writes(), 3, "fetching a token is no write")

	s.Google.Revoke(email)
	_ = refusal(t, asRobot(t.Context(), "c"), http.StatusUnauthorized)
	require.ErrorContains(t, creator(t, s, robot)(t.Context(), "c"), "invalid_grant")
}

func TestBlockedServices(t *testing.T) {
	t.Parallel()
	s, create := start(t)
	restore := s.Google.DisableAPI(googlesim.Container)
	assert.Contains(t, refusal(t, create(t.Context(), "a"), http.StatusForbidden).Body, "SERVICE_DISABLED")
	restore()
	s.Google.Deny(googlesim.Compute)
	require.NoError(t, create(t.Context(), "a"))
	assert.Equal(t, http.StatusForbidden, getOverHTTP2(t, s.URL+"/compute/v1/projects/p/aggregated/instanceGroupManagers"))
	assert.Equal(t, http.StatusNotImplemented, getOverHTTP2(t, s.URL+"/compute/v1/projects/p/global/networks"))
}

func getOverHTTP2(t *testing.T, url string) (status int) {
	t.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	require.NoError(t, err)
	response, err := transport.RoundTrip(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, 2, response.ProtoMajor)
	return response.StatusCode
}

func TestDamagedStateIsReported(t *testing.T) {
	t.Parallel()
	opts := sim.Options{StateDir: t.TempDir()}
	s := simtest.StartWith(t, opts)
	require.NoError(t, s.GKE.Create(parent+"/clusters/a", nil))
	files, err := filepath.Glob(filepath.Join(opts.StateDir, "gke", "clusters", "*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	require.NoError(t, os.WriteFile(files[0], []byte("{"), 0o600))
	_, err = sim.New(opts)
	require.ErrorContains(t, err, files[0])
}
