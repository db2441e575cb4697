// Package server serves the API over gRPC and REST. Every call, whichever way
// it came, passes through the same interceptors on its way to a handler.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/server/console"
	"github.com/fleetgate/fleetgate/internal/server/reference"
	"github.com/fleetgate/fleetgate/internal/server/rest"
)

// restPackage is the proto package whose services get REST routes. Google's
// own services are served over gRPC only: their routes are not ours.
const restPackage = "fleetgate.v1"

const (
	defaultReadTimeout  = 30 * time.Second
	defaultWriteTimeout = time.Minute
	defaultDrainGrace   = 2 * time.Second
	headerTimeout       = 10 * time.Second
	idleTimeout         = 2 * time.Minute
	// A connection that is silent for pingAfter is pinged, and closed if no answer comes in pingTimeout.
	pingAfter               = time.Minute
	pingTimeout             = 20 * time.Second
	maxStreamsPerConnection = 1000
	maxHeaderBytes          = 64 << 10
)

// Config configures a Server. Only Authenticator and Guard are required.
type Config struct {
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Authenticator identifies the caller of every RPC but health and reflection.
	Authenticator iam.Authenticator
	// Guard decides what they may do.
	Guard Guard
	// Admins are the members who may do everything, whatever the policies say.
	Admins []iam.Member
	// RateLimit is how many requests each caller may make in a second. Zero means any number.
	RateLimit int
	// MaxCalls bounds the calls in progress, and MaxWaits the waits and watches,
	// which do not count as calls. They default to DefaultMaxCalls and DefaultMaxWaits.
	// One caller may hold a quarter of each.
	MaxCalls, MaxWaits int
	// QueueTimeout is how long a large request, a list or a call past its caller's share
	// waits for its turn, before it is refused. The default is 10 seconds.
	QueueTimeout time.Duration
	// TLS secures both listeners. Nil means plain text.
	TLS *tls.Config
	// CORSOrigins are the origins whose pages may call the API, as ParseOrigin returns them.
	CORSOrigins []string
	// SignIn is how people sign in to the console.
	SignIn console.SignIn
	// LocalOnly refuses an HTTP request for a host other than loopback, and a
	// browser's write from an origin that is not named. Set it if callers need no token.
	LocalOnly bool
	// Ready reports whether calls can succeed, for /readyz and gRPC health. Its
	// error is logged, not shown. Nil means always ready.
	Ready func(context.Context) error
	// ReadTimeout is how long a client has to send a whole request. It
	// does not limit the handler. The default is 30 seconds.
	ReadTimeout time.Duration
	// WriteTimeout is how long a client has to read an HTTP answer, or one
	// message of any stream. The default is a minute.
	WriteTimeout time.Duration
	// DrainGrace is how long calls may go on once Serve's context has ended,
	// before they are cancelled. Streams get none. The default is 2 seconds.
	DrainGrace time.Duration
}

// Server is the API's gRPC and HTTP front. Register services, then Serve once.
type Server struct {
	config Config
	grpc   *grpc.Server
	http   *http.Server
	routes *rest.Router
	rates  *rateLimiter
	limits limits

	// calls ends when a drain has waited long enough for the calls under way.
	calls    context.Context
	endCalls context.CancelFunc
	// streams ends when a drain begins.
	streams    context.Context
	endStreams context.CancelFunc
}

// New returns a server without services. It panics if config has no Authenticator or no Guard.
func New(config Config) *Server {
	if config.Authenticator == nil || config.Guard == nil {
		panic("server: Config.Authenticator and Config.Guard are required")
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.ReadTimeout = cmp.Or(config.ReadTimeout, defaultReadTimeout)
	config.WriteTimeout = cmp.Or(config.WriteTimeout, defaultWriteTimeout)
	config.QueueTimeout = cmp.Or(config.QueueTimeout, defaultQueueTimeout)
	config.DrainGrace = cmp.Or(config.DrainGrace, defaultDrainGrace)

	s := &Server{config: config, grpc: newGRPCServer(config), rates: newRateLimiter(config.RateLimit), limits: newLimits(config)}
	s.routes = rest.NewRouter(config.Logger, config.WriteTimeout)
	s.calls, s.endCalls = context.WithCancel(context.Background())
	s.streams, s.endStreams = context.WithCancel(context.Background())

	probes := &probes{ready: config.Ready, logger: config.Logger, services: s.grpc}
	grpc_health_v1.RegisterHealthServer(s.grpc, probes)
	reflection.Register(s.grpc)

	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", probes.serveHealthz)
	mux.HandleFunc("/readyz", probes.serveReadyz)
	reference.Mount(mux, config.WriteTimeout)
	console.Mount(mux, config.SignIn, config.WriteTimeout)
	mux.Handle("/", s.routes)
	s.http = &http.Server{
		Handler:           s.requireLocal(s.allowOrigins(mux)),
		TLSConfig:         config.TLS.Clone(),
		ReadHeaderTimeout: min(headerTimeout, config.ReadTimeout),
		ReadTimeout:       config.ReadTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreamsPerConnection,
			SendPingTimeout:      pingAfter,
			PingTimeout:          pingTimeout,
			WriteByteTimeout:     config.WriteTimeout,
			// A call that waits for its turn leaves its body unread. With room for every stream's
			// window, such calls cannot stall the others on the connection, which they may be waiting for.
			MaxReceiveBufferPerStream:     streamWindow,
			MaxReceiveBufferPerConnection: maxStreamsPerConnection * streamWindow,
		},
		ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelWarn),
	}
	return s
}

// RegisterService implements grpc.ServiceRegistrar. Like gRPC's own, it panics
// on a programmer's mistake, such as a route that cannot be served.
func (s *Server) RegisterService(desc *grpc.ServiceDesc, impl any) {
	if err := s.register(desc, impl); err != nil {
		panic(fmt.Sprintf("server: registering %s: %v", desc.ServiceName, err))
	}
}

func (s *Server) register(desc *grpc.ServiceDesc, impl any) error {
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(desc.ServiceName))
	if err != nil {
		return err
	}
	service, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		return fmt.Errorf("%s is not a service", found.FullName())
	}

	intercepted := *desc
	intercepted.Methods, intercepted.Streams = slices.Clone(desc.Methods), slices.Clone(desc.Streams)
	hasRoutes := service.ParentFile().Package() == restPackage
	for i, each := range desc.Methods {
		method := service.Methods().ByName(protoreflect.Name(each.MethodName))
		handler := s.intercept(declared(method), each.Handler, impl)
		intercepted.Methods[i].Handler = s.overGRPC(handler)
		if hasRoutes {
			err = errors.Join(err, s.routes.Add(method, handler))
		}
	}
	for i, each := range desc.Streams {
		method := service.Methods().ByName(protoreflect.Name(each.StreamName))
		handler, unsupported := s.interceptStream(method, each.Handler, impl)
		if unsupported != nil {
			return unsupported
		}
		intercepted.Streams[i].Handler = s.streamOverGRPC(handler)
		if hasRoutes {
			err = errors.Join(err, s.routes.AddStream(method, handler))
		}
	}
	s.grpc.RegisterService(&intercepted, impl)
	return err
}
