package access_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/metadata"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	isDev    = `resource.labels.env == "dev"`
	dev      = clusters + "/dev"
	prod     = clusters + "/prod"
	allPools = "projects/-/clusters/-/nodePools"

	// The pools that isDev holds for, and those that it does not.
	inherits, optsIn      = dev + "/nodePools/plain", prod + "/nodePools/other"
	optsOut, inheritsProd = dev + "/nodePools/other", prod + "/nodePools/plain"
)

// devAndProd returns a gateway with the clusters dev and prod, and a client that is an admin where isDev holds.
// Each cluster has the pool plain, without labels, and the pool other, with the other cluster's env.
func devAndProd(t *testing.T) (*gatewaytest.Gateway, gatewaytest.Client) {
	t.Helper()
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	defer g.Work()()
	for env, other := range map[string]string{"dev": "prod", "prod": "dev"} {
		create(g.Client, clusters+"/"+env, `"labels": {"env": "`+env+`", "example.com/team": "a"}`,
			`"initialNodePools": {"plain": {"nodeCount": 1}, "other": {"nodeCount": 1, "labels": {"env": "`+other+`"}}}`).Succeeds()
	}
	g.Grant(demo, "admin", tenant, isDev)
	return g, g.As(tenant)
}

func historyOf(c gatewaytest.Client, list, target string) []string {
	return c.Get(demo+"/"+list+"?filter="+url.QueryEscape(`target = "`+target+`"`)).Column(list, "name")
}

func TestAPoolInheritsItsClustersLabelsOnEveryPath(t *testing.T) {
	g, c := devAndProd(t)
	for name, allowed := range map[string]bool{inherits: true, optsIn: true, optsOut: false, inheritsProd: false} {
		op := g.Patch(name, `{"nodeCount": 2}`).Name()
		for what, answer := range map[string]*gatewaytest.Answer{
			"get":       c.Get(name),
			"resize":    c.Patch(name+"?validateOnly=true", `{"nodeCount": 3}`),
			"upsert":    c.Patch(name+"?validateOnly=true&allowMissing=true", `{"description": "new"}`),
			"delete":    c.Delete(name + "?validateOnly=true"),
			"reconcile": c.Post(name+":reconcile", `{"mode": "REFRESH", "validateOnly": true}`),
			"getPolicy": c.Get(name + ":getIamPolicy"),
			"setPolicy": c.Post(name+":setIamPolicy", `{"policy": {}}`),
			"operation": c.Get(op),
			"cancel":    c.Post(op+":cancel", `{}`),
		} {
			assert.Equal(t, map[bool]string{true: "", false: denied}[allowed], answer.Reason(), "%s %s", what, name)
		}
		held := c.Post(name+":testIamPermissions", `{"permissions": ["fleetgate.nodePools.delete"]}`).OK().Object["permissions"]
		assert.Equal(t, allowed, strings.Contains(fmt.Sprint(held), "delete"), name)
		for _, list := range []string{"operations", "events"} {
			want := historyOf(g.Client, list, name)
			require.NotEmpty(t, want)
			if !allowed {
				want = nil
			}
			assert.Equal(t, want, historyOf(c, list, name), "%s of %s", list, name)
		}
	}
	assert.Equal(t, []string{inherits, optsIn}, c.Get(allPools).Column("nodePools", "name"))
	assert.Empty(t, c.Get(inherits).OK().Text("labels.env"), "the pool's own labels stay as they are")
}

func TestAWatchShowsThePoolsOfTheCallersCluster(t *testing.T) {
	g, _ := devAndProd(t)
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+tenant)
	watch, err := v1.NewEventServiceClient(g.Conn).WatchEvents(ctx, &v1.WatchEventsRequest{Parent: demo, Filter: "type = UPDATED"})
	require.NoError(t, err)
	_, err = watch.Recv() // The first bookmark.
	require.NoError(t, err)
	for _, name := range []string{inheritsProd, inherits, optsOut, optsIn} {
		g.Patch(name, `{"description": "new"}`).OK()
	}
	var seen []string
	for len(seen) == 0 || seen[len(seen)-1] != optsIn {
		message, err := watch.Recv()
		require.NoError(t, err)
		if message.GetEvent() != nil {
			seen = append(seen, message.GetEvent().GetTarget())
		}
	}
	assert.Equal(t, []string{inherits, optsIn}, seen)
}

func TestANewPoolsOwnLabelsOpenNoCluster(t *testing.T) {
	g, _ := devAndProd(t)
	create(g.Client, web).OK()
	g.Grant(prod, "editor", "user:on-prod", isDev)
	// Neither binding is enough alone, and the two do not add up.
	g.Grant(demo, "editor", "user:split", `resource.labels.env == "dev" && resource.labels.size() == 2`)
	g.Grant(demo, "editor", "user:split", `resource.labels.env == "staging"`)
	for _, c := range []struct{ caller, cluster, env, want string }{
		{tenant, dev, "", ""},
		{tenant, dev, "dev", ""},
		{tenant, dev, "prod", denied},
		{tenant, prod, "", denied},
		{tenant, prod, "dev", denied},
		{tenant, web, "dev", denied},
		{tenant, clusters + "/none", "dev", denied},
		{"user:on-prod", prod, "dev", ""},
		{"user:on-prod", prod, "", denied},
		{"user:split", dev, "", ""},
		{"user:split", dev, "staging", denied},
	} {
		body := `{"nodeCount": 1}`
		if c.env != "" {
			body = `{"nodeCount": 1, "labels": {"env": "` + c.env + `"}}`
		}
		as, pools := g.As(c.caller), c.cluster+"/nodePools"
		assert.Equal(t, c.want, as.Post(pools+"?validateOnly=true&nodePoolId=new", body).Reason(), "create %v", c)
		assert.Equal(t, c.want, as.Post(pools+"?validateOnly=true", body).Reason(), "create without an id %v", c)
		assert.Equal(t, c.want, as.Patch(pools+"/new?validateOnly=true&allowMissing=true", body).Reason(), "upsert %v", c)
	}

	c := g.As(tenant)
	assert.Empty(t, c.Post(optsIn+":testIamPermissions", `{"permissions": ["fleetgate.nodePools.create"]}`).OK().Object["permissions"])
	assert.NotEmpty(t, c.Post(inherits+":testIamPermissions", `{"permissions": ["fleetgate.nodePools.create"]}`).OK().Object["permissions"])
	c.Post(c.Post(dev+"/nodePools", `{"nodeCount": 1}`).Name()+":cancel", `{}`).OK()
	// The permission to create a cluster covers its initial pools, whatever their labels.
	create(c, dev+"2", `"labels": {"env": "dev"}`, `"initialNodePools": {"a": {"nodeCount": 1}, "b": {"nodeCount": 1, "labels": {"env": "prod"}}}`).OK()
	assert.Equal(t, []string{dev + "2/nodePools/a"}, c.Get(dev+"2/nodePools").Column("nodePools", "name"))
}

func TestNobodyRelabelsAPoolIntoTheirGrant(t *testing.T) {
	g, c := devAndProd(t)
	const unset = "?validateOnly=true&updateMask=labels.env"
	c.Patch(inherits, `{"labels": {"env": "prod"}}`).Refused(denied)
	c.Patch(inheritsProd, `{"labels": {"env": "dev"}}`).Refused(denied)
	c.Patch(optsOut+unset, `{}`).Refused(denied)
	c.Patch(optsIn+unset, `{}`).Refused(denied)
	c.Patch(inherits, `{"labels": {"env": "dev"}}`).OK()
	c.Patch(inherits+unset, `{}`).OK()

	// The pool optsOut would inherit the label, and so come under the second binding.
	g.Grant(demo, "viewer", tenant, `resource.labels.shared == "yes"`)
	refusal := c.Patch(dev, `{"labels": {"shared": "yes"}}`).Refused(denied)
	assert.NotContains(t, string(refusal.JSON()), optsOut)
	c.Patch(dev, `{"labels": {"shared": "no"}}`).OK()
	g.Grant(optsOut, "editor", tenant, "")
	c.Patch(dev, `{"labels": {"shared": "yes"}}`).OK()
}

func TestPoolsFollowARelabelledCluster(t *testing.T) {
	g, c := devAndProd(t)
	op := g.Patch(inheritsProd, `{"description": "new"}`).Name()
	g.Patch(dev, `{"labels": {"env": "prod"}}`).OK()
	g.Patch(prod, `{"labels": {"env": "dev"}}`).OK()
	assert.Equal(t, []string{optsIn, inheritsProd}, c.Get(allPools).Column("nodePools", "name"))
	c.Get(inherits).Refused(denied)
	c.Get(op).OK()
}

func TestADeletedPoolsHistoryKeepsWhatItInherited(t *testing.T) {
	g, c := devAndProd(t)
	defer g.Work()()
	check := func(when string) {
		for _, list := range []string{"operations", "events"} {
			require.NotEmpty(t, historyOf(g.Client, list, inherits))
			assert.Equal(t, historyOf(g.Client, list, inherits), historyOf(c, list, inherits), "%s %s", list, when)
			assert.Empty(t, historyOf(c, list, optsOut), "%s %s", list, when)
			assert.Empty(t, historyOf(c, list, inheritsProd), "%s %s", list, when)
		}
	}
	g.As("user:stranger").Delete(inherits).Refused(denied)
	c.Post(inherits+":setIamPolicy", `{"policy": {}}`).OK()
	c.Delete(inherits).Succeeds()
	g.As("user:stranger").Delete(inherits).Refused(denied)
	g.Delete(optsOut).Succeeds()
	g.Delete(inheritsProd).Succeeds()
	check("once the pool is gone")

	c.Delete(dev + "?force=true").Succeeds()
	g.Delete(prod + "?force=true").Succeeds()
	create(g.Client, prod, `"labels": {"env": "dev"}`).OK()
	check("once the cluster is gone, and another has its name")
}

func TestHistoryThatHasOnlyAPoolsOwnLabelsInheritsFromTheCluster(t *testing.T) {
	g, c := devAndProd(t)
	stop := g.Work()
	g.Delete(inherits).Succeeds()
	stop()
	events := historyOf(g.Client, "events", inherits) // A list publishes them all.

	// Earlier releases store them so.
	db := pgtest.Connect(t, g.DatabaseURL)
	for _, table := range []string{"operations", "events"} {
		changed, err := db.Exec(t.Context(), `UPDATE `+table+` SET labels = '{}' WHERE target = $1`, inherits)
		require.NoError(t, err)
		require.Positive(t, changed.RowsAffected())
	}
	assert.Equal(t, events, historyOf(c, "events", inherits))
	assert.Len(t, historyOf(c, "operations", inherits), 1)
}

func TestPoolsAreFilteredByTheirOwnLabelsOrTheirClusters(t *testing.T) {
	g, _ := devAndProd(t)
	for filter, want := range map[string][]string{
		`labels.env = dev`:                               {optsIn},
		`cluster.labels.env = dev`:                       {optsOut, inherits},
		`cluster.labels.env != dev`:                      {optsIn, inheritsProd},
		`cluster.labels.env = d* AND labels.env = prod`:  {optsOut},
		`cluster.labels.env = dev OR labels.env = dev`:   {optsOut, inherits, optsIn},
		`cluster.labels:env AND NOT labels:env`:          {inherits, inheritsProd},
		`cluster.labels."example.com/team" = a labels:*`: {optsOut, optsIn},
		`cluster.labels.example.com/team = b`:            nil,
	} {
		assert.Equal(t, want, g.Get(allPools+"?filter="+url.QueryEscape(filter)).Column("nodePools", "name"), filter)
	}
	assert.Equal(t, []string{optsIn}, g.Get("projects/-/clusters/prod/nodePools?filter=labels:env").Column("nodePools", "name"))
	g.Get(clusters + "?filter=cluster.labels.env=dev").Refused("INVALID_ARGUMENT")
}

func TestAListFindsPoolsWhoseLabelsAreSplitWithTheirCluster(t *testing.T) {
	g, _ := devAndProd(t)
	const team = ` && resource.labels["example.com/team"] == "a"`
	for i, c := range []struct {
		on, condition string
		want          []string
	}{
		{"root", isDev + team, []string{inherits, optsIn}},
		{prod, isDev + team, []string{optsIn}},
		{inherits, isDev, []string{inherits}},
		{demo, `resource.name.startsWith("` + dev + `/nodePools/p") && ` + isDev, []string{inherits}},
		{demo, `resource.name == "` + inheritsProd + `" || ` + isDev + team, []string{inherits, optsIn, inheritsProd}},
	} {
		member := fmt.Sprint("user:", i)
		g.Grant(c.on, "viewer", member, c.condition)
		names, _ := everyPage(g.As(member), allPools, "nodePools", 1)
		assert.Equal(t, c.want, names, c)
	}
}
