package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/server/console"
)

// oidcFlags describe one OIDC issuer, a file of several, or both.
type oidcFlags struct {
	issuer, audience          string
	subjectClaim, groupsClaim string
	configFile                string
	consoleClientID           string
}

func (f *oidcFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.issuer, "oidc-issuer", "", "`URL` of the OpenID Connect issuer whose tokens are accepted")
	flags.StringVar(&f.audience, "oidc-audience", "", "`audience` that a token of --oidc-issuer must be for")
	flags.StringVar(&f.subjectClaim, "oidc-subject-claim", iam.DefaultSubjectClaim, "`claim` that names the user")
	flags.StringVar(&f.groupsClaim, "oidc-groups-claim", iam.DefaultGroupsClaim, "`claim` that lists the user's groups")
	flags.StringVar(&f.configFile, "oidc-config", "", "YAML `file` of OpenID Connect issuers, each with its own audience and claims; they come after --oidc-issuer")
	flags.StringVar(&f.consoleClientID, "console-client-id", "", "`id` of the console's public client at the first issuer, whose ID tokens are then accepted; without it, people paste a token")
}

func (f *oidcFlags) isSet() bool { return f.issuer != "" || f.configFile != "" }

func (f *oidcFlags) check() error {
	changesClaims := f.subjectClaim != iam.DefaultSubjectClaim || f.groupsClaim != iam.DefaultGroupsClaim
	switch {
	case (f.issuer == "") != (f.audience == ""):
		return errors.New("--oidc-issuer and --oidc-audience go together")
	case f.issuer == "" && f.configFile != "" && changesClaims:
		return errors.New("--oidc-subject-claim and --oidc-groups-claim apply only to --oidc-issuer; in --oidc-config, set subjectClaim and groupsClaim")
	case f.consoleClientID != "" && !f.isSet():
		return errors.New("--console-client-id needs --oidc-issuer or --oidc-config")
	default:
		return nil
	}
}

// issuers returns the issuers in order. The first is the one that people sign in through.
func (f *oidcFlags) issuers() (configs []iam.OIDCConfig, _ error) {
	if f.issuer != "" {
		configs = append(configs, iam.OIDCConfig{
			Issuer: f.issuer, Audiences: []string{f.audience}, SubjectClaim: f.subjectClaim, GroupsClaim: f.groupsClaim,
		})
	}
	if f.configFile == "" {
		return configs, nil
	}
	content, err := os.ReadFile(f.configFile)
	if err != nil {
		return nil, err
	}
	return iam.ParseOIDCConfig(f.configFile, content, configs)
}

// admitConsole makes the first issuer accept the console's ID tokens, whose audience is its client id.
func (f *oidcFlags) admitConsole(issuers []iam.OIDCConfig) (console.SignIn, error) {
	if f.consoleClientID == "" {
		return console.SignIn{}, nil
	}
	first := &issuers[0]
	if first.ServiceAccounts {
		return console.SignIn{}, fmt.Errorf("the first issuer, %s, is for service accounts; list the one for people first", first.Issuer)
	}
	for _, other := range issuers[1:] {
		if other.Issuer == first.Issuer && slices.Contains(other.Audiences, f.consoleClientID) {
			return console.SignIn{}, fmt.Errorf("%q is the audience of a later entry in --oidc-config; list that entry first", f.consoleClientID)
		}
	}
	if !slices.Contains(first.Audiences, f.consoleClientID) {
		first.Audiences = append(first.Audiences, f.consoleClientID)
	}
	return console.SignIn{Issuer: first.Issuer, ClientID: f.consoleClientID}, nil
}

// authenticator also sets how people sign in to the console.
func (f *oidcFlags) authenticator(logger *slog.Logger, signIn *console.SignIn) (*iam.OIDC, error) {
	issuers, err := f.issuers()
	if err != nil {
		return nil, fmt.Errorf("--oidc-config: %w", err)
	}
	if *signIn, err = f.admitConsole(issuers); err != nil {
		return nil, fmt.Errorf("--console-client-id: %w", err)
	}
	oidc, err := iam.NewOIDC(issuers, logger)
	if err != nil {
		return nil, fmt.Errorf("--oidc-issuer: %w", err) // The file's URLs have been checked already.
	}
	return oidc, nil
}
