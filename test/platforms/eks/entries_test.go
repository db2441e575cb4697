package eks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const (
	policies = "arn:aws:eks::aws:cluster-access-policy/"
	viewAll  = `{"policyArn": "` + policies + `AmazonEKSViewPolicy", "accessScope": {"type": "cluster"}}`
	editShop = `{"policyArn": "` + policies + `AmazonEKSEditPolicy", "accessScope": {"type": "namespace", "namespaces": ["shop"]}}`
)

func entries(byPrincipal string) string {
	return `{"eks": {"accessConfig": {"authenticationMode": "API"}, "accessEntries": {` + byPrincipal + `}}}`
}

func TestOnlyTheSpecsAddonsAreManaged(t *testing.T) {
	w := newWorld(t)
	const cni, dns = "/addons/vpc-cni", "/addons/coredns"
	w.createWeb(`{"eks": {"addons": {"vpc-cni": {"addonVersion": "v1.19.0-eksbuild.1", "resolveConflicts": "OVERWRITE"}}}}`).Succeeds()
	require.NoError(t, w.Sim.EKS.Create(upstreamWeb+dns, simkit.Object{"addonVersion": "v1.11.4-eksbuild.1", "serviceAccountRoleArn": roles + "dns"}))

	w.editUpstream(upstreamWeb+cni, "addonVersion", "v1.20.0-eksbuild.1")
	w.Sim.ClearRequests()
	w.Sync()
	assert.Equal(t, []string{"eks.addons.vpc-cni"}, w.Get(web).Column("status.drift", "field"))
	assert.Len(t, w.Sim.Requests(simkit.On("GET", "/addons|/access-entries")), 1)
	w.Post(web+":reconcile", `{"mode": "APPLY"}`).Succeeds()
	assert.Equal(t, "v1.19.0-eksbuild.1", w.Sim.EKS.Get(upstreamWeb+cni).Text("addonVersion"))

	// One that others installed is taken over, and keeps what the spec does not set.
	assert.Equal(t, []string{"upgrade the control plane to 1.34", "update the add-on coredns to v1.12.1-eksbuild.1"},
		w.change(web, "", `{"version": "1.34", "eks": {"addons": {"coredns": {"addonVersion": "v1.12.1-eksbuild.1"}}}}`))
	assert.Equal(t, roles+"dns", w.Sim.EKS.Get(upstreamWeb+dns).Text("serviceAccountRoleArn"))

	assert.Empty(t, w.change(web, "?updateMask=eks.addons.vpc-cni", `{}`))
	assert.NotNil(t, w.Sim.EKS.Get(upstreamWeb+cni), "removing the key leaves the add-on installed")

	w.editUpstream(upstreamWeb+dns, "status", "DEGRADED")
	w.Sync()
	assert.Contains(t, w.condition(web, "AddonsUnhealthy"), "coredns is DEGRADED")
	assert.False(t, w.Get(web).OK().Has("status.observed.eks.addons.vpc-cni"))

	require.NoError(t, w.Sim.EKS.Delete(upstreamWeb+dns))
	w.Sync()
	w.Post(web+":reconcile", `{"mode": "APPLY"}`).Succeeds()
	assert.NotNil(t, w.Sim.EKS.Get(upstreamWeb+dns))
}

func TestACreateThatFailsOnAnAddonKeepsItsCluster(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{"eks": {"bootstrapSelfManagedAddons": true, "addons": {"vpc-cni": {"addonVersion": "v0.0.1"}}},
		"initialNodePools": {"extra": ` + poolWith(`{}`) + `}}`).Fails("UPSTREAM_REFUSED")
	created := w.Sim.EKS.Get(upstreamWeb).Get("createdAt")

	w.Patch(web, `{"eks": {"addons": {"vpc-cni": {"addonVersion": "v1.20.0-eksbuild.1"}}}}`).Succeeds()
	retried := w.Post(web+":reconcile", `{"mode": "APPLY"}`).Succeeds()
	assert.Equal(t, []string{"install the add-on vpc-cni", "create the node group extra"}, retried.Column("metadata.steps", "description"))
	assert.Equal(t, created, w.Sim.EKS.Get(upstreamWeb).Get("createdAt"))
}

func TestAnAddonsSettings(t *testing.T) {
	w := newWorld(t)
	const path, addon = "eks.addons.aws-ebs-csi-driver", "/addons/aws-ebs-csi-driver"
	with := func(settings string) string { return `{"eks": {"addons": {"aws-ebs-csi-driver": {` + settings + `}}}}` }
	w.createWeb(`{}`).Succeeds()

	// One that failed to install exists with the wanted settings, and is still not done.
	w.Sim.Inject(simkit.Fault{Match: simkit.Writes, FailOperation: "it conflicts with a Helm release"})
	assert.Contains(t, w.Patch(web, with(``)).Fails("UPSTREAM_REFUSED").Text("error.message"), "Helm release")
	assert.Len(t, w.change(web, "", with(`"resolveConflicts": "OVERWRITE"`)), 2)
	assert.Equal(t, "true", w.Sim.Requests(simkit.On("DELETE", addon))[0].Query.Get("preserve"))

	w.change(web, "", with(`"configurationValues": "{\"a\": 1}", "tags": {"team": "storage"},
		"podIdentityAssociations": [{"serviceAccount": "ebs-csi-controller-sa", "roleArn": "`+roles+`ebs"}]`))
	got := w.Sim.EKS.Get(upstreamWeb + addon)
	assert.Equal(t, "storage", got.Text("tags.team"))
	assert.Len(t, got.Texts("podIdentityAssociations"), 1)

	w.change(web, "?updateMask="+path+".podIdentityAssociations,"+path+".tags.team", `{}`)
	got = w.Sim.EKS.Get(upstreamWeb + addon)
	assert.Empty(t, got.Get("tags"))
	assert.Empty(t, got.Get("podIdentityAssociations"))
	assert.JSONEq(t, `{"a": 1}`, got.Text("configurationValues"))

	w.editUpstream(upstreamWeb+addon, "namespaceConfig.namespace", "kube-system")
	w.refresh()
	w.Patch(web, with(`"namespaceConfig": {"namespace": "storage"}`)).Refused("INVALID_ARGUMENT")
}

func TestAccessEntriesFollowTheSpecExactly(t *testing.T) {
	w := newWorld(t)
	const dev = roles + "teams/dev"
	upstream := ekssim.AccessEntryName(upstreamWeb, dev)
	w.createWeb(`{}`).Succeeds()

	assert.Equal(t, []string{
		"change the authentication mode to API_AND_CONFIG_MAP", "change the authentication mode to API",
		"create the access entry of " + dev, "grant AmazonEKSViewPolicy to " + dev, "grant AmazonEKSEditPolicy to " + dev,
	}, w.change(web, "", entries(`"`+dev+`": {"kubernetesGroups": ["dev"], "accessPolicies": [`+viewAll+`, `+editShop+`]}`)))
	assert.Len(t, w.Sim.EKS.AccessPolicies(upstream), 2)

	w.editUpstream(upstream, "username", "developer")
	w.editUpstream(upstream, "kubernetesGroups", []string{"dev", "root"})
	w.Sync()
	assert.Len(t, w.Get(web).OK().Objects("status.drift"), 1)

	// Taking the last group and the last policy out revokes them.
	w.change(web, "?updateMask=eks.accessEntries", entries(`"`+dev+`": {"tags": {"team": "dev"}}`))
	assert.Empty(t, w.Sim.EKS.AccessPolicies(upstream))
	assert.Empty(t, w.Sim.EKS.Get(upstream).Get("kubernetesGroups"))
	assert.Equal(t, "developer", w.Sim.EKS.Get(upstream).Text("username"))
	w.Patch(web, entries(`"`+dev+`": {"type": "EC2_LINUX"}`)).Refused("INVALID_ARGUMENT")

	// An entry that the spec never had is left alone, even if a mask names it.
	theirs := ekssim.AccessEntryName(upstreamWeb, roles+"theirs")
	require.NoError(t, w.Sim.EKS.Create(theirs, nil))
	assert.Equal(t, []string{"delete the access entry of " + dev}, w.change(web, "?updateMask=eks.accessEntries,eks.accessEntries.%60"+roles+"theirs%60", `{}`))
	assert.Nil(t, w.Sim.EKS.Get(upstream))
	assert.NotNil(t, w.Sim.EKS.Get(theirs))
}

func TestAsManyAccessEntriesAsTheLimitAreRead(t *testing.T) {
	w := newWorld(t)
	w.createWeb(entries(``)).Succeeds()
	var keys []string
	for i := range 101 {
		principal := fmt.Sprint(roles, "team-", i)
		require.NoError(t, w.Sim.EKS.Create(ekssim.AccessEntryName(upstreamWeb, principal), nil))
		keys = append(keys, `"`+principal+`": {}`)
	}
	assert.Contains(t, w.Patch(web, entries(strings.Join(keys, ","))).Refused("INVALID_ARGUMENT").Text("error.message"), "the limit is 100")
	assert.Empty(t, w.change(web, "", entries(strings.Join(keys[1:], ","))))
	assert.Len(t, w.Get(web).OK().Get("status.observed.eks.accessEntries"), 100)
}

func TestTheProvidersOwnAccessEntryStays(t *testing.T) {
	for name, own := range map[string]string{"a user": "arn:aws:iam::123456789012:user/dev", "a role with a path": roles + "ops/fleetgate"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if name != "a user" {
				w.Patch(simAWS, `{"aws": {"roleArn": "`+own+`"}}`).OK()
			}
			upstream := ekssim.AccessEntryName(upstreamWeb, own)
			w.createWeb(entries(`"` + own + `": {"kubernetesGroups": ["ops"]}`)).Succeeds()
			assert.Equal(t, []string{"ops"}, w.Sim.EKS.Get(upstream).Texts("kubernetesGroups"))
			assert.Len(t, w.Sim.EKS.AccessPolicies(upstream), 1, "it keeps the policy that EKS gave it")

			refusal := w.Patch(web+"?updateMask=eks.accessEntries", `{}`).Refused("INVALID_ARGUMENT")
			assert.Contains(t, refusal.Text("error.message"), "the provider's own access entry")

			w.Patch(web, `{"management": {"initOnlyFields": ["eks.accessEntries"]}}`).Succeeds()
			assert.Empty(t, w.change(web, "?updateMask=eks.accessEntries", `{}`))
			assert.NotNil(t, w.Sim.EKS.Get(upstream))
		})
	}
}
