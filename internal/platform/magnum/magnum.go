// Package magnum is the driver for OpenStack Magnum.
package magnum

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	magnumv1 "github.com/fleetgate/fleetgate/api/fleetgate/magnum/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Driver serves Magnum's cluster templates, clusters and node groups. The zero value is ready to use.
type Driver struct {
	// Grace is how long accepted work may show no effect before it counts as
	// dropped and is sent again, 30 seconds if zero. A cluster's create, which
	// is not safe to repeat, gets ten times as long. It is also how often Keystone
	// is asked again for a region that its catalog lacks.
	Grace time.Duration
}

var _ platform.Driver = Driver{}

const (
	defaultWorker = "default-worker"
	defaultMaster = "default-master"
	masterRole    = "master"

	fieldLabels   = "magnum.labels"
	fieldTemplate = "magnum.cluster_template"
	fieldKubeTag  = "magnum.kube_tag"

	// settleFactor allows for the queue between Magnum's API and its conductor.
	settleFactor = 4
)

var (
	names = resource.IDRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]{0,241}$`),
		Description: "1 to 242 letters, digits, underscores, dots and hyphens, starting with a letter",
	}
	regions = resource.IDRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.: -]{0,254}$`),
		Description: "a region in the cloud's catalog, such as RegionOne",
	}

	equivalents = map[string]func(want, got protoreflect.Value) bool{
		// A kube_tag is a minimum, like the portable version, since a cluster's upgrade can take its pools along.
		fieldKubeTag: func(want, got protoreflect.Value) bool {
			return release(want.String()) == release(got.String()) || resource.CompareVersions(want.String(), got.String()) < 0
		},
		// Magnum does not keep merge_labels, and only a skipped label shows that it was off.
		"magnum.merge_labels": func(want, got protoreflect.Value) bool { return !want.Bool() || got.Bool() },
	}
)

// A template's marker is its UUID, which Magnum lets us choose. A label would be
// inherited by every cluster made from it, so MarkerPath here only reserves the key.
var templateKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type:       resource.Template,
		Kind:       v1.Kind_MAGNUM,
		IDs:        names,
		AssignsID:  true,
		Locations:  regions,
		MarkerPath: fieldLabels,
		Validate:   validateTemplate,
	},
	Cloud: openStack,
}

var clusterKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type:           resource.Cluster,
		Kind:           v1.Kind_MAGNUM,
		IDs:            names,
		AssignsID:      true,
		Locations:      regions,
		MarkerPath:     fieldLabels,
		TemplatePath:   fieldTemplate,
		OperatorFields: []string{fieldTemplate},
		Unsupported:    map[string]string{resource.FieldVersion: fieldTemplate},
		Validate:       validateCluster,
		CheckTemplate:  checkTemplate,
		Equivalent:     equivalents,
	},
	Cloud:            openStack,
	DeleteCascades:   true,
	ReportsNodeCount: true,
	BuiltInPools:     []string{defaultWorker},
	SettleFactor:     settleFactor,
}

// A pool names a release and not a template, since Magnum records no template for a node group.
var poolKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type:           resource.NodePool,
		Kind:           v1.Kind_MAGNUM,
		IDs:            names,
		MarkerPath:     fieldLabels,
		OperatorFields: []string{fieldKubeTag},
		Unsupported:    map[string]string{resource.FieldVersion: fieldKubeTag + ", after the cluster's " + fieldTemplate},
		Validate:       validatePool,
		Equivalent:     equivalents,
		CountIsLimits:  true,
		Sizing:         resource.Sizing{DefaultNodeCount: 1},
		Replacing:      replacing,
	},
	Cloud:        openStack,
	SettleFactor: settleFactor,
}

// Kinds implements platform.Driver.
func (Driver) Kinds() []*platform.KindInfo {
	return []*platform.KindInfo{templateKind, clusterKind, poolKind}
}

// Plan implements platform.Driver.
func (Driver) Plan(change *platform.Change) ([]platform.Step, error) {
	kind, plan := poolKind, planPool
	switch change.Ref.Type {
	case resource.Template:
		kind, plan = templateKind, planTemplate
	case resource.Cluster:
		kind, plan = clusterKind, planCluster
	}
	if err := kind.CheckVerb(change.Verb); err != nil {
		return nil, err
	}
	return plan(change)
}

// Connect implements platform.Driver.
func (d Driver) Connect(_ context.Context, account platform.Account) (platform.Client, error) {
	grace := cmp.Or(d.Grace, 30*time.Second)
	s, err := newSession(account)
	if err != nil {
		return nil, err
	}
	s.catalogLife = grace
	return &client{session: s, grace: grace}, nil
}

type client struct {
	*session
	grace time.Duration
}

var (
	_ platform.KubeconfigGenerator = (*client)(nil)
	_ platform.Lister              = (*client)(nil)
	_ platform.AccountScoped       = (*client)(nil)
	_ platform.VersionLister       = (*client)(nil)
)

// sender makes a step's one write. Plan puts it in Step.Private, and Start calls it.
type sender func(ctx context.Context, api *api, change *platform.Change) (platform.Receipt, error)

// Start implements platform.Client.
func (c *client) Start(ctx context.Context, change *platform.Change, step platform.Step) (platform.Receipt, error) {
	api, err := c.regionAPI(ctx, change.Ref.Location)
	switch {
	case errors.Is(err, errNoRegion) && change.Verb == platform.Create:
		// The engine then notes that no create is outstanding, and fails after a few more tries.
		return platform.Receipt{}, platform.Errorf(platform.NotFound, "%v", err)
	case err != nil:
		return platform.Receipt{}, err
	}
	return step.Private.(sender)(ctx, api, change)
}

// asTemplate returns nil, whose getters work, for a Doc of another type.
func asTemplate(doc resource.Doc) *v1.ClusterTemplate {
	template, _ := doc.(*v1.ClusterTemplate)
	return template
}

// specOf returns the Magnum fields of an observed cluster, or nil.
func specOf(cluster *platform.Observation) *magnumv1.Cluster {
	if cluster == nil {
		return nil
	}
	return resource.AsCluster(cluster.Spec).GetMagnum()
}
