package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	fleetgatev1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

const portal, elsewhere = "https://portal.example.com", "https://other.example.com"

// writeCertificate makes a pair for loopback, and returns a client's configuration that trusts only it.
func writeCertificate(t *testing.T, certFile, keyFile string) *tls.Config {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	require.NoError(t, os.WriteFile(certFile, certPEM, 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return &tls.Config{RootCAs: roots}
}

func (h *harness) requireTLS(t *testing.T, trust *tls.Config) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+h.httpAddress+watchRoute, nil)
	require.NoError(t, err)
	response, err := (&http.Transport{TLSClientConfig: trust.Clone(), ForceAttemptHTTP2: true, DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, "HTTP/2.0 200 OK", response.Proto+" "+response.Status)

	conn, err := grpc.NewClient(h.conn.Target(), grpc.WithTransportCredentials(credentials.NewTLS(trust)))
	require.NoError(t, err)
	defer conn.Close()
	_, err = grpc_health_v1.NewHealthClient(conn).Check(t.Context(), nil)
	require.NoError(t, err)
}

func TestTLSFollowsItsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	logger := slog.New(slog.DiscardHandler)
	_, err := LoadTLS(certFile, keyFile, logger)
	require.ErrorIs(t, err, os.ErrNotExist)

	first := writeCertificate(t, certFile, keyFile)
	config, err := LoadTLS(certFile, keyFile, logger)
	require.NoError(t, err)
	h := start(t, Config{TLS: config}, nil)
	h.requireTLS(t, first)
	assert.Equal(t, codes.Unavailable, status.Code(h.sendWire(t, nil)), "plain text")

	writeCertificate(t, certFile, filepath.Join(dir, "not-yet.key"))
	h.requireTLS(t, first)
	h.requireTLS(t, writeCertificate(t, certFile, keyFile))
}

func TestCORS(t *testing.T) {
	t.Parallel()
	const allowOrigin = "Access-Control-Allow-Origin"
	h := start(t, Config{CORSOrigins: []string{portal}, Authenticator: tokens{}}, nil)
	preflight := func(origin string) string {
		return h.do(t, "OPTIONS "+cluster, "", "Origin", origin, "Access-Control-Request-Method", "PATCH",
			"Access-Control-Request-Headers", "authorization,content-type,idempotency-key,if-match,last-event-id,x-goog-request-reason").header.Get(allowOrigin)
	}
	assert.Equal(t, portal, preflight(portal))
	assert.Empty(t, preflight(elsewhere))

	refused := h.do(t, "GET "+clusters, "", "Origin", portal)
	assert.Equal(t, portal, refused.header.Get(allowOrigin))
	assert.Contains(t, refused.header.Get("Access-Control-Expose-Headers"), "Retry-After")
	assert.Empty(t, start(t, Config{}, nil).do(t, "GET "+clusters, "", "Origin", portal).header.Get(allowOrigin))
}

func TestParseOrigin(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"HTTPS://Portal.example.com:443/": portal, "http://localhost:8080": "http://localhost:8080",
		"*": "", "null": "", "https://*.example.com": "", portal + "/app": "", "portal.example.com": "",
	} {
		got, err := ParseOrigin(text)
		assert.Equal(t, want, got)
		assert.Equal(t, want == "", err != nil, text)
	}
}

func TestLocalOnly(t *testing.T) {
	t.Parallel()
	h := start(t, Config{LocalOnly: true, CORSOrigins: []string{portal}}, nil)
	h.do(t, "GET "+clusters, "", "Host", "localhost.example.com").refusal(t, 403, "PERMISSION_DENIED")
	for _, foreign := range [][]string{{"Origin", elsewhere}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"}} {
		h.do(t, "POST "+clusters, "", foreign...).refusal(t, 403, "PERMISSION_DENIED")
	}
	assert.Nil(t, h.take())
	for _, own := range [][]string{nil, {"Host", "localhost"}, {"Host", "[::1]:8080"}, {"Origin", portal}, {"Origin", "http://" + h.httpAddress}} {
		assert.Equal(t, http.StatusOK, h.do(t, "POST "+clusters, "", own...).code, own)
	}
}

func TestRateLimitIsPerCallerAndBounded(t *testing.T) {
	t.Parallel()
	limiter, now := newRateLimiter(2), time.Now()
	allowed := func(principal string, after time.Duration) bool {
		return limiter.take(principal, now.Add(after)) == nil
	}
	assert.Equal(t, []bool{true, true, false, true}, []bool{allowed("a", 0), allowed("a", 0), allowed("a", 0), allowed("b", 0)})
	assert.Equal(t, []bool{true, false}, []bool{allowed("a", time.Second/2), allowed("a", time.Second/2)})
	for i := range maxCountedCallers {
		allowed(strconv.Itoa(i), 0)
	}
	assert.Equal(t, maxCountedCallers, limiter.buckets.Len())
}

func TestRateLimitOnBothTransports(t *testing.T) {
	t.Parallel()
	h := start(t, Config{RateLimit: 1}, nil)
	var got answer
	require.Eventually(t, func() bool { got = h.do(t, "GET "+clusters, ""); return got.code != http.StatusOK }, time.Minute, time.Millisecond)
	assert.Equal(t, "RATE_LIMITED", got.refusal(t, 429, "RESOURCE_EXHAUSTED").reason)
	assert.Equal(t, "1", got.header.Get("Retry-After"))
	assert.Contains(t, got.body, "google.rpc.RetryInfo")
	assert.Eventually(t, func() bool { return grpcRefusal(h.sendWire(t, nil)).reason == "RATE_LIMITED" }, time.Minute, time.Millisecond)
}

func TestAGRPCRequestThatNeverArrives(t *testing.T) {
	t.Parallel()
	h := start(t, Config{ReadTimeout: time.Second}, nil)
	var streams []grpc.ClientStream
	for _, method := range []string{
		fleetgatev1.ClusterService_GetCluster_FullMethodName, fleetgatev1.EventService_WatchEvents_FullMethodName,
		grpc_health_v1.Health_Check_FullMethodName, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
	} {
		stream, err := h.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, method)
		require.NoError(t, err)
		streams = append(streams, stream)
	}
	for i, stream := range streams {
		assert.Equal(t, codes.DeadlineExceeded, status.Code(stream.RecvMsg(&emptypb.Empty{})), i)
	}
}
