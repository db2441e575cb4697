package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/iam"
)

func TestTheIssuerOfTheFlagsComesFirstAndKeepsItsClaims(t *testing.T) {
	file := filepath.Join(t.TempDir(), "oidc.yaml")
	require.NoError(t, os.WriteFile(file, []byte("issuers: [{issuer: 'https://a.example.com', audience: a, prefix: ci}]"), 0o600))
	t.Setenv("FLEETGATE_OIDC_CONFIG", file)
	t.Setenv("FLEETGATE_OIDC_SUBJECT_CLAIM", "upn")
	var oidc oidcFlags
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	oidc.add(flags)
	require.NoError(t, flagsFromEnvironment(flags))
	require.ErrorContains(t, oidc.check(), "apply only to --oidc-issuer")

	// A comma has never separated audiences in the flag.
	require.NoError(t, flags.Parse([]string{"--oidc-issuer=https://z.example.com", "--oidc-audience=a,b"}))
	require.NoError(t, oidc.check())
	issuers, err := oidc.issuers()
	require.NoError(t, err)
	assert.Equal(t, []iam.OIDCConfig{
		{Issuer: "https://z.example.com", Audiences: []string{"a,b"}, SubjectClaim: "upn", GroupsClaim: "groups"},
		{Issuer: "https://a.example.com", Audiences: []string{"a"}, Prefix: "ci:"},
	}, issuers)
}

func TestTheConsoleSignsInThroughTheFirstIssuer(t *testing.T) {
	flags := oidcFlags{consoleClientID: "console"}
	require.ErrorContains(t, flags.check(), "needs --oidc-issuer")

	const people, ci = "https://id.example.com", "https://ci.example.com"
	issuers := []iam.OIDCConfig{{Issuer: people, Audiences: []string{"api"}}, {Issuer: ci, Audiences: []string{"api"}, ServiceAccounts: true}}
	signIn, err := flags.admitConsole(issuers)
	require.NoError(t, err)
	assert.Equal(t, people, signIn.Issuer)
	assert.Equal(t, []string{"api", "console"}, issuers[0].Audiences)
	assert.Equal(t, []string{"api"}, issuers[1].Audiences)

	_, err = flags.admitConsole(issuers[1:])
	require.ErrorContains(t, err, "is for service accounts")
	// The first entry would take these tokens from the second, and give them other names.
	_, err = flags.admitConsole([]iam.OIDCConfig{{Issuer: people}, {Issuer: people, Audiences: []string{"console"}, Prefix: "other:"}})
	require.ErrorContains(t, err, "list that entry first")
}
