package program

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestServeNeedsAuthenticationAndASchema(t *testing.T) {
	t.Parallel()
	tokens := filepath.Join(t.TempDir(), "tokens.yaml")
	require.NoError(t, os.WriteFile(tokens, fmt.Appendf(nil,
		"- {principal: 'user:ops@example.com', sha256: %x, groups: [platform]}\n- {principal: 'user:guest@example.com', sha256: %x}\n",
		sha256.Sum256([]byte("ops")), sha256.Sum256([]byte("guest"))), 0o600))
	env := []string{"FLEETGATE_DATABASE_URL=" + pgtest.Database(t)}
	serve := []string{"serve", "--token-file", tokens, "--admin", "group:platform"}

	assert.Contains(t, refuses(t, env, "serve"), "--token-file")
	assert.Contains(t, refuses(t, env, append(serve, anyPorts...)...), "fleetgate migrate")
	require.NoError(t, command(t, env, "migrate").Run())

	server := start(t, env, serve...)
	api := gatewaytest.NewClient(t, server.url)
	api.Get("projects").Refused("UNAUTHENTICATED")
	api.With("Authorization", "Bearer guest").Post("projects?projectId=shop", `{}`).Refused("PERMISSION_DENIED")
	api.With("Authorization", "Bearer ops").Post("projects?projectId=shop", `{}`).OK()
	require.NoError(t, server.stop(syscall.SIGTERM))
}

func TestServeStartsWhileItsIssuerIsDown(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewServer(http.NotFoundHandler())
	defer issuer.Close()
	env := []string{"FLEETGATE_DATABASE_URL=" + pgtest.Database(t), "FLEETGATE_EVENT_RETENTION=7d"}
	require.NoError(t, command(t, env, "migrate").Run())

	server := start(t, env, "serve", "--oidc-issuer", issuer.URL, "--oidc-audience=fleetgate", "--workers=0")
	api := gatewaytest.NewClient(t, server.url)
	api.With("Authorization", "Bearer opaque").Get("projects").Refused("UNAUTHENTICATED")
	jwt := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256"}`)) + ".e30.AAAA"
	api.With("Authorization", "Bearer "+jwt).Get("projects").Refused("UNAVAILABLE")
	require.NoError(t, server.stop(syscall.SIGTERM))
}

func TestServeNamesABadFlag(t *testing.T) {
	t.Parallel()
	for flag, says := range map[string]string{
		"--oidc-issuer=ftp://127.0.0.1": "--oidc-issuer: ",
		"--oidc-audience=":              "go together",
		"--tls-cert=tls.crt":            "--tls-key",
		"--cors-origin=*":               "--cors-origin: ",
		"--rate-limit=-1":               "--rate-limit: ",
		"--max-calls=0":                 "--max-calls: ",
		"--max-waits=0":                 "--max-waits: ",
		"--event-retention=0d":          "such as 90d",
		"--operation-retention=999999d": "up to 100 years",
	} {
		assert.Contains(t, refuses(t, nil, "serve", "--oidc-issuer=ftp://localhost", "--oidc-audience=fleetgate", flag), says)
	}
}

func TestABadDatabaseURLIsNotRepeated(t *testing.T) {
	t.Parallel()
	output := refuses(t, nil, "migrate", "--database-url", "postgres://user:hunter2@127.0.0.1:port/db")
	assert.Contains(t, output, "database URL")
	assert.NotContains(t, output, "hunter2")
}
