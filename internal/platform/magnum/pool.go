package magnum

import (
	"cmp"
	"context"
	"net/http"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// defaultWorkerFields are those of default-worker's spec that its cluster's create can carry.
var defaultWorkerFields = []string{"flavor_id", "docker_volume_size"}

func planPool(change *platform.Change) ([]platform.Step, error) {
	switch {
	case change.Verb == platform.Delete:
		return []platform.Step{newStep("delete", "delete the node group and its nodes", nil, v1.Step_DESTROYS, deleteGroup)}, nil
	case change.Verb == platform.Create && change.Ref.ID == defaultWorker:
		return planDefaultLimits(change)
	case change.Observed == nil:
		return planGroupCreate(change)
	}
	resize, err := planSize(change)
	if err != nil {
		return nil, err
	}
	upgrade, err := planGroupUpgrade(change)
	return append(resize, upgrade...), err
}

func planGroupCreate(change *platform.Change) ([]platform.Step, error) {
	pool, cluster := resource.AsPool(change.Spec), specOf(change.Cluster)
	settings := settingsOf(cluster)
	_, bounds := settings.initialSize(pool)
	err := settings.checkLimits(change.Ref.ID, bounds)
	if err == nil && settings.driver.usesClusterAPI() {
		err = checkNotAhead(pool.GetMagnum().GetKubeTag(), cluster)
	}
	return []platform.Step{newStep("create", "create the node group "+change.Ref.ID, nil, v1.Step_IN_PLACE, createGroup)}, err
}

func createGroup(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error) {
	cluster, pool := apiObjectOf(change.Cluster), resource.AsPool(change.Spec)
	if err := checkAcceptsChange("cluster", cluster, true); err != nil {
		return platform.Receipt{}, err
	}
	body, own := bodyOf(pool.GetMagnum()), map[string]string{resource.MarkerKey: change.Ref.Marker}
	if tag := pool.GetMagnum().GetKubeTag(); tag != "" {
		own[kubeTag] = tag
		delete(body, kubeTag)
	}
	addLabels(body, own)
	count, bounds := settingsOf(specOf(change.Cluster)).initialSize(pool)
	body["name"], body["node_count"] = change.Ref.ID, count
	if bounds.Max != nil {
		body["min_node_count"], body["max_node_count"] = bounds.Min, bounds.Max
	}
	made, err := api.fetch(ctx, http.MethodPost, groupsPath(cluster.UUID), body)
	if err != nil {
		return platform.Receipt{}, err
	}
	return stepHandle{Action: creating, Cluster: cluster.UUID, Group: made.UUID}.receipt(made.UUID)
}

func deleteGroup(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error) {
	cluster, group := apiObjectOf(change.Cluster), apiObjectOf(change.Observed)
	if err := api.call(ctx, http.MethodDelete, groupPath(cluster.UUID, group.UUID), nil, nil); err != nil {
		return platform.Receipt{}, err
	}
	return stepHandle{Action: deleting, Cluster: cluster.UUID, Group: group.UUID}.receiptFor(group)
}

// updateGroup returns a sender of a write that is to have the given effect on a node group.
func updateGroup(effect stepHandle, write func(ctx context.Context, api *api, cluster, group *apiObject) error) sender {
	return func(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error) {
		if change.Observed == nil {
			return platform.Receipt{}, platform.Errorf(platform.NotFound, "the cluster has no node group %s", change.Ref.ID)
		}
		cluster, group := apiObjectOf(change.Cluster), apiObjectOf(change.Observed)
		// New limits must follow a resize at once where node_count is soon overwritten.
		joinsResize := effect.Limits != nil && settingsOf(specOf(change.Cluster)).overwritesCount()
		if err := cmp.Or(checkAcceptsChange("cluster", cluster, effect.KubeTag == ""), checkAcceptsChange("node group", group, joinsResize)); err != nil {
			return platform.Receipt{}, err
		}
		if err := write(ctx, api, cluster, group); err != nil {
			return platform.Receipt{}, err
		}
		effect.Action, effect.Cluster, effect.Group = updating, cluster.UUID, group.UUID
		return effect.receiptFor(group)
	}
}
