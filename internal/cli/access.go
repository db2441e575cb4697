package cli

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/server"
	"github.com/fleetgate/fleetgate/internal/server/console"
)

const defaultRateLimit = 2000

// accessFlags say who may reach the server, and how.
type accessFlags struct {
	tokenFile          string
	oidc               oidcFlags
	admins             []string
	tlsCert, tlsKey    string
	corsOrigins        []string
	rateLimit          int
	maxCalls, maxWaits int
}

func (f *accessFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.tokenFile, "token-file", "", "YAML `file` of static tokens: a list of {principal, sha256, groups}")
	f.oidc.add(flags)
	flags.StringSliceVar(&f.admins, "admin", nil, "`member` who may do everything, such as user:ops@example.com or group:platform; repeatable")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "PEM `file` with the certificate chain for both listeners; read again when it changes")
	flags.StringVar(&f.tlsKey, "tls-key", "", "PEM `file` with the certificate's private key")
	flags.StringSliceVar(&f.corsOrigins, "cors-origin", nil, "`origin` whose pages may call the API, such as https://portal.example.com; repeatable")
	flags.IntVar(&f.rateLimit, "rate-limit", defaultRateLimit, "requests that one caller may make of this replica in a second; 0 is no limit")
	flags.IntVar(&f.maxCalls, "max-calls", server.DefaultMaxCalls, "calls that this replica has in progress before it refuses more, not counting waits and watches")
	flags.IntVar(&f.maxWaits, "max-waits", server.DefaultMaxWaits, "waits and watches that this replica holds open before it refuses more")
}

func (f *accessFlags) check() error {
	if err := f.oidc.check(); err != nil {
		return err
	}
	switch {
	case (f.tlsCert == "") != (f.tlsKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case f.rateLimit < 0:
		return fmt.Errorf("--rate-limit: %d must be 0 or more", f.rateLimit)
	case f.maxCalls < 1:
		return fmt.Errorf("--max-calls: %d must be 1 or more", f.maxCalls)
	case f.maxWaits < 1:
		return fmt.Errorf("--max-waits: %d must be 1 or more", f.maxWaits)
	default:
		return nil
	}
}

// serverConfig returns all of the server's configuration that needs no database.
func (f *accessFlags) serverConfig(logger *slog.Logger, dev bool) (config server.Config, err error) {
	config = server.Config{Logger: logger, RateLimit: f.rateLimit, MaxCalls: f.maxCalls, MaxWaits: f.maxWaits, LocalOnly: dev}
	if config.Admins, err = iam.ParseMembers(f.admins); err != nil {
		return config, fmt.Errorf("--admin: %w", err)
	}
	for _, text := range f.corsOrigins {
		origin, err := server.ParseOrigin(text)
		if err != nil {
			return config, fmt.Errorf("--cors-origin: %w", err)
		}
		config.CORSOrigins = append(config.CORSOrigins, origin)
	}
	if f.tlsCert != "" {
		if config.TLS, err = server.LoadTLS(f.tlsCert, f.tlsKey, logger); err != nil {
			return config, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	config.Authenticator, err = f.authenticator(logger, &config.SignIn)
	if dev {
		config.Authenticator = iam.Dev{Tokens: config.Authenticator}
	}
	return config, err
}

// authenticator returns nil if the flags name no source of tokens.
func (f *accessFlags) authenticator(logger *slog.Logger, signIn *console.SignIn) (iam.Authenticator, error) {
	var sources iam.AnyOf
	if f.tokenFile != "" {
		static, err := iam.OpenTokenFile(f.tokenFile, logger)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		sources = append(sources, static)
	}
	if f.oidc.isSet() {
		oidc, err := f.oidc.authenticator(logger, signIn)
		if err != nil {
			return nil, err
		}
		sources = append(sources, oidc)
	}
	if sources == nil {
		return nil, nil
	}
	return sources, nil
}
