package iam

import (
	"context"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Authenticator finds out whose a bearer token is.
type Authenticator interface {
	// Authenticate returns the owner of token, which is empty if the request
	// had none. A refusal is a problem.Unauthenticated that never holds the token.
	Authenticate(ctx context.Context, token string) (Caller, error)
}

var errNoToken = problem.New(problem.Unauthenticated, "the request has no token; send the header Authorization: Bearer TOKEN")

func badToken(format string, args ...any) error {
	return problem.New(problem.Unauthenticated, "the bearer token "+format, args...)
}

// AnyOf asks each authenticator in turn, until one does not refuse the token.
type AnyOf []Authenticator

// Authenticate implements Authenticator. If all refuse, the last one says why.
func (a AnyOf) Authenticate(ctx context.Context, token string) (Caller, error) {
	refusal := badToken("is not known")
	for _, each := range a {
		caller, err := each.Authenticate(ctx, token)
		if !problem.Is(err, problem.Unauthenticated) {
			return caller, err
		}
		refusal = err
	}
	return Caller{}, refusal
}

// DevPrincipal is who a caller without a token is under Dev.
const DevPrincipal = "user:dev@localhost"

// Dev makes a caller without a token an administrator. It is only for servers
// that listen on loopback.
type Dev struct {
	// Tokens authenticates callers who do send a token. If it is nil they are
	// refused: someone who tries out a token must not get more than it grants.
	Tokens Authenticator
}

// Authenticate implements Authenticator.
func (d Dev) Authenticate(ctx context.Context, token string) (Caller, error) {
	switch {
	case token == "":
		return Caller{Principal: DevPrincipal, Admin: true}, nil
	case d.Tokens == nil:
		return Caller{}, problem.New(problem.Unauthenticated,
			"this development server knows no tokens; send none, or start it with --token-file or --oidc-issuer")
	default:
		return d.Tokens.Authenticate(ctx, token)
	}
}
