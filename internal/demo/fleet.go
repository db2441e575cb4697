package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

//go:embed fleet/*.yaml
var files embed.FS

// misconfigured is the cluster whose create is meant to fail.
const misconfigured = "projects/stores/clusters/depot-porto"

// createFrom creates the resources in some of the files, and waits for them.
func (d *demo) createFrom(ctx context.Context, names ...string) error {
	var manifests []*manifest.Manifest
	for _, name := range names {
		content, err := files.ReadFile("fleet/" + name)
		if err != nil {
			return err
		}
		loaded, err := manifest.Load([]string{yamlfile.Stdin}, bytes.NewReader(content))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		manifests = append(manifests, loaded...)
	}
	for _, collection := range resource.Collections {
		members := slices.DeleteFunc(slices.Clone(manifests), func(m *manifest.Manifest) bool { return m.Collection != collection })
		err := forEach(ctx, members, func(ctx context.Context, m *manifest.Manifest) error {
			err := d.create(ctx, m)
			if _, failed := errors.AsType[*client.OperationError](err); err == nil || failed && m.Name == misconfigured {
				return nil
			}
			return fmt.Errorf("%s: %w", m.Name, err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) create(ctx context.Context, m *manifest.Manifest) (err error) {
	parent, id := parentOf(string(m.Name)), m.Name.ID()
	var op *client.Operation
	switch r := m.Resource.(type) {
	case *v1.Project:
		_, err = d.api.Projects.CreateProject(ctx, &v1.CreateProjectRequest{ProjectId: id, Project: r})
	case *v1.Blueprint:
		_, err = d.api.Blueprints.CreateBlueprint(ctx, &v1.CreateBlueprintRequest{Parent: parent, BlueprintId: id, Blueprint: r})
	case *v1.Guardrail:
		_, err = d.api.Guardrails.CreateGuardrail(ctx, &v1.CreateGuardrailRequest{Parent: parent, GuardrailId: id, Guardrail: r})
	case *v1.ClusterTemplate:
		op, err = d.api.ClusterTemplates.CreateClusterTemplate(ctx, &v1.CreateClusterTemplateRequest{Parent: parent, ClusterTemplateId: id, ClusterTemplate: r})
	case *v1.Cluster:
		op, err = d.api.Clusters.CreateCluster(ctx, &v1.CreateClusterRequest{Parent: parent, ClusterId: id, Cluster: r})
	default:
		return fmt.Errorf("the demo cannot create a %s", m.Collection.Noun)
	}
	if op != nil {
		_, err = d.api.Wait(ctx, op)
	}
	return err
}

// parentOf returns the project that holds a resource, or "" for the root, as requests spell it.
func parentOf(name string) string {
	if !strings.HasPrefix(name, "projects/") {
		return ""
	}
	return string(resource.Name(name).Parent())
}

func (d *demo) createTeams(ctx context.Context) error {
	if err := d.grant(ctx, "root", rootBindings); err != nil {
		return err
	}
	ctx = as(ctx, platformLead, "")
	if err := d.createFrom(ctx, "projects.yaml", "blueprints.yaml"); err != nil {
		return err
	}
	return forEach(ctx, teams, func(ctx context.Context, team string) error {
		return d.grant(ctx, "projects/"+team, teamBindings(team))
	})
}

func (d *demo) createClusters(ctx context.Context) error {
	return d.createFrom(as(ctx, pipeline, "Apply the fleet's repository"),
		"clusters-from-blueprints.yaml", "clusters-in-clouds.yaml", "clusters-on-premises.yaml")
}

func (d *demo) createGuardrails(ctx context.Context) error {
	return d.createFrom(as(ctx, platformLead, "Agreed in the security review"), "guardrails.yaml")
}
