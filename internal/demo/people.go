package demo

import (
	"context"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/genproto/googleapis/type/expr"
	"google.golang.org/grpc/metadata"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/iam"
)

// The demo's tokens. They are no secret, since dev lets in a caller without a token as an administrator.
const (
	platformLead  = "demo-admin"
	pipeline      = "demo-pipeline"
	onCall        = "demo-operator"
	shopDeveloper = "demo-developer"
	auditor       = "demo-viewer"
)

var people = map[string]iam.Caller{
	platformLead:  {Principal: "user:platform-lead@example.com", Groups: []string{"platform"}},
	pipeline:      {Principal: "serviceAccount:fleet-pipeline"},
	onCall:        {Principal: "user:oncall@example.com", Groups: []string{"on-call"}},
	shopDeveloper: {Principal: "user:shop-developer@example.com", Groups: []string{"shop-devs"}},
	auditor:       {Principal: "user:auditor@example.com"},
}

var teams = []string{"shop", "payments", "search", "data", "stores", "research"}

var rootBindings = []*iampb.Binding{
	{Role: "roles/fleetgate.admin", Members: []string{"group:platform"}},
	{Role: "roles/fleetgate.editor", Members: []string{people[pipeline].Principal}},
	{Role: "roles/fleetgate.operator", Members: []string{"group:on-call"}},
	{Role: "roles/fleetgate.viewer", Members: []string{people[auditor].Principal}},
}

func teamBindings(team string) []*iampb.Binding {
	developers := []string{"group:" + team + "-devs"}
	return []*iampb.Binding{
		{Role: "roles/fleetgate.admin", Members: []string{"group:" + team + "-leads"}},
		{Role: "roles/fleetgate.viewer", Members: developers},
		{Role: "roles/fleetgate.editor", Members: developers, Condition: &expr.Expr{
			Title: "Not production", Expression: `resource.labels.env in ["dev", "staging"]`,
		}},
	}
}

func (d *demo) grant(ctx context.Context, resource string, bindings []*iampb.Binding) error {
	_, err := d.api.ModifyPolicy(ctx, resource, func(policy *iampb.Policy) error {
		policy.Bindings = append(policy.Bindings, bindings...)
		return nil
	})
	return err
}

// as makes the calls under ctx with a token, and gives the audit log their reason, if there is one.
func as(ctx context.Context, token, reason string) context.Context {
	return client.ContextWithReason(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token), reason)
}

// Tokens accepts the tokens of the demo's people, and leaves any other to Others.
type Tokens struct{ Others iam.Authenticator }

// Authenticate implements iam.Authenticator.
func (t Tokens) Authenticate(ctx context.Context, token string) (iam.Caller, error) {
	if caller, ok := people[token]; ok {
		return caller, nil
	}
	return t.Others.Authenticate(ctx, token)
}
