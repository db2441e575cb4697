package server

import (
	"context"
	"strings"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// authenticate puts the caller in the context.
func (s *Server) authenticate(ctx context.Context, c *call, next step) error {
	token, err := bearerToken(c.input.Header("Authorization"))
	if err != nil {
		return err
	}
	caller, err := s.config.Authenticator.Authenticate(ctx, token)
	if err != nil {
		return err
	}
	c.token = token
	caller.Admin = caller.Admin || caller.In(s.config.Admins)
	return next(iam.WithCaller(ctx, caller), c)
}

// bearerToken returns no token only if there is no header, so that a malformed
// one is never taken for an anonymous caller.
func bearerToken(headers []string) (string, error) {
	if len(headers) == 0 {
		return "", nil
	}
	words := strings.Fields(headers[0])
	if len(headers) > 1 || len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return "", problem.New(problem.Unauthenticated, "send one header of the form Authorization: Bearer TOKEN")
	}
	return words[1], nil
}
