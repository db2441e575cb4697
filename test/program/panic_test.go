package program

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/gke"
	"github.com/fleetgate/fleetgate/internal/platform/magnum"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// bug panics once, in the method that it is armed with.
type bug struct{ armed atomic.Value }

func (b *bug) strike(method string) {
	if b.armed.CompareAndSwap(method, "") {
		panic("a bug in " + method)
	}
}

type buggyDriver struct {
	platform.Driver
	*bug
}

func (d buggyDriver) Plan(change *platform.Change) ([]platform.Step, error) {
	d.strike("Plan")
	return d.Driver.Plan(change)
}

func (d buggyDriver) Connect(ctx context.Context, account platform.Account) (platform.Client, error) {
	d.strike("Connect")
	client, err := d.Driver.Connect(ctx, account)
	return buggyClient{client, d.bug}, err
}

type buggyClient struct {
	platform.Client
	*bug
}

func (c buggyClient) Observe(ctx context.Context, ref platform.Ref) (*platform.Observation, error) {
	c.strike("Observe")
	return c.Client.Observe(ctx, ref)
}

func (c buggyClient) Start(ctx context.Context, change *platform.Change, step platform.Step) (platform.Receipt, error) {
	c.strike("Start")
	return c.Client.Start(ctx, change, step)
}

func TestAPanicInADriverCostsOneRequestOrOperation(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"Plan", "Connect", "Observe", "Start"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			var b bug
			g := gatewaytest.Start(t, gatewaytest.Options{Workers: 1, Drivers: platform.NewRegistry(buggyDriver{gke.Driver{}, &b}, magnum.Driver{})})
			b.armed.Store(method)
			if struck := g.Post("projects/demo/clusters?clusterId=first", testfiles.Example(t, "gke")); method == "Plan" {
				struck.Refused("INTERNAL")
			} else {
				struck.Fails("INTERNAL")
			}
			require.Empty(t, b.armed.Load())
			g.Post("projects/demo/clusters?clusterId=second", testfiles.Example(t, "gke")).Succeeds()
		})
	}
}
