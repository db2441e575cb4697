package access_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// working returns a gateway with workers, and a user of each role on the project.
func working(t *testing.T) *gatewaytest.Gateway {
	t.Helper()
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	grantRoles(g)
	return g
}

func TestAnAdminKubeconfigNeedsAdmin(t *testing.T) {
	g := working(t)
	createTemplate(t, g.Client, demo)
	g.Post(clusters+"?clusterId=web", testfiles.Example(t, "magnum")).Succeeds()
	g.Sim.ClearRequests()
	for _, role := range []string{"viewer", "operator", "editor"} {
		g.As(userOf(role)).Post(web+":generateKubeconfig", `{"admin": true}`).Refused(denied)
		assert.NotEmpty(t, g.As(userOf(role)).Post(web+":generateKubeconfig", `{}`).Reason(), "Magnum has no other kubeconfig")
	}
	assert.Empty(t, g.Sim.Writes(), "a certificate was signed")
	assert.Contains(t, g.As(userOf("admin")).Post(web+":generateKubeconfig", `{"admin": true}`).OK().Text("kubeconfig"), "client-key-data")
}

func TestChangingWhoAdministersAClusterNeedsAdmin(t *testing.T) {
	const users = `{"authorization": {"adminUsers": [{"username": "editor@example.com"}]}}`
	g := working(t)
	for kind, body := range map[string]string{
		"gke":              `{"gke": {"authenticatorGroupsConfig": {"enabled": true, "securityGroup": "gke-security-groups@example.com"}}}`,
		"aks":              `{"aks": {"aadProfile": {"adminGroupObjectIDs": ["00000000-0000-4000-8000-00000000000e"]}}}`,
		"eks":              `{"eks": {"accessEntries": {"arn:aws:iam::123456789012:user/editor": {"kubernetesGroups": ["admins"]}}}}`,
		"attached":         `{"attached": ` + users + `}`,
		"aws":              `{"aws": ` + users + `}`,
		"azure":            `{"azure": {"authorization": {"adminGroups": [{"group": "editors@example.com"}]}}}`,
		"bare-metal":       `{"bareMetal": {"securityConfig": ` + users + `}}`,
		"bare-metal-admin": `{"bareMetalAdmin": {"securityConfig": ` + users + `}}`,
		"vmware":           `{"vmware": ` + users + `}`,
		"vmware-admin":     `{"vmwareAdmin": {"authorization": {"viewerUsers": [{"username": "editor@example.com"}]}}}`,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			c := g.In(t)
			name := c.Post(clusters+"?clusterId="+kind, testfiles.Example(t, kind)).Succeeds().Text("metadata.target")
			c.As(userOf("editor")).Patch(name, `{"description": "new"}`).OK()
			c.As(userOf("editor")).Patch(name, body).Refused(denied)
			c.As(userOf("admin")).Patch(name, body).Succeeds()
		})
	}
}

func TestUnsettingWhatHoldsAnAdministratorsFieldNeedsAdmin(t *testing.T) {
	g := working(t)
	g.Post(clusters+"?clusterId=web", testfiles.Example(t, "bare-metal")).Succeeds()
	const unset = web + "?validateOnly=true&updateMask=bareMetal.controlPlane"
	g.As(userOf("editor")).Patch(unset, `{}`).OK()

	g.Patch(web, `{"bareMetal": {"controlPlane": {"apiServerArgs": [{"argument": "anonymous-auth", "value": "false"}]}}}`).Succeeds()
	g.As(userOf("editor")).Patch(unset, `{}`).Refused(denied)
	g.As(userOf("admin")).Patch(unset, `{}`).OK()
}

func TestAnOperationShowsAnUpstreamPolicyOnlyToAdmins(t *testing.T) {
	g := working(t)
	const member = "user:someone@example.com"
	g.Post(clusters+"?clusterId=web", testfiles.Example(t, "vmware")).Succeeds()
	op := g.Post(web+":setUpstreamIamPolicy", `{"policy": {"bindings": [{"role": "roles/gkeonprem.viewer", "members": ["`+member+`"]}]}}`).Succeeds().Name()
	for _, path := range []string{op, op + ":wait", demo + "/operations"} {
		assert.Contains(t, string(g.As(userOf("admin")).Get(path).OK().JSON()), member, path)
		assert.NotContains(t, string(g.As(userOf("editor")).Get(path).OK().JSON()), member, path)
	}
	assert.NotContains(t, string(g.As(userOf("editor")).Get(demo+"/events").OK().JSON()), member)
}

func TestNamingATemplateNeedsPermissionToReadIt(t *testing.T) {
	g := working(t)
	const theirs = "projects/other/clusterTemplates/standard"
	g.Post("projects?projectId=other", `{}`).OK()
	createTemplate(t, g.Client, "projects/other")
	createTemplate(t, g.Client, demo)
	editor := g.As(userOf("editor"))
	editor.Post(clusters+"?clusterId=web", testfiles.Example(t, "magnum")).Succeeds()

	calls := []func(string) *gatewaytest.Answer{
		func(name string) *gatewaytest.Answer {
			return editor.Post(clusters+"?validateOnly=true", strings.Replace(testfiles.Example(t, "magnum"), template, name, 1))
		},
		func(name string) *gatewaytest.Answer {
			return editor.Patch(web+"?validateOnly=true", `{"magnum": {"clusterTemplate": "`+name+`"}}`)
		},
	}
	for _, call := range calls {
		alike(t, theirs, "projects/other/clusterTemplates/none", call)
	}
	g.Grant(theirs, "viewer", userOf("editor"), "")
	for _, call := range calls {
		call(theirs).OK()
	}
}
