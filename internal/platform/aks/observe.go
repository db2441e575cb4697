package aks

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	aksv1 "github.com/fleetgate/fleetgate/api/fleetgate/aks/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const conditionStopped = "Stopped"

// Observe implements platform.Client. The observation's Private is the answer's JSON.
func (c *client) Observe(ctx context.Context, ref platform.Ref) (*platform.Observation, error) {
	got, err := c.send(ctx, request{method: http.MethodGet, target: c.path(ref) + apiVersion})
	if err != nil {
		return nil, err
	}
	body, err := parseObject(got.body)
	if err != nil || at[string](body, "id") == "" || at[object](body, "properties") == nil {
		return nil, errMalformed()
	}
	observe := observeCluster
	if ref.Type == resource.NodePool {
		observe = observePool
	}
	found := observe(body)
	found.Private = got.body
	return found, nil
}

func observeCluster(body object) *platform.Observation {
	spec := new(aksv1.ManagedCluster)
	fromBody(resource.Cluster, body, spec)
	if proxy := spec.GetHttpProxyConfig(); proxy != nil {
		proxy.HttpProxy, proxy.HttpsProxy = withoutLogin(proxy.HttpProxy), withoutLogin(proxy.HttpsProxy)
	}
	found := &platform.Observation{
		Name:     at[string](body, "id"),
		UID:      spec.GetResourceUid(),
		Marker:   markerIn(spec.GetTags()),
		Location: strings.ToLower(strings.ReplaceAll(at[string](body, "location"), " ", "")),
		Spec: &v1.Cluster{
			Version: versionOf(spec.GetCurrentKubernetesVersion(), at[string](body, "properties", "kubernetesVersion")),
			Spec:    &v1.Cluster_Aks{Aks: spec},
		},
	}
	if host := cmp.Or(spec.GetFqdn(), spec.GetPrivateFqdn()); host != "" {
		found.Endpoint = "https://" + host
	}
	found.Health, found.Message = healthOf(spec.GetProvisioningState(), spec.GetStatus().GetProvisioningError())
	pools := inlinePools(body)
	found.NodeCount = countNodes(pools)
	// A broken leftover of a create is deleted when the create is tried again. One with working nodes may be in use.
	if found.Health == platform.Broken && slices.ContainsFunc(pools, func(pool platform.Listed) bool { return pool.Health == platform.Ready }) {
		found.Health = platform.Degraded
	}
	if isStopped(spec.GetPowerState()) {
		found.Conditions = []*v1.Condition{{Type: conditionStopped, Message: "the cluster is stopped, and cannot change until `az aks start` starts it"}}
	}
	return found
}

// inlinePools returns the pools that a cluster's answer has in it.
func inlinePools(cluster object) (pools []platform.Listed) {
	for _, profile := range at[[]any](cluster, "properties", "agentPoolProfiles") {
		if name := at[string](profile, "name"); name != "" {
			found := observePool(object{"id": at[string](cluster, "id") + "/agentPools/" + name, "properties": profile})
			pools = append(pools, platform.Listed{ID: name, Observation: found})
		}
	}
	return pools
}

func observePool(body object) *platform.Observation {
	spec := new(aksv1.AgentPool)
	fromBody(resource.NodePool, body, spec)
	pool := &v1.NodePool{
		Version: versionOf(spec.GetCurrentOrchestratorVersion(), at[string](body, "properties", "orchestratorVersion")),
		Spec:    &v1.NodePool_Aks{Aks: spec},
	}
	observeSize(pool, at[object](body, "properties"))
	found := &platform.Observation{Name: at[string](body, "id"), Marker: markerIn(spec.GetTags()), Spec: pool}
	found.Health, found.Message = healthOf(spec.GetProvisioningState(), spec.GetStatus().GetProvisioningError())
	if isStopped(spec.GetPowerState()) {
		found.Conditions = []*v1.Condition{{Type: conditionStopped, Message: "the pool is stopped, and has no nodes"}}
	}
	return found
}

func markerIn(tags map[string]string) string {
	if key := keyLike(tags, resource.MarkerKey); key != "" {
		return tags[key]
	}
	return ""
}

// versionOf prefers the release that runs. The one that was asked for shows as soon as an upgrade starts.
func versionOf(current, wanted string) *string {
	if version := cmp.Or(current, wanted); version != "" {
		return &version
	}
	return nil
}

func healthOf(state string, failure *aksv1.ErrorDetail) (platform.Health, string) {
	switch lower := strings.ToLower(state); {
	case lower == "creating":
		return platform.Creating, ""
	case lower == "deleting":
		return platform.Deleting, ""
	case hasFailed(state):
		reason := azureError{failure.GetCode(), failure.GetMessage()}.String()
		return platform.Broken, strings.TrimSuffix("its provisioningState is "+state+": "+reason, ": ")
	case strings.HasSuffix(lower, "ing"): // AKS has many of these, and adds more.
		return platform.Updating, "its provisioningState is " + state
	}
	return platform.Ready, ""
}

func hasFailed(state string) bool {
	return strings.EqualFold(state, "Failed") || strings.EqualFold(state, "Canceled")
}

func provisioningState(doc resource.Doc) string {
	return cmp.Or(resource.AsCluster(doc).GetAks().GetProvisioningState(), resource.AsPool(doc).GetAks().GetProvisioningState())
}

func isStopped(power *aksv1.PowerState) bool { return strings.EqualFold(power.GetCode(), "Stopped") }

// proxyLogin matches the start of a proxy's URL, if that has a user and perhaps a password.
var proxyLogin = regexp.MustCompile(`^(\w+://)?.*@`)

func withoutLogin(proxy *string) *string {
	if proxy == nil {
		return nil
	}
	return new(proxyLogin.ReplaceAllString(*proxy, "$1"))
}
