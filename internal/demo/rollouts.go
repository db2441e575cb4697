package demo

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var approvers = []string{"group:platform", iam.DevPrincipal}

// rollouts are each left in another state.
var rollouts = []*v1.Rollout{{
	State:       v1.Rollout_RUNNING,
	Name:        "rollouts/upgrade-1-34",
	Description: new("Move the shop and search to Kubernetes 1.34"),
	Filter:      "labels.team=shop OR labels.team=search",
	Change:      &v1.Rollout_Upgrade_{Upgrade: &v1.Rollout_Upgrade{Version: "1.34"}},
	Stages: []*v1.Rollout_Stage{
		{Id: "dev", Filter: "labels.env=dev", MaxConcurrent: 5},
		{Id: "staging", Filter: "labels.env=staging", MaxConcurrent: 2, Soak: durationpb.New(15 * time.Second), Approvers: approvers},
		{Id: "prod", MaxConcurrent: 3, MaxFailures: 1, Approvers: approvers},
	},
}, {
	State:       v1.Rollout_PLANNED,
	Name:        "rollouts/cost-reports",
	Description: new("Turn on GKE's cost reports, which the blueprint's second revision has"),
	Filter:      `blueprint.name="blueprints/gke-standard"`,
	Change:      &v1.Rollout_Blueprint{Blueprint: &v1.Rollout_BlueprintChange{Name: "blueprints/gke-standard"}},
	Stages: []*v1.Rollout_Stage{
		{Id: "non-prod", Filter: "labels.env=dev OR labels.env=staging", MaxConcurrent: 4},
		{Id: "prod", MaxConcurrent: 2},
	},
}, {
	State:       v1.Rollout_SUCCEEDED,
	Name:        "projects/research/rollouts/cost-center",
	Description: new("Label every cluster with its cost center"),
	Change: &v1.Rollout_Patch_{Patch: &v1.Rollout_Patch{
		Values: &v1.Rollout_Patch_Cluster{Cluster: &v1.Cluster{Labels: map[string]string{"cost-center": "4711"}}},
	}},
	Stages: []*v1.Rollout_Stage{{Id: "all", MaxConcurrent: 5}},
}}

func (d *demo) runRollouts(ctx context.Context) error {
	ctx = as(ctx, platformLead, "This quarter's maintenance")
	_, err := d.api.ModifyBlueprint(ctx, "blueprints/gke-standard", func(b *v1.Blueprint) (err error) {
		gke := b.GetCluster().GetFields()["gke"].GetStructValue()
		gke.Fields["costManagementConfig"], err = structpb.NewValue(map[string]any{"enabled": true})
		return err
	})
	if err != nil {
		return err
	}
	return forEach(ctx, rollouts, d.runRollout)
}

// runRollout creates a rollout, and takes it to the state that it names.
func (d *demo) runRollout(ctx context.Context, want *v1.Rollout) error {
	name := want.GetName()
	_, err := d.api.Rollouts.CreateRollout(ctx, &v1.CreateRolloutRequest{Parent: parentOf(name), RolloutId: resource.Name(name).ID(), Rollout: want})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if _, err = d.api.WaitRollout(ctx, name, client.RolloutPlanned); err != nil || want.GetState() == v1.Rollout_PLANNED {
		return err
	}
	if _, err = d.api.Rollouts.StartRollout(ctx, &v1.StartRolloutRequest{Name: name}); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	got, err := d.api.WaitRollout(ctx, name, client.RolloutStopped)
	if err == nil && got.GetState() != want.GetState() {
		return fmt.Errorf("%s is %s: %s", name, got.GetState(), got.GetStatus().GetMessage())
	}
	return err
}
