// Package client is fleetgate's Go client: the generated stubs, with waiting,
// paging, read-modify-write and watching on top.
//
// Each write gets a request id if it has none, so a call that meets an outage or
// a rate limit is safely tried again. Errors are gRPC statuses; see Reason.
package client

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// maxAnswerBytes leaves room for a full page of whole resources.
const maxAnswerBytes = 256 << 20

// Client is a connection to one server, with a stub for each service. Make one with New.
// It is safe for concurrent use.
type Client struct {
	Providers        v1.ProviderServiceClient
	Projects         v1.ProjectServiceClient
	Clusters         v1.ClusterServiceClient
	NodePools        v1.NodePoolServiceClient
	ClusterTemplates v1.ClusterTemplateServiceClient
	Guardrails       v1.GuardrailServiceClient
	Blueprints       v1.BlueprintServiceClient
	Rollouts         v1.RolloutServiceClient
	Webhooks         v1.WebhookServiceClient
	Operations       v1.OperationServiceClient
	Policies         v1.PolicyServiceClient
	Events           v1.EventServiceClient
	Callers          v1.CallerServiceClient

	conn *grpc.ClientConn
}

// Option configures a Client.
type Option func(*options)

type options struct {
	token     func(context.Context) (string, error)
	transport credentials.TransportCredentials
	attempts  int
	dial      []grpc.DialOption
}

// WithToken sends a fixed bearer token.
func WithToken(token string) Option {
	return WithTokenSource(func(context.Context) (string, error) { return token, nil })
}

// WithTokenSource asks for a bearer token before each call, with the call's
// context, so a portal can pass each user's own. An empty token is not sent.
func WithTokenSource(token func(context.Context) (string, error)) Option {
	return func(o *options) { o.token = token }
}

// WithTLS uses TLS with the given settings, which may be nil.
func WithTLS(config *tls.Config) Option {
	return func(o *options) { o.transport = credentials.NewTLS(config) }
}

// WithPlaintext uses no TLS, so the token travels in the clear.
func WithPlaintext() Option { return func(o *options) { o.transport = insecure.NewCredentials() } }

// WithAttempts sets how often a call that is safe to repeat is tried. The default is 5,
// and 1 turns retries off. Wait and Watch go on regardless.
func WithAttempts(attempts int) Option { return func(o *options) { o.attempts = attempts } }

// WithDialOptions passes options on to gRPC.
func WithDialOptions(dial ...grpc.DialOption) Option {
	return func(o *options) { o.dial = append(o.dial, dial...) }
}

// New returns a client of the server whose gRPC listener is at address, such as
// 127.0.0.1:9090. It connects at the first call: in plaintext to a loopback
// address, and with TLS to any other, unless an option says otherwise.
func New(address string, opts ...Option) (*Client, error) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, fmt.Errorf("%q is a URL; give the gRPC listener as host:port, such as 127.0.0.1:9090", address)
	}
	o := options{transport: credentials.NewTLS(nil), attempts: 5}
	if host, _, err := net.SplitHostPort(address); err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		o.transport = insecure.NewCredentials()
	}
	for _, opt := range opts {
		opt(&o)
	}
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = maxPause
	dial := []grpc.DialOption{
		grpc.WithTransportCredentials(o.transport),
		grpc.WithChainUnaryInterceptor(retryInterceptor(o.attempts)),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes)),
		// Without pings, a wait or a watch hangs for good on a connection that died in silence.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: time.Minute}),
		// By default gRPC would stay away for up to two minutes after a long outage.
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second}),
	}
	if o.token != nil {
		dial = append(dial, grpc.WithPerRPCCredentials(bearer(o.token)))
	}
	conn, err := grpc.NewClient(address, append(dial, o.dial...)...)
	if err != nil {
		return nil, err
	}
	return &Client{
		Providers:        v1.NewProviderServiceClient(conn),
		Projects:         v1.NewProjectServiceClient(conn),
		Clusters:         v1.NewClusterServiceClient(conn),
		NodePools:        v1.NewNodePoolServiceClient(conn),
		ClusterTemplates: v1.NewClusterTemplateServiceClient(conn),
		Guardrails:       v1.NewGuardrailServiceClient(conn),
		Blueprints:       v1.NewBlueprintServiceClient(conn),
		Rollouts:         v1.NewRolloutServiceClient(conn),
		Webhooks:         v1.NewWebhookServiceClient(conn),
		Operations:       v1.NewOperationServiceClient(conn),
		Policies:         v1.NewPolicyServiceClient(conn),
		Events:           v1.NewEventServiceClient(conn),
		Callers:          v1.NewCallerServiceClient(conn),
		conn:             conn,
	}, nil
}

// Conn returns the connection, with the token and the retries, for calls by name.
func (c *Client) Conn() grpc.ClientConnInterface { return c.conn }

// Close closes the connection.
func (c *Client) Close() error { return c.conn.Close() }

type bearer func(context.Context) (string, error)

func (b bearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	token, err := b(ctx)
	if token == "" || err != nil {
		return nil, err
	}
	return map[string]string{"authorization": "Bearer " + token}, nil
}

// RequireTransportSecurity is false because New already uses TLS beyond loopback, unless the caller asks for plaintext.
func (bearer) RequireTransportSecurity() bool { return false }
