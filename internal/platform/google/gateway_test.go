package google_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
)

func TestGatewayURL(t *testing.T) {
	t.Parallel()
	const global, regional = "projects/12/locations/global/memberships/web", "projects/12/locations/us-west1/memberships/web"
	for membership, want := range map[string]string{
		global:                              "https://connectgateway.googleapis.com/v1/" + global,
		"//gkehub.googleapis.com/" + global: "https://connectgateway.googleapis.com/v1/" + global,
		regional:                            "https://us-west1-connectgateway.googleapis.com/v1/" + regional,
	} {
		got, err := google.GatewayURL(membership)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, bad := range []string{"", "web", global + "/more", "projects/12/locations/example.com#/memberships/web"} {
		_, err := google.GatewayURL(bad)
		assert.True(t, platform.Is(err, platform.Refused), bad)
	}
}
