package magnum

import (
	"context"
	"maps"
	"net/http"
	"strconv"

	"google.golang.org/protobuf/proto"

	magnumv1 "github.com/fleetgate/fleetgate/api/fleetgate/magnum/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func planCluster(change *platform.Change) ([]platform.Step, error) {
	switch {
	case change.Verb == platform.Delete:
		return []platform.Step{newStep("delete", "delete the cluster and its node groups", nil, v1.Step_DESTROYS, deleteCluster)}, nil
	case change.Observed == nil:
		return []platform.Step{newStep("create", "create the cluster and its default node groups", nil, v1.Step_IN_PLACE, createCluster)}, nil
	}
	return planClusterUpgrade(change), nil
}

// checkTemplate is resource.Rules.CheckTemplate. The steps check again, with the template as Magnum has it then.
func checkTemplate(cluster, template *resource.Object) error {
	// The spec has the changes that are still queued, and the observation has Magnum's defaults.
	spec, observed := asTemplate(template.Fields).GetMagnum(), asTemplate(template.Observed).GetMagnum()
	merged := &magnumv1.ClusterTemplate{}
	proto.Merge(merged, observed)
	proto.Merge(merged, spec)
	if merged.GetImageId() != observed.GetImageId() {
		merged.ImageKubeVersion = nil
	}
	switch name, running := string(template.Name), resource.AsCluster(cluster.Observed).GetMagnum(); {
	case running == nil || cluster.Absent():
		return checkNewCluster(resource.AsCluster(cluster.Fields).GetMagnum(), name, merged)
	case running.GetClusterTemplate() == name:
		return nil
	default:
		return checkUpgrade(running, name, merged)
	}
}

// checkNewCluster returns why a cluster driver would accept a cluster and then fail it, without giving a reason.
func checkNewCluster(cluster *magnumv1.Cluster, name string, template *magnumv1.ClusterTemplate) error {
	driver := driverOfTemplate(template)
	if count := cluster.GetMasterCount(); driver == clusterAPI && count > 0 && count%2 == 0 {
		return problem.Invalid("cluster.magnum.master_count", "is %d, and %s needs an odd number", count, driver)
	}
	return checkNetwork(driver, name, template)
}

// checkNetwork also catches the flannel that Magnum gives a template by default. capiHelm
// is let through, since its releases before 1.4 ignore the field and install Calico.
func checkNetwork(driver clusterDriver, name string, template *magnumv1.ClusterTemplate) error {
	if driver == clusterAPI && template.GetNetworkDriver() == flannel {
		return problem.Invalid("cluster."+fieldTemplate,
			"%s has the network_driver flannel, which %s refuses; use a template with calico or cilium", problem.Quote(name), driver)
	}
	return nil
}

func createCluster(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error) {
	spec := resource.AsCluster(change.Spec).GetMagnum()
	name, template, err := api.readTemplate(ctx, spec.GetClusterTemplate())
	if err != nil {
		return platform.Receipt{}, err
	}
	if err := checkNewCluster(spec, name, template); err != nil {
		return platform.Receipt{}, err
	}
	body := bodyOf(spec)
	body["name"], body["cluster_template_id"] = change.Ref.ID, body["cluster_template"]
	delete(body, "cluster_template")
	addLabels(body, map[string]string{resource.MarkerKey: change.Ref.Marker})
	for _, pool := range change.Pools {
		if err := addDefaultWorker(body, resource.AsPool(pool.Spec), template); err != nil {
			return platform.Receipt{}, err
		}
	}
	made, err := api.fetch(ctx, http.MethodPost, "clusters", body)
	if err != nil {
		return platform.Receipt{}, err
	}
	return stepHandle{Action: creating, Cluster: made.UUID}.receipt(made.UUID)
}

// addDefaultWorker puts default-worker's spec into the body of its cluster's create.
func addDefaultWorker(body object, workers *v1.NodePool, template *magnumv1.ClusterTemplate) error {
	for _, field := range defaultWorkerFields {
		if value, set := bodyOf(workers.GetMagnum())[field]; set {
			body[field] = value
		}
	}
	given, labels := body["labels"].(map[string]string), map[string]string{}
	if body["merge_labels"] == true {
		maps.Copy(labels, template.GetLabels())
	}
	maps.Copy(labels, given)
	settings := clusterSettings{driverOfTemplate(template), labels, template.GetLabels()}
	count, bounds := settings.initialSize(workers)
	body["node_count"] = count
	// A create has no field for the group's limits. Without this label capiHelm refuses
	// the cluster, and clusterAPI starts the group with no nodes.
	if settings.hasAutoscaler() && settings.driver != heat && given[minNodesLabel] == "" {
		given[minNodesLabel] = strconv.Itoa(int(bounds.Min))
		labels[minNodesLabel] = given[minNodesLabel]
	}
	return settings.checkLimits(defaultWorker, bounds)
}

func deleteCluster(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error) {
	cluster := apiObjectOf(change.Observed)
	if err := api.call(ctx, http.MethodDelete, clusterPath(cluster.UUID), nil, nil); err != nil {
		return platform.Receipt{}, err
	}
	return stepHandle{Action: deleting, Cluster: cluster.UUID}.receiptFor(cluster)
}
