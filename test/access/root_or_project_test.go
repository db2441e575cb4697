package access_test

import (
	"net/url"
	"path"
	"slices"
	"testing"

	"cloud.google.com/go/iam/apiv1/iampb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/metadata"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// These bodies have the label that teamA asks for, which must open nothing.
const (
	guardrailBody = `{"labels": {"team": "a"}, "expression": "true"}`
	blueprintBody = `{"labels": {"team": "a"}, "cluster": {"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}}}`
)

// createRules makes the guardrail and the blueprint x in each parent, which is "" or ends in a slash.
func createRules(c gatewaytest.Client, parents ...string) {
	for _, parent := range parents {
		c.Post(parent+"guardrails?guardrailId=x", guardrailBody).OK()
		c.Post(parent+"blueprints?blueprintId=x", blueprintBody).OK()
	}
}

func TestRolesOnGuardrailsAndBlueprintsAreNeededOnTheParent(t *testing.T) {
	g := start(t)
	const root, inDemo, inA = "", "projects/demo/", "projects/a/"
	parents := []string{root, inDemo, inA}
	g.Post("projects?projectId=a", `{"labels": {"team": "a"}}`).OK()
	cases := map[string]struct {
		on, role, condition string
		reads, writes       []string
	}{
		"root-admin":       {"root", "admin", "", parents, parents},
		"root-editor":      {"root", "editor", "", parents, nil},
		"project-admin":    {demo, "admin", "", []string{root, inDemo}, []string{inDemo}},
		"project-viewer":   {demo, "viewer", "", []string{root, inDemo}, nil},
		"cluster-admin":    {web, "admin", "", nil, nil},
		"provider-admin":   {provider, "admin", "", nil, nil},
		"by-label":         {"root", "admin", teamA, []string{root, inA}, []string{inA}},
		"by-another-label": {"root", "admin", `resource.labels.team == "b"`, nil, nil},
		"label-in-project": {demo, "admin", teamA, nil, nil},
		"by-project-name":  {"root", "admin", `resource.name == "projects/demo"`, []string{root, inDemo}, []string{inDemo}},
		"by-own-name":      {"root", "admin", `resource.name.endsWith("/x")`, nil, nil},
		"by-own-type":      {"root", "admin", `resource.type in ["fleetgate.dev/Guardrail", "fleetgate.dev/Blueprint"]`, nil, nil},
		"only-the-root":    {"root", "admin", `resource.type == "fleetgate.dev/Root"`, []string{root}, []string{root}},
		"expired":          {demo, "admin", `request.time < timestamp("2001-01-01T00:00:00Z")`, nil, nil},
	}
	for who, c := range cases {
		g.Grant(c.on, c.role, userOf(who), c.condition)
	}
	resumeToken := g.Get("events").Text("resumeToken")
	createRules(g.Client, parents...)

	for who, c := range cases {
		t.Run(who, func(t *testing.T) {
			caller := g.In(t).As(userOf(who))
			var readable []string
			for collection, body := range map[string]string{"guardrails": guardrailBody, "blueprints": blueprintBody} {
				listed := slices.Concat(caller.Get(collection).Column(collection, "name"), caller.Get("projects/-/"+collection).Column(collection, "name"))
				for _, parent := range parents {
					name, reads, writes := parent+collection+"/x", slices.Contains(c.reads, parent), slices.Contains(c.writes, parent)
					if reads {
						readable = append(readable, name)
					}
					assert.Equal(t, reads, slices.Contains(listed, name), "listing %s", name)
					allowedIf(reads, caller.Get(name))
					allowedIf(writes, caller.Post(parent+collection+"?validateOnly=true", body))
					allowedIf(writes, caller.Patch(name+"?validateOnly=true", `{"description": "new"}`))
					allowedIf(writes, caller.Patch(parent+collection+"/new?validateOnly=true&allowMissing=true", body))
					allowedIf(writes, caller.Delete(name+"?validateOnly=true"))
					if !reads {
						caller.Get(parent + collection + "/missing").Refused(denied)
					}
					asked := []string{"fleetgate." + collection + ".get", "fleetgate." + collection + ".create"}
					holder := map[string]string{root: "root", inDemo: demo, inA: "projects/a"}[parent]
					held := caller.Post(holder+":testIamPermissions", `{"permissions": ["`+asked[0]+`", "`+asked[1]+`"]}`).Texts("permissions")
					assert.Equal(t, []bool{reads, writes}, []bool{slices.Contains(held, asked[0]), slices.Contains(held, asked[1])}, name)
				}
			}
			const created = `type = CREATED AND target = x`
			assert.ElementsMatch(t, readable, caller.Get("events?filter="+url.QueryEscape(created)).Column("events", "target"))

			// A binding on a provider makes nobody a viewer of a project, and shows the event that ends the watch.
			g.In(t).Grant("providers/sim-openstack", "viewer", userOf(who), "")
			ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+userOf(who))
			watch, err := v1.NewEventServiceClient(g.Conn).WatchEvents(ctx, &v1.WatchEventsRequest{ResumeToken: resumeToken, Filter: "(" + created + ") OR target = sim-openstack"})
			require.NoError(t, err)
			var watched []string
			for target := ""; target != "providers/sim-openstack"; {
				message, err := watch.Recv()
				require.NoError(t, err)
				if target = message.GetEvent().GetTarget(); path.Base(target) == "x" {
					watched = append(watched, target)
				}
			}
			assert.ElementsMatch(t, readable, watched)
		})
	}

	// The project's present labels decide, for its history too.
	g.Patch("projects/a", `{"labels": {"team": "b"}}`).OK()
	g.As(userOf("by-label")).Get("guardrails/x").Refused(denied)
	assert.Empty(t, g.As(userOf("by-label")).Get("events?filter=target%3Dx").Objects("events"))
	assert.Contains(t, g.As(userOf("by-another-label")).Get("events?filter=target%3Dx").Column("events", "target"), "projects/a/guardrails/x")

	// A body's labels do not tell a missing project from a hidden one.
	alike(t, demo, "projects/gone", func(project string) *gatewaytest.Answer {
		return g.As(userOf("by-label")).Post(project+"/guardrails", guardrailBody)
	})

	_, err := iampb.NewIAMPolicyClient(g.Conn).SetIamPolicy(t.Context(), &iampb.SetIamPolicyRequest{Resource: demo + "/guardrails/x", Policy: &iampb.Policy{}})
	assert.ErrorContains(t, err, "has no policy of its own; that of projects/demo decides")
}

func TestARefusalAtTheRootIsOnlyForItsViewers(t *testing.T) {
	g := start(t)
	createRules(g.Client, "")
	g.Grant(demo, "viewer", userOf("tenant"), "")
	g.Grant("root", "viewer", userOf("auditor"), "")
	for _, name := range []string{"guardrails/x", "blueprints/x"} {
		g.As(userOf("stranger")).Delete(name).Refused(denied)
	}
	const refusals = "events?filter=type%3DREFUSED"
	assert.Empty(t, g.As(userOf("tenant")).Get(refusals).OK().Objects("events"))
	assert.Len(t, g.As(userOf("auditor")).Get(refusals).OK().Objects("events"), 2)
}

func TestAViewerOfOnlyTheProjectReadsBlueprintsAndNoClusters(t *testing.T) {
	g := start(t)
	createRules(g.Client, "", demo+"/")
	g.Grant(demo, "viewer", userOf("dev"), `resource.type == "fleetgate.dev/Project"`)
	dev := g.As(userOf("dev"))
	for _, name := range []string{"blueprints/x", demo + "/blueprints/x"} {
		dev.Get(name).OK()
		dev.Get(name + "/revisions/1").OK()
	}
	dev.Get(demo + "/blueprints/missing").Refused("NOT_FOUND")
	dev.Get(web).Refused(denied)
}

func allowedIf(allowed bool, answer *gatewaytest.Answer) {
	if allowed {
		answer.OK()
	} else {
		answer.Refused(denied)
	}
}
