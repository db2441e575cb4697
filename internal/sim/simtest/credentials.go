package simtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

var signingKey = sync.OnceValues(func() ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	return x509.MarshalPKCS8PrivateKey(key)
})

// ServiceAccountJSON returns a service-account file that gets its tokens from the simulator.
func (s *Sim) ServiceAccountJSON(tb testing.TB, email string) []byte {
	tb.Helper()
	key, err := signingKey()
	require.NoError(tb, err)
	return simkit.Object{
		"type":           "service_account",
		"client_email":   email,
		"private_key_id": "simulated",
		"private_key":    string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"token_uri":      s.URL + googlesim.TokenPath,
	}.JSON()
}

// ExternalAccountJSON returns an external-account file that trades subjectToken at the simulator.
func (s *Sim) ExternalAccountJSON(tb testing.TB, subjectToken string) []byte {
	tb.Helper()
	source := filepath.Join(tb.TempDir(), "subject-token")
	require.NoError(tb, os.WriteFile(source, []byte(subjectToken), 0o600))
	return simkit.Object{
		"type":               "external_account",
		"audience":           "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/sim/providers/sim",
		"subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"token_url":          s.URL + googlesim.ExchangePath,
		"credential_source":  simkit.Object{"file": source},
	}.JSON()
}
