package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// simCloudsFile holds the credentials of the provider sim-openstack.
const simCloudsFile = "sim-clouds.yaml"

type devFlags struct {
	gatewayFlags
	dataDir    string
	simAddress string
	simDelay   time.Duration
	demo       bool
}

func devCommand() *cobra.Command {
	var flags devFlags
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run everything on this machine, against the simulator",
		Long: "Run a local PostgreSQL, the simulator, the API and the workers, on loopback only.\n" +
			"A caller without a token is an administrator. Records and simulated clusters survive a restart.\n" +
			"Each start writes " + simCloudsFile + " into --credentials-dir, for the provider sim-openstack.",
		Example: "  fleetgate dev\n  fleetgate dev --demo\n  fleetgate dev --sim-delay 0 --data-dir /tmp/fleetgate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var logging slog.HandlerOptions
			if flags.demo {
				logging.Level = slog.LevelWarn // A line for each operation would bury what the demo says.
			}
			return flags.run(cmd.Context(), cmd.OutOrStdout(), telemetry.NewLogger(slog.NewTextHandler(cmd.ErrOrStderr(), &logging)))
		},
	}
	flags.add(cmd.Flags())
	cmd.Flags().Lookup("credentials-dir").Usage += " (default: credentials, inside --data-dir)"
	cmd.Flags().Lookup("webhook-key-file").Usage += " (default: a key of dev's own, inside --data-dir)"
	cmd.Flags().Lookup("webhook-allow").Hidden = true // dev posts only to loopback.
	cmd.Flags().StringVar(&flags.dataDir, "data-dir", ".fleetgate", "`folder` for the database and the simulator's state")
	cmd.Flags().StringVar(&flags.simAddress, "sim-listen", defaultSimAddress, "`address` for the simulator")
	cmd.Flags().DurationVar(&flags.simDelay, "sim-delay", defaultSimDelay, simDelayHelp)
	cmd.Flags().BoolVar(&flags.demo, "demo", false, "start with a made-up fleet, in a temporary folder in place of --data-dir, --database-url and --credentials-dir")
	return cmd
}

func (f *devFlags) run(ctx context.Context, out io.Writer, logger *slog.Logger) (err error) {
	if f.demo {
		if err := f.useDemoFolder(); err != nil {
			return err
		}
		defer os.RemoveAll(f.dataDir)
	}
	if err := f.makeFolders(); err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	if err := f.webhooks.useOwnKey(filepath.Join(f.dataDir, "webhook.key")); err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	url := f.databaseURL
	if url == "" {
		postgres, startErr := localpg.Start(ctx, localpg.Options{Dir: filepath.Join(f.dataDir, "postgres")})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, postgres.Stop()) }()
		url = postgres.URL()
	}

	g, err := f.prepare(ctx, logger, true)
	if err != nil {
		return err
	}
	defer g.close()
	if f.demo {
		g.configureForDemo()
	}
	simListener, err := listen(ctx, "sim-listen", f.simAddress, true)
	if err != nil {
		return err
	}
	defer simListener.Close()
	simulator, err := sim.New(sim.Options{Delay: f.simDelay, StateDir: filepath.Join(f.dataDir, "sim")})
	if err != nil {
		return err
	}
	defer simulator.Close()

	if err := g.connect(ctx, url); err != nil {
		return err
	}
	if f.databaseURL != "" && servesOthers(ctx, g.store) {
		return errors.New("--database-url: this database has providers and no sim-gcp, so it is not dev's; " +
			"use `fleetgate serve` on it, or unset the flag and FLEETGATE_DATABASE_URL")
	}
	if _, err := g.store.Migrate(ctx); err != nil {
		return err
	}
	simURL := "http://" + simListener.Addr().String()
	clouds := f.writeClouds(simURL)
	if err := seed(ctx, g, simURL); err != nil {
		return err
	}
	scheme := "http://"
	if g.config.TLS != nil {
		scheme = "https://"
	}

	// The simulator stops last, so that calls to it can drain.
	simCtx, stopSim := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return simulator.Serve(simCtx, simListener) })
	group.Go(func() error {
		defer stopSim()
		return g.run(ctx)
	})
	if f.demo {
		group.Go(func() error { return f.fillDemo(ctx, out, g, simulator, simURL) })
	} else {
		fmt.Fprintf(out, devBanner, scheme+g.http.Addr().String(), g.grpc.Addr(), simURL, f.dataDir, clouds)
	}
	return group.Wait()
}

func (f *devFlags) makeFolders() error {
	if f.credentialsDir != "" {
		return os.MkdirAll(f.dataDir, 0o700)
	}
	f.credentialsDir = filepath.Join(f.dataDir, "credentials")
	return os.MkdirAll(f.credentialsDir, 0o700)
}

// writeClouds points sim-openstack at wherever the simulator listens this time, and says what it did.
// A failure does not stop dev, since the user's own folder may rightly be read-only.
func (f *devFlags) writeClouds(simURL string) string {
	path := filepath.Join(f.credentialsDir, simCloudsFile)
	if err := os.WriteFile(path, magnumsim.CloudsYAML(simURL), 0o600); err != nil {
		return fmt.Sprintf("sim-openstack will not work: %v", err)
	}
	return fmt.Sprintf("wrote %s, for sim-openstack", path)
}

const devBanner = `fleetgate is ready. Ctrl-C stops it.

  REST       %[1]s
  gRPC       %[2]s
  Simulator  %[3]s
  Data       %[4]s
  OpenStack  %[5]s

Try: curl %[1]s/v1/projects/demo/clusters
`
