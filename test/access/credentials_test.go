package access_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// serviceAccount returns a key file whose token endpoint is a local one that always says the same.
func serviceAccount(t *testing.T, status int, answer string) []byte {
	t.Helper()
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(tokens.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return simkit.Object{
		"type": "service_account", "client_email": "gateway@example.com", "token_uri": tokens.URL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}.JSON()
}

func TestCredentialsStayInTheirFolderAndShowWhenTheyFail(t *testing.T) {
	g := start(t)
	const versions = provider + ":queryVersions?kind=GKE&location=europe-west1"
	inside := func(name string) string { return filepath.Join(g.CredentialsDir, name) }
	use := func(file string) string {
		return string(simkit.Object{"credentials": simkit.Object{"file": file}}.JSON())
	}
	works := func() {
		g.Get(versions).OK()
		require.Empty(t, g.Get(provider).Objects("status.conditions"))
	}
	fails := func(says string) {
		g.Get(versions).Refused("UPSTREAM_UNAVAILABLE")
		answer := g.Get(provider)
		require.Equal(t, []string{"CredentialsFailing"}, answer.Column("status.conditions", "type"))
		require.Contains(t, answer.Column("status.conditions", "message")[0], says)
		require.NotContains(t, string(answer.JSON()), g.CredentialsDir)
	}
	good, outside := serviceAccount(t, http.StatusOK, `{"access_token": "t", "expires_in": 3600}`), filepath.Join(t.TempDir(), "key.json")
	require.NoError(t, os.WriteFile(outside, good, 0o600))
	for _, file := range []string{outside, "../key.json", "a/../../key.json"} {
		require.Equal(t, []string{"provider.credentials.file"}, g.Patch(provider, use(file)).Refused("INVALID_ARGUMENT").Fields())
	}

	require.NoError(t, os.Symlink(outside, inside("out.json")))
	g.Patch(provider, use("out.json")).OK()
	fails("leads out of --credentials-dir")

	// The links that Kubernetes makes for a secret.
	require.NoError(t, os.Mkdir(inside("..v1"), 0o700))
	require.NoError(t, os.Symlink("..v1", inside("..data")))
	require.NoError(t, os.Symlink("..data/key.json", inside("key.json")))
	g.Patch(provider, use("key.json")).OK()
	fails("no such file")
	require.NoError(t, os.WriteFile(inside("..v1/key.json"), good, 0o600))
	works()

	require.NoError(t, os.WriteFile(inside("..v1/key.json"), serviceAccount(t, http.StatusBadRequest, `{"error": "invalid_grant"}`), 0o600))
	fails("invalid_grant")
	require.NoError(t, os.WriteFile(inside("..v1/key.json"), good, 0o600))
	works()
}
