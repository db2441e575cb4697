// Package gatewaytest runs a whole gateway for a test: real Postgres, the real
// drivers, and the simulator over the wire. Call pgtest.Main from TestMain.
package gatewaytest

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/eventlog"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/server"
	"github.com/fleetgate/fleetgate/internal/service"
	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/webhook"
)

var migrated = pgtest.NewTemplate(func(ctx context.Context, url string) error {
	s, err := store.Open(ctx, url, slog.Default())
	if err != nil {
		return err
	}
	defer s.Close()
	_, err = s.Migrate(ctx)
	return err
})

// Options configure one replica. The zero value has workers, and clocks that suit tests.
type Options struct {
	// NoWorkers serves only the API, until Work is called.
	NoWorkers bool
	// Workers defaults to 16.
	Workers int
	// Timing's zero fields get short values, but for the lease and the deadline.
	Timing engine.Timing
	// Drivers defaults to the program's.
	Drivers           platform.Registry
	ProjectQueueLimit int
	WatchesPerCaller  int
	SummaryTime       time.Duration
	// EventRetention and OperationRetention matter once Maintain is called.
	EventRetention, OperationRetention time.Duration
	// Webhooks defaults to a fixed key, and deliveries to loopback.
	Webhooks *webhook.Config
}

// Gateway is one replica. Its methods call it over REST, as an administrator.
type Gateway struct {
	Client
	// Conn reaches its gRPC listener.
	Conn *grpc.ClientConn
	// Sim, DatabaseURL and CredentialsDir are shared by all replicas.
	Sim            *simtest.Sim
	DatabaseURL    string
	CredentialsDir string

	backend   *service.Backend
	engine    *engine.Engine
	store     *store.Store
	logger    *slog.Logger
	retention eventlog.Retention
	workers   int
	// clock is shared by all replicas.
	clock *rolloutClock
}

// Start runs a gateway with the project demo and a provider for each simulated cloud, as dev has them.
func Start(tb testing.TB, options Options) *Gateway {
	tb.Helper()
	shared := &Gateway{Client: Client{tb: tb}, Sim: simtest.Start(tb), DatabaseURL: migrated.Database(tb), CredentialsDir: tb.TempDir()}
	g := shared.Replica(options)
	g.Post("projects?projectId=demo", `{}`).OK()
	g.Post("providers?providerId=sim-gcp", `{"gcp": {"project": "sim-project", "endpoint": "`+g.Sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
	if g.serves(v1.Kind_EKS) {
		g.Post("providers?providerId=sim-aws", `{"aws": {"accountId": "123456789012", "endpoint": "`+g.Sim.URL+`"},
		"regions": ["eu-west-1", "us-east-1"], "allowedProjects": ["*"]}`).OK()
	}
	require.NoError(tb, os.WriteFile(filepath.Join(g.CredentialsDir, "sim-clouds.yaml"), magnumsim.CloudsYAML(g.Sim.URL), 0o600))
	g.Post("providers?providerId=sim-openstack", `{"openstack": {"cloud": "sim"}, "credentials": {"file": "sim-clouds.yaml"}, "allowedProjects": ["*"]}`).OK()
	if g.serves(v1.Kind_AKS) {
		g.Post("providers?providerId=sim-azure", `{"azure": {"subscriptionId": "`+akssim.Subscription+`", "resourceGroup": "`+akssim.ResourceGroup+
			`", "endpoint": "`+g.Sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
	}
	return g
}

// serves reports whether the gateway has a kind's driver, which Options.Drivers may leave out.
func (g *Gateway) serves(kind v1.Kind) bool {
	_, found := g.engine.Drivers.Find(resource.Cluster, kind)
	return found
}

// Replica runs another gateway on the same database.
func (g *Gateway) Replica(options Options) *Gateway {
	tb := g.tb
	tb.Helper()
	logger := slog.New(slog.NewTextHandler(tb.Output(), nil))
	s, err := store.Open(tb.Context(), g.DatabaseURL, logger)
	require.NoError(tb, err)
	tb.Cleanup(s.Close)
	s.WatchForOutages(tb.Context())
	s.StartHeartbeat(tb.Context(), heartbeatTimeout)

	if options.Drivers == nil {
		options.Drivers = cli.Drivers()
	}
	timing := &options.Timing
	timing.Settle = cmp.Or(timing.Settle, 500*time.Millisecond)
	timing.MinPause = cmp.Or(timing.MinPause, 20*time.Millisecond)
	timing.MaxPause = cmp.Or(timing.MaxPause, 200*time.Millisecond)

	g.clock = cmp.Or(g.clock, &rolloutClock{})
	r := *g
	r.store, r.logger, r.retention = s, logger, eventlog.Retention{Events: options.EventRetention, Operations: options.OperationRetention}
	r.workers = cmp.Or(options.Workers, 16)
	r.backend = service.NewBackend(engine.Config{
		Store: s, Drivers: options.Drivers, Logger: logger, CredentialsDir: g.CredentialsDir,
		ProjectQueueLimit: options.ProjectQueueLimit, Timing: options.Timing,
	})
	r.engine, r.backend.WatchesPerCaller = r.backend.Engine, options.WatchesPerCaller
	r.backend.SummaryTime = options.SummaryTime
	r.backend.Rollouts.Clock = g.clock.read
	r.backend.Webhooks.Configure(*cmp.Or(options.Webhooks, &webhook.Config{Key: webhook.Key("the tests' key"), Addresses: webhook.AddressRule{LoopbackOnly: true}}))
	tb.Cleanup(r.engine.Clients.Close)

	srv := server.New(server.Config{
		Logger: logger, Authenticator: iam.Dev{Tokens: plainTokens{}}, Guard: r.backend.Guard(),
		Ready: s.Ready, DrainGrace: time.Millisecond,
	})
	service.Register(srv, r.backend)
	httpListener, grpcListener := listen(tb), listen(tb)
	background(tb, func(ctx context.Context) error { return srv.Serve(ctx, httpListener, grpcListener) })
	r.Client = NewClient(tb, "http://"+httpListener.Addr().String())
	r.Conn, err = grpc.NewClient(grpcListener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(tb, err)
	tb.Cleanup(func() { r.Conn.Close() })

	if !options.NoWorkers {
		r.Work()
	}
	return &r
}

// Work runs the replica's workers until stop is called or the test ends.
func (g *Gateway) Work() (stop func()) {
	return background(g.tb, func(ctx context.Context) error {
		var tasks sync.WaitGroup
		defer tasks.Wait()
		tasks.Go(func() { g.backend.RunTasks(ctx) })
		g.engine.Executor.Run(ctx, g.workers)
		return nil
	})
}

// Runs returns how many of the replica's workers are busy.
func (g *Gateway) Runs() int { return g.engine.Executor.BusyWorkers() }

// Maintain publishes and prunes until stop is called or the test ends. Without it, lists and watches still publish.
func (g *Gateway) Maintain() (stop func()) {
	return background(g.tb, func(ctx context.Context) error {
		var clients sync.WaitGroup
		defer clients.Wait()
		clients.Go(func() { g.engine.Clients.Maintain(ctx) })
		eventlog.Maintain(ctx, g.store, g.retention)
		return nil
	})
}

func background(tb testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(tb, <-done)
	})
	tb.Cleanup(stop)
	return stop
}

func listen(tb testing.TB) net.Listener {
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	return listener
}
