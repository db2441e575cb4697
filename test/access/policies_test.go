package access_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	iamclient "cloud.google.com/go/iam/apiv1"
	"cloud.google.com/go/iam/apiv1/iampb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"
	"google.golang.org/genproto/googleapis/type/expr"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const viewerRole = "roles/fleetgate.viewer"

func googleClient(t *testing.T, g *gatewaytest.Gateway) *iamclient.IamPolicyClient {
	t.Helper()
	client, err := iamclient.NewIamPolicyClient(t.Context(), option.WithGRPCConn(g.Conn), option.WithoutAuthentication())
	require.NoError(t, err)
	return client
}

func TestGooglesClientReadsSetsAndTests(t *testing.T) {
	g := start(t)
	client := googleClient(t, g)
	asTenant := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+tenant)
	for _, name := range []string{pool, web, demo, provider, "root"} {
		policy, err := client.GetIamPolicy(t.Context(), &iampb.GetIamPolicyRequest{Resource: name})
		require.NoError(t, err)
		require.Empty(t, policy.GetBindings())
		require.NotEmpty(t, policy.GetEtag())
		require.EqualValues(t, 1, policy.GetVersion())

		policy.Bindings = []*iampb.Binding{{Role: viewerRole, Members: []string{tenant}}}
		set, err := client.SetIamPolicy(t.Context(), &iampb.SetIamPolicyRequest{Resource: name, Policy: policy})
		require.NoError(t, err)
		require.NotEqual(t, policy.GetEtag(), set.GetEtag())
		_, err = client.SetIamPolicy(t.Context(), &iampb.SetIamPolicyRequest{Resource: name, Policy: policy})
		require.Equal(t, codes.Aborted, status.Code(err))

		held, err := client.TestIamPermissions(asTenant, &iampb.TestIamPermissionsRequest{
			Resource: name, Permissions: []string{"fleetgate.nodePools.get", "fleetgate.nodePools.delete"},
		})
		require.NoError(t, err)
		require.Equal(t, []string{"fleetgate.nodePools.get"}, held.GetPermissions())
	}
	_, err := client.TestIamPermissions(asTenant, &iampb.TestIamPermissionsRequest{Resource: web, Permissions: []string{"fleetgate.*"}})
	require.Equal(t, codes.InvalidArgument, status.Code(err))
}

func TestFiftyConcurrentGrantsAllLand(t *testing.T) {
	g := start(t)
	replicas := []*iamclient.IamPolicyClient{googleClient(t, g), googleClient(t, g.Replica(gatewaytest.Options{NoWorkers: true}))}
	var (
		members  []string
		granters sync.WaitGroup
	)
	for i := range 50 {
		member, client := fmt.Sprint("user:", i), replicas[i%2]
		members = append(members, member)
		granters.Go(func() {
			for {
				policy, err := client.GetIamPolicy(t.Context(), &iampb.GetIamPolicyRequest{Resource: demo})
				if err == nil {
					policy.Bindings = append(policy.Bindings, &iampb.Binding{Role: viewerRole, Members: []string{member}})
					_, err = client.SetIamPolicy(t.Context(), &iampb.SetIamPolicyRequest{Resource: demo, Policy: policy})
				}
				if status.Code(err) != codes.Aborted {
					assert.NoError(t, err)
					return
				}
			}
		})
	}
	granters.Wait()
	policy, err := replicas[0].GetIamPolicy(t.Context(), &iampb.GetIamPolicyRequest{Resource: demo})
	require.NoError(t, err)
	require.Len(t, policy.GetBindings(), 1)
	require.ElementsMatch(t, members, policy.GetBindings()[0].GetMembers())
}

func TestConditionsNeedVersion3(t *testing.T) {
	g := start(t)
	require.EqualValues(t, 1, g.Post(web+":setIamPolicy", `{"policy": {"version": 3}}`).OK().Object["version"])
	g.Grant(web, "viewer", tenant, teamA)
	for _, version := range []string{"0", "1", "2"} {
		g.Get(web + ":getIamPolicy?options.requestedPolicyVersion=" + version).Refused("INVALID_ARGUMENT")
		g.Post(web+":setIamPolicy", `{"policy": {"version": `+version+`}}`).Refused("INVALID_ARGUMENT")
	}
	require.EqualValues(t, 3, g.Get(web + ":getIamPolicy?options.requestedPolicyVersion=3").OK().Object["version"])
	g.Post(web+":setIamPolicy", `{"policy": {"version": 3}}`).OK()
	require.EqualValues(t, 1, g.Get(web + ":getIamPolicy").OK().Object["version"])
}

func TestPoliciesAreChecked(t *testing.T) {
	client := googleClient(t, start(t))
	many := func(kind string, count int) *iampb.Binding {
		binding := &iampb.Binding{Role: viewerRole}
		for i := range count {
			binding.Members = append(binding.Members, fmt.Sprint(kind, i))
		}
		return binding
	}
	when := func(expression string) *iampb.Binding {
		return &iampb.Binding{Role: viewerRole, Members: []string{tenant}, Condition: &expr.Expr{Expression: expression}}
	}
	set := func(binding *iampb.Binding) error {
		_, err := client.SetIamPolicy(t.Context(), &iampb.SetIamPolicyRequest{Resource: demo, Policy: &iampb.Policy{Version: 3, Bindings: []*iampb.Binding{binding}}})
		return err
	}
	require.NoError(t, set(many("user:", 1500)))
	require.NoError(t, set(many("group:", 250)))
	for says, binding := range map[string]*iampb.Binding{
		"1501 members":          many("user:", 1501),
		"251 groups":            many("group:", 251),
		"the limit is 512":      many("user:"+strings.Repeat("a", 512), 1),
		"the limit is 262144":   many("user:"+strings.Repeat("a", 400), 1000),
		"must start with user:": many("allUsers", 1),
		"must be one of roles/": {Role: "roles/owner", Members: []string{tenant}},
		"must be true or false": when(`resource.name`),
		"undeclared reference":  when(`resource.owner == "a"`),
		"no matching overload":  when(`request.time < "2030"`),
		"invalid timestamp":     when(`request.time < timestamp("soon")`),
		"the limit is 2048":     when(strings.Repeat(" ", 2048) + "true"),
		"may cost":              when(`resource.labels.all(a, resource.labels.all(b, resource.labels.all(c, a + b != c)))`),
	} {
		err := set(binding)
		assert.Equal(t, codes.InvalidArgument, status.Code(err), says)
		assert.ErrorContains(t, err, says)
	}
}

func TestBindingsInheritOnlyDownward(t *testing.T) {
	g := start(t)
	create(g.Client, web+"2").OK()
	line := []string{"root", demo, web, pool}
	for i, on := range line {
		member := fmt.Sprint("user:", i)
		g.Grant(on, "admin", member, "")
		for j, name := range line {
			assert.Equal(t, j >= i, g.As(member).Get(name+":getIamPolicy").Reason() == "", "%s from %s", name, on)
		}
		assert.Equal(t, i < 2, g.As(member).Get(web+"2").Reason() == "", "a longer name from %s", on)
	}
	g.Grant(provider, "admin", tenant, "")
	g.As(tenant).Patch(provider, `{"allowedProjects": ["projects/mine"]}`).Refused(denied)
	g.As(tenant).Get(web).Refused(denied)
}

func TestEveryKindOfMember(t *testing.T) {
	g := start(t)
	for member, callers := range map[string][2]gatewaytest.Client{
		tenant:                  {g.As(tenant), g.As("user:Tenant@example.com")},
		"serviceAccount:ci":     {g.As("serviceAccount:ci"), g.As("user:ci")},
		"group:ops":             {g.As(tenant, "dev", "ops"), g.As("user:ops", "Ops")},
		"domain:Example.com":    {g.As("user:dev@example.COM"), g.As("user:dev@sub.example.com")},
		"allAuthenticatedUsers": {g.As("serviceAccount:any"), g.As("unknown")},
	} {
		g.Post(demo+":setIamPolicy", `{"policy": {}}`).OK()
		g.Grant(demo, "viewer", member, "")
		assert.Empty(t, callers[0].Get(web).Reason(), member)
		assert.Contains(t, []string{denied, "UNAUTHENTICATED"}, callers[1].Get(web).Reason(), member)
	}
}

func TestAPolicyGoesWithItsResource(t *testing.T) {
	g := start(t)
	g.Work()
	g.Grant(web, "admin", tenant, "")
	g.Grant(pool, "admin", tenant, "")
	etag := g.Get(web + ":getIamPolicy").Text("etag")
	deleted := g.As(tenant).Delete(web + "?force=true").Succeeds().Name()
	created := create(g.Client, web, `"initialNodePools": {"main": {"nodeCount": 1}}`).Name()

	g.As(tenant).Post(web+":setIamPolicy", `{"policy": {}}`).Refused(denied)
	g.As(tenant).Until(web, func(a *gatewaytest.Answer) bool { return a.Reason() == denied })
	require.Empty(t, g.Get(pool+":getIamPolicy").OK().Objects("bindings"))
	g.Post(web+":setIamPolicy", `{"policy": {"etag": "`+etag+`"}}`).Refused("ETAG_MISMATCH")

	g.Grant(web, "viewer", "user:heir", "")
	heir := g.As("user:heir")
	heir.Get(deleted).Refused(denied)
	require.Equal(t, []string{created}, heir.Get(demo+"/operations").Column("operations", "name"))
}

func TestASecondReplicaFollows(t *testing.T) {
	g := start(t)
	other := g.Replica(gatewaytest.Options{NoWorkers: true}).As(tenant)
	other.Get(web).Refused(denied)
	g.Grant(demo, "admin", tenant, "")
	other.Until(web, func(a *gatewaytest.Answer) bool { return a.Reason() == "" })
	g.Post(demo+":setIamPolicy", `{"policy": {}}`).OK()
	// Its cache may still hold the role, which must not be enough to grant it back.
	other.Post(demo+":setIamPolicy", `{"policy": {"bindings": [{"role": "roles/fleetgate.admin", "members": ["`+tenant+`"]}]}}`).Refused(denied)
	other.Until(web, func(a *gatewaytest.Answer) bool { return a.Reason() == denied })
}
