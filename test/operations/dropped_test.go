package operations_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/gke"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// forgetful is a driver whose platform drops all the work that it accepts.
type forgetful struct{ gke.Driver }

func (d forgetful) Connect(ctx context.Context, account platform.Account) (platform.Client, error) {
	client, err := d.Driver.Connect(ctx, account)
	return forgetfulClient{client}, err
}

type forgetfulClient struct{ platform.Client }

func (forgetfulClient) Poll(context.Context, platform.Ref, string) (platform.Progress, error) {
	return platform.Progress{Done: true, Failure: platform.Errorf(platform.Stale, "the work was dropped")}, nil
}

func TestDroppedWorkIsSentThreeTimes(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	stop := g.Work()
	g.Post("projects/demo/clusters?clusterId=web", `{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}}`).Succeeds()
	stop()

	g.Replica(gatewaytest.Options{Drivers: platform.NewRegistry(forgetful{})})
	ignored := g.Sim.Inject(simkit.Fault{Match: simkit.Writes, Ignore: true, Times: simkit.Always})
	failed := g.Patch("projects/demo/clusters/web", `{"gke": {"resourceLabels": {"team": "web"}}}`).Fails("UPSTREAM_REFUSED")
	assert.Equal(t, "the work was dropped", failed.Text("error.message"))
	assert.Equal(t, 3, ignored.Hits())
}
