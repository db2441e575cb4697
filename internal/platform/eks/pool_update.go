package eks

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	eksv1 "github.com/fleetgate/fleetgate/api/fleetgate/eks/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	fieldLabels          = "eks.labels"
	fieldTaints          = "eks.taints"
	fieldUpdateConfig    = "eks.update_config"
	fieldRepairConfig    = "eks.node_repair_config"
	fieldWarmPool        = "eks.warm_pool_config"
	fieldRelease         = "eks.release_version"
	fieldTemplateVersion = "eks.launch_template.version"
)

// alternatives are the pairs of fields of which a node group has only one.
var alternatives = [][2]string{
	{fieldUpdateConfig + ".max_unavailable", fieldUpdateConfig + ".max_unavailable_percentage"},
	{fieldRepairConfig + ".max_parallel_nodes_repaired_count", fieldRepairConfig + ".max_parallel_nodes_repaired_percentage"},
	{fieldRepairConfig + ".max_unhealthy_node_threshold_count", fieldRepairConfig + ".max_unhealthy_node_threshold_percentage"},
}

// planUpdatePool rolls the nodes last, so that the roll follows the new settings.
func planUpdatePool(change *platform.Change) ([]platform.Step, error) {
	return planAll(change, []planFunc{planTags, planPoolSettings, planTaints, planSize, planPoolVersion})
}

type poolConfigInput = eks.UpdateNodegroupConfigInput

func updatePoolConfig(change *platform.Change, input poolConfigInput) write {
	return func(ctx context.Context, s *session) (platform.Receipt, error) {
		input := input
		input.ClusterName, input.NodegroupName = &change.Ref.Cluster.ID, &change.Ref.ID
		answer, err := s.api.UpdateNodegroupConfig(ctx, &input)
		if err != nil {
			return platform.Receipt{}, err
		}
		return receiptOf(answer.Update, "")
	}
}

func planPoolSettings(change *platform.Change) ([]platform.Step, error) {
	fields := fieldsIn(change, fieldLabels, fieldUpdateConfig, fieldRepairConfig, fieldWarmPool)
	if len(fields) == 0 {
		return nil, nil
	}
	result := change.Result(fields)
	for _, pair := range alternatives {
		for i, name := range pair {
			if len(change.FieldsIn(name)) > 0 {
				resource.NodePool.Path(pair[1-i]).Clear(result)
			}
		}
	}
	group, input := nodegroupOf(result), poolConfigInput{Labels: labelChanges(change)}
	if len(change.FieldsIn(fieldUpdateConfig)) > 0 {
		input.UpdateConfig = toSDK[types.NodegroupUpdateConfig](group.GetUpdateConfig())
	}
	if len(change.FieldsIn(fieldRepairConfig)) > 0 {
		input.NodeRepairConfig = toSDK[types.NodeRepairConfig](group.GetNodeRepairConfig())
	}
	if len(change.FieldsIn(fieldRepairConfig+".node_repair_config_overrides")) > 0 {
		input.NodeRepairConfig.NodeRepairConfigOverrides = orEmpty(input.NodeRepairConfig.NodeRepairConfigOverrides)
	}
	if len(change.FieldsIn(fieldWarmPool)) > 0 {
		input.WarmPoolConfig = toSDK[types.WarmPoolConfig](group.GetWarmPoolConfig())
	}
	return []platform.Step{newStep("settings", "change the node group's settings", fields, inPlace, updatePoolConfig(change, input))}, nil
}

func labelChanges(change *platform.Change) *types.UpdateLabelsPayload {
	paths := change.FieldsIn(fieldLabels)
	if len(paths) == 0 {
		return nil
	}
	labels, set := &types.UpdateLabelsPayload{}, map[string]string{}
	for _, path := range paths {
		if value, wanted := path.Get(change.Spec); wanted {
			set[path.Last().Key], labels.AddOrUpdateLabels = value.String(), set
		} else {
			labels.RemoveLabels = append(labels.RemoveLabels, path.Last().Key)
		}
	}
	return labels
}

// planTaints adds before it removes, in two calls: EKS refuses a key that is in both of a call's lists.
func planTaints(change *platform.Change) (steps []platform.Step, _ error) {
	fields := change.FieldsIn(fieldTaints)
	if len(fields) == 0 {
		return nil, nil
	}
	want, got := nodegroupOf(change.Spec).GetTaints(), nodegroupOf(change.Observed.Spec).GetTaints()
	if added := taintsNotIn(want, got, sameTaint); len(added) > 0 {
		input := poolConfigInput{Taints: &types.UpdateTaintsPayload{AddOrUpdateTaints: added}}
		steps = append(steps, newStep("addTaints", "set taints", fields, inPlace, updatePoolConfig(change, input)))
	}
	if removed := taintsNotIn(got, want, sameKeyAndEffect); len(removed) > 0 {
		input := poolConfigInput{Taints: &types.UpdateTaintsPayload{RemoveTaints: removed}}
		steps = append(steps, newStep("removeTaints", "remove taints", fields, inPlace, updatePoolConfig(change, input)))
	}
	return steps, nil
}

func taintsNotIn(taints, others []*eksv1.Taint, same func(a, b *eksv1.Taint) bool) (missing []types.Taint) {
	for _, taint := range taints {
		if !slices.ContainsFunc(others, func(other *eksv1.Taint) bool { return same(taint, other) }) {
			missing = append(missing, *toSDK[types.Taint](taint))
		}
	}
	return missing
}

func sameKeyAndEffect(a, b *eksv1.Taint) bool {
	return a.GetKey() == b.GetKey() && a.GetEffect() == b.GetEffect()
}

func sameTaint(a, b *eksv1.Taint) bool { return sameKeyAndEffect(a, b) && a.GetValue() == b.GetValue() }

// planPoolVersion changes the version, the image's release and the launch template's version in one roll.
func planPoolVersion(change *platform.Change) ([]platform.Step, error) {
	fields := fieldsIn(change, resource.FieldVersion, fieldRelease, fieldTemplateVersion)
	if len(fields) == 0 {
		return nil, nil
	}
	result, actual := resource.AsPool(change.Result(fields)), nodegroupOf(change.Observed.Spec)
	upgrades, releases := len(change.FieldsIn(resource.FieldVersion)) > 0, len(change.FieldsIn(fieldRelease)) > 0
	// A version is always named, since without one the node group jumps to its cluster's.
	input := eks.UpdateNodegroupVersionInput{ClusterName: &change.Ref.Cluster.ID, NodegroupName: &change.Ref.ID, Version: result.Version}
	if releases || !upgrades {
		input.ReleaseVersion = result.GetEks().ReleaseVersion // Without one, EKS takes the version's newest.
	}
	if actual.GetAmiType() == string(types.AMITypesCustom) {
		if upgrades || releases {
			return nil, problem.Invalid("node_pool."+fields[0].String(), "comes from the launch template's custom image; change %s instead", fieldTemplateVersion)
		}
		input.Version, input.ReleaseVersion = nil, nil
	}
	description := "replace the nodes with those of the release " + result.GetEks().GetReleaseVersion()
	if len(change.FieldsIn(fieldTemplateVersion)) > 0 {
		if actual.GetLaunchTemplate() == nil {
			return nil, problem.Invalid("node_pool."+fieldTemplateVersion, "cannot be set, since the node group was created without a launch template")
		}
		template := result.GetEks().GetLaunchTemplate()
		if input.LaunchTemplate = toSDK[types.LaunchTemplateSpecification](template); template.Id != nil {
			input.LaunchTemplate.Name = nil
		}
		description = "replace the nodes with those of the launch template's version " + template.GetVersion()
	}
	if upgrades {
		description = "upgrade the nodes to " + result.GetVersion()
	}
	return []platform.Step{newStep("version", description, fields, rolls, func(ctx context.Context, s *session) (platform.Receipt, error) {
		answer, err := s.api.UpdateNodegroupVersion(ctx, new(input))
		if err != nil {
			return platform.Receipt{}, err
		}
		return receiptOf(answer.Update, "")
	})}, nil
}
