package magnum

import (
	"cmp"
	"context"
	"net/http"

	magnumv1 "github.com/fleetgate/fleetgate/api/fleetgate/magnum/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func planClusterUpgrade(change *platform.Change) []platform.Step {
	fields := change.FieldsIn(fieldTemplate)
	if len(fields) == 0 {
		return nil
	}
	pools := "every node pool"
	if driverOfStack(specOf(change.Observed).GetStackId()) == heat {
		pools = defaultWorker
	}
	description := "upgrade the control plane and " + pools + " to " + clusterKind.TemplateOf(change.Spec)
	return []platform.Step{newStep("upgrade", description, fields, v1.Step_ROLLS_NODES, upgradeCluster)}
}

// checkUpgrade returns why a cluster may not move to a template. No cluster driver refuses a
// downgrade, and the other refusals would leave the cluster UPDATE_FAILED.
func checkUpgrade(cluster *magnumv1.Cluster, name string, template *magnumv1.ClusterTemplate) error {
	next := driverOfTemplate(template)
	driver := cmp.Or(driverOfStack(cluster.GetStackId()), next)
	from, to := release(runningTag(cluster)), driver.releaseOf(template)
	switch {
	case next.usesClusterAPI() && next != driver:
		return problem.New(problem.VersionSkew, "the template %s is for the driver %s, and the cluster was built by %s; a cluster cannot change its driver",
			problem.Quote(name), next, driver)
	case to == "" && (driver == heat || driver == clusterAPI):
		return problem.New(problem.VersionSkew, "the template %s has no kube_tag label, which %s needs for an upgrade", problem.Quote(name), driver)
	case resource.CompareVersions(to, from) < 0:
		source := "kube_tag"
		if to != release(template.GetLabels()[kubeTag]) {
			source = "image"
		}
		return problem.New(problem.VersionSkew, "the %s of the template %s is at %s, below the %s that the cluster runs; nothing is ever downgraded",
			source, problem.Quote(name), problem.Quote(to), problem.Quote(from))
	}
	return checkNetwork(driver, name, template)
}

func upgradeCluster(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error) {
	cluster := apiObjectOf(change.Observed)
	if err := checkAcceptsChange("cluster", cluster, false); err != nil {
		return platform.Receipt{}, err
	}
	id := clusterKind.TemplateOf(change.Spec)
	name, template, err := api.readTemplate(ctx, id)
	if err != nil {
		return platform.Receipt{}, err
	}
	if err := api.addImageVersion(ctx, template, driverOfStack(cluster.StackID)); err != nil {
		return platform.Receipt{}, err
	}
	if err := checkUpgrade(specOf(change.Observed), name, template); err != nil {
		return platform.Receipt{}, err
	}
	if err := api.upgrade(ctx, cluster, id, object{}); err != nil {
		return platform.Receipt{}, err
	}
	return stepHandle{Action: updating, Cluster: cluster.UUID, Template: id}.receiptFor(cluster)
}

// planGroupUpgrade takes a group to its cluster's release. Only a Heat cluster's groups can be behind it.
func planGroupUpgrade(change *platform.Change) ([]platform.Step, error) {
	fields := change.FieldsIn(fieldKubeTag)
	if len(fields) == 0 {
		return nil, nil
	}
	tag := resource.AsPool(change.Spec).GetMagnum().GetKubeTag()
	if err := checkNotAhead(tag, specOf(change.Cluster)); err != nil {
		return nil, err
	}
	return []platform.Step{newStep("upgrade", "upgrade the node group to "+tag, fields, v1.Step_ROLLS_NODES, upgradeGroup(tag))}, nil
}

func checkNotAhead(tag string, cluster *magnumv1.Cluster) error {
	if running := runningTag(cluster); resource.CompareVersions(tag, running) > 0 {
		return problem.New(problem.VersionSkew, "%s is %s, which is newer than the cluster's %s; change the cluster's %s first",
			fieldKubeTag, problem.Quote(tag), problem.Quote(running), fieldTemplate)
	}
	return nil
}

// upgradeGroup takes a group to its cluster's template, the only one that Magnum allows.
func upgradeGroup(tag string) sender {
	return updateGroup(stepHandle{KubeTag: tag}, func(ctx context.Context, api *api, cluster, group *apiObject) error {
		if driver := driverOfStack(cluster.StackID); driver.usesClusterAPI() {
			return problem.New(problem.VersionSkew, "%s upgrades node groups only with their cluster; change the cluster's %s", driver, fieldTemplate)
		}
		_, template, err := api.readTemplate(ctx, cluster.TemplateID)
		if err != nil {
			return err
		}
		if offered := template.GetLabels()[kubeTag]; offered != tag {
			return problem.New(problem.VersionSkew,
				"%s is %s, but a node group can go only to its cluster's template, whose kube_tag is %s; change the cluster's %s first",
				fieldKubeTag, problem.Quote(tag), problem.Quote(offered), fieldTemplate)
		}
		return api.upgrade(ctx, cluster, cluster.TemplateID, object{"nodegroup": group.UUID})
	})
}

// upgrade sends an upgrade, to which body may add a node group.
func (a *api) upgrade(ctx context.Context, cluster *apiObject, template string, body object) error {
	body["cluster_template"], body["max_batch_size"] = template, 1 // Without a batch size Magnum answers 500.
	err := a.call(ctx, http.MethodPost, clusterPath(cluster.UUID)+"/actions/upgrade", body, nil)
	if !platform.Is(err, platform.Unavailable) {
		return err
	}
	// A cluster driver's exception comes back as a 500. capiHelm has stored the new
	// template by then, so the next read would make the upgrade look successful.
	if after, readErr := a.get(ctx, clusterPath(cluster.UUID)); readErr == nil && after.Status.failed() && after.statusVersion() != cluster.statusVersion() {
		return platform.Errorf(platform.Refused, "%s", after.reason())
	}
	return err
}
