package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/engine/admission/checks"
	"github.com/fleetgate/fleetgate/internal/eventlog"
	"github.com/fleetgate/fleetgate/internal/server"
	"github.com/fleetgate/fleetgate/internal/service"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
	"github.com/fleetgate/fleetgate/internal/webhook"
)

const (
	maxWorkers = 10_000
	// ballast is never touched, so it takes no memory itself. It lets that much more garbage
	// gather between collections, which a heap as small as ours would else need many times a second.
	ballast = 24 << 20
)

// gatewayFlags are the flags that serve and dev share.
type gatewayFlags struct {
	databaseURL                        string
	httpAddress, grpcAddress           string
	metricsAddress                     string
	workers                            int
	syncInterval                       time.Duration
	credentialsDir                     string
	projectQueueLimit                  int
	eventRetention, operationRetention retention
	access                             accessFlags
	webhooks                           webhookFlags
}

func (f *gatewayFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.databaseURL, "database-url", "", databaseURLHelp)
	flags.StringVar(&f.httpAddress, "http-listen", "127.0.0.1:8080", "`address` for REST")
	flags.StringVar(&f.grpcAddress, "grpc-listen", "127.0.0.1:9090", "`address` for gRPC")
	flags.StringVar(&f.metricsAddress, "metrics-listen", "", "`address` for /metrics and /debug/pprof/, which ask for no token; off if empty")
	flags.IntVar(&f.workers, "workers", 64, "operations to work on at a time; 0 serves only the API")
	flags.DurationVar(&f.syncInterval, "sync-interval", 5*time.Minute, "how often each provider is read for changes that others made; 0 turns it off")
	flags.StringVar(&f.credentialsDir, "credentials-dir", "", "`folder` that holds the files that providers name")
	flags.IntVar(&f.projectQueueLimit, "project-queue-limit", checks.DefaultProjectQueueLimit, "unfinished operations that one project may have, roughly")
	f.eventRetention, f.operationRetention = retention(eventlog.DefaultEventRetention), retention(eventlog.DefaultOperationRetention)
	flags.Var(&f.eventRetention, "event-retention", "how long events are kept, such as 90d or 36h")
	flags.Var(&f.operationRetention, "operation-retention", "how long finished operations and request ids are kept")
	f.access.add(flags)
	f.webhooks.add(flags)
}

func (f *gatewayFlags) check() error {
	if f.workers < 0 || f.workers > maxWorkers {
		return fmt.Errorf("--workers: %d must be from 0 to %d", f.workers, maxWorkers)
	}
	if f.syncInterval != 0 && f.syncInterval < 100*time.Millisecond {
		return fmt.Errorf("--sync-interval: %s must be at least 100ms, or 0", f.syncInterval)
	}
	if f.projectQueueLimit < 1 {
		return fmt.Errorf("--project-queue-limit: %d must be 1 or more", f.projectQueueLimit)
	}
	if f.credentialsDir != "" {
		if info, err := os.Stat(f.credentialsDir); err != nil || !info.IsDir() {
			return fmt.Errorf("--credentials-dir: %q is not a folder", f.credentialsDir)
		}
	}
	return f.access.check()
}

// gateway is the server and its workers.
type gateway struct {
	flags      *gatewayFlags
	logger     *slog.Logger
	config     server.Config
	webhooks   webhook.Config
	timing     engine.Timing
	http, grpc net.Listener
	// metrics is nil unless it was asked for.
	metrics net.Listener

	stopTracing func(context.Context) error
	store       *store.Store
	backend     *service.Backend
}

// prepare does all that can fail before the database is needed.
func (f *gatewayFlags) prepare(ctx context.Context, logger *slog.Logger, dev bool) (_ *gateway, err error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	g := &gateway{flags: f, logger: logger}
	if g.config, err = f.access.serverConfig(logger, dev); err != nil {
		return nil, err
	}
	if g.webhooks, err = f.webhooks.config(dev); err != nil {
		return nil, err
	}
	if g.http, err = listen(ctx, "http-listen", f.httpAddress, dev); err != nil {
		return nil, err
	}
	g.grpc, err = listen(ctx, "grpc-listen", f.grpcAddress, dev)
	if err == nil && f.metricsAddress != "" {
		g.metrics, err = listen(ctx, "metrics-listen", f.metricsAddress, dev)
	}
	if err == nil {
		g.stopTracing, err = telemetry.StartTracing(ctx, programVersion(), logger)
	}
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *gateway) connect(ctx context.Context, url string) (err error) {
	if g.store, err = openStore(ctx, url, g.logger); err != nil {
		return err
	}
	g.store.WatchForOutages(ctx)
	g.backend = service.NewBackend(engine.Config{
		Store: g.store, Drivers: Drivers(), Logger: g.logger, Timing: g.timing,
		CredentialsDir: g.flags.credentialsDir, ProjectQueueLimit: g.flags.projectQueueLimit,
	})
	return nil
}

// run serves until ctx ends, and then drains.
func (g *gateway) run(ctx context.Context) error {
	defer runtime.KeepAlive(make([]byte, ballast))
	g.config.Ready = g.store.Ready
	g.config.Guard = g.backend.Guard()
	g.backend.Rollouts.Admins = g.config.Admins
	g.backend.Webhooks.Configure(g.webhooks)
	srv := server.New(g.config)
	service.Register(srv, g.backend)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return srv.Serve(ctx, g.http, g.grpc) })
	group.Go(func() error {
		eventlog.Maintain(ctx, g.store, eventlog.Retention{Events: time.Duration(g.flags.eventRetention), Operations: time.Duration(g.flags.operationRetention)})
		return nil
	})
	group.Go(func() error {
		g.backend.Engine.Clients.Maintain(ctx)
		return nil
	})
	if g.metrics != nil {
		group.Go(func() error { return g.serveMetrics(ctx) })
	}
	if g.flags.workers > 0 {
		g.store.StartHeartbeat(ctx, store.HeartbeatTimeout)
		group.Go(func() error {
			g.backend.Engine.Executor.Run(ctx, g.flags.workers)
			return nil
		})
		group.Go(func() error {
			g.backend.RunTasks(ctx)
			return nil
		})
	}
	if g.flags.workers > 0 && g.flags.syncInterval > 0 {
		group.Go(func() error {
			g.backend.Engine.Syncer.Task(g.flags.syncInterval).Serve(ctx, g.store, g.logger)
			return nil
		})
	}
	return group.Wait()
}

func (g *gateway) close() {
	for _, listener := range []net.Listener{g.http, g.grpc, g.metrics} {
		if listener != nil {
			listener.Close()
		}
	}
	if g.stopTracing != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = g.stopTracing(ctx) // It has logged what it could not export.
	}
	if g.store != nil {
		g.backend.Engine.Clients.Close()
		g.store.Close()
	}
}
