package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/demo"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/sim"
)

// demoPatience bounds how long a broken demo hangs.
const demoPatience = 5 * time.Minute

// useDemoFolder points all that dev stores at a new temporary folder, so that the demo starts afresh
// and cannot touch the user's own data.
func (f *devFlags) useDemoFolder() (err error) {
	switch {
	case f.access.tlsCert != "":
		return errors.New("--demo does not go with --tls-cert")
	case f.workers == 0:
		return errors.New("--demo needs workers, so --workers must be 1 or more")
	}
	f.databaseURL, f.credentialsDir = "", ""
	f.dataDir, err = os.MkdirTemp("", "fleetgate-demo-")
	return err
}

// configureForDemo lets the demo's people in, and shows drift without the usual half minute's wait.
// A settling time below the lease is safe only because the simulator answers at once, and its reads do not lag.
func (g *gateway) configureForDemo() {
	g.config.Authenticator = demo.Tokens{Others: g.config.Authenticator}
	g.timing = engine.Timing{Settle: 3 * time.Second, MinPause: 200 * time.Millisecond, MaxPause: 2 * time.Second}
}

// fillDemo makes the demo's fleet, with the simulator at full speed meanwhile. Being stopped is no error.
func (f *devFlags) fillDemo(ctx context.Context, out io.Writer, g *gateway, simulator *sim.Simulator, simURL string) error {
	api, err := client.New(g.grpc.Addr().String(), client.WithPlaintext())
	if err != nil {
		return err
	}
	defer api.Close()
	simulator.SetDelay(0)
	defer simulator.SetDelay(f.simDelay)

	fillCtx, cancel := context.WithTimeout(ctx, demoPatience)
	defer cancel()
	if err := demo.Fill(fillCtx, api, simURL, out); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, demoBanner, "http://"+g.http.Addr().String(), g.grpc.Addr(), simURL)
	return nil
}

const demoBanner = `
fleetgate is ready. Ctrl-C stops it, and forgets this fleet.

  REST       %[1]s
  gRPC       %[2]s
  Simulator  %[3]s
  Console    %[1]s/console/

You are an administrator. To see less, use the token demo-viewer, demo-developer or demo-operator.
A rollout waits for your approval: %[1]s/console/rollouts/upgrade-1-34
`
