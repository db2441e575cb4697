package gatewaytest

import (
	"context"
	"strings"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// Token returns the bearer token of a principal, such as user:tenant@example.com, in the given groups.
func Token(principal string, groups ...string) string {
	return strings.Join(append([]string{principal}, groups...), ",")
}

// plainTokens authenticates what Token makes, and nothing else.
type plainTokens struct{}

func (plainTokens) Authenticate(_ context.Context, token string) (iam.Caller, error) {
	parts := strings.Split(token, ",")
	if _, err := iam.ParseMember(parts[0]); err != nil {
		return iam.Caller{}, problem.New(problem.Unauthenticated, "the token is not known")
	}
	return iam.Caller{Principal: parts[0], Groups: parts[1:]}, nil
}

// As returns a client that calls as a principal.
func (c Client) As(principal string, groups ...string) Client {
	return c.With("Authorization", "Bearer "+Token(principal, groups...))
}

// Grant adds a binding to a resource's policy. role is a short name such as
// viewer, and condition is a CEL expression or "".
func (c Client) Grant(resource, role, member, condition string) {
	c.tb.Helper()
	policy := c.Get(resource + ":getIamPolicy?options.requestedPolicyVersion=3").OK().Object
	binding := simkit.Object{"role": "roles/fleetgate." + role, "members": []string{member}}
	if condition != "" {
		binding["condition"] = simkit.Object{"expression": condition}
	}
	policy["version"], policy["bindings"] = 3, append(policy.Objects("bindings"), binding)
	c.Post(resource+":setIamPolicy", string(simkit.Object{"policy": policy}.JSON())).OK()
}
