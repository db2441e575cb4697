package convert

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// collections has the key in kinds for each of Crossplane's types.
var collections = map[string]string{
	"containeraws/Cluster": "awsClusters", "containeraws/NodePool": "awsNodePools",
	"containerazure/Cluster": "azureClusters", "containerazure/NodePool": "azureNodePools",
	"containerattached/Cluster": "attachedClusters",
}

// managedResource is a Kubernetes object, and most likely one of Crossplane's.
type managedResource struct {
	yamlfile.Node
	spec yamlfile.Node
	// service is the start of its API group, such as containeraws.
	service, kind, namespace, name, upstreamID string
}

func (c *converter) identify(n yamlfile.Node) *managedResource {
	m := &managedResource{
		Node: n, spec: c.at(n, "spec"), kind: c.text(n, "kind"),
		namespace: c.text(n, "metadata", "namespace"), name: c.text(n, "metadata", "name"),
	}
	group, _, _ := strings.Cut(c.text(n, "apiVersion"), "/")
	if service, rest, _ := strings.Cut(group, "."); rest == "gcp.upbound.io" || rest == "gcp.m.upbound.io" {
		m.service = service
		m.upstreamID = path.Base(cmp.Or(c.text(n, "metadata", "annotations", "crossplane.io/external-name"), c.text(c.parameter(m, "name")), m.name))
	}
	return m
}

// parameter returns a field of forProvider, else of initProvider.
func (c *converter) parameter(m *managedResource, key string) yamlfile.Node {
	if n := c.at(m.spec, "forProvider", key); !n.IsNull() {
		return n
	}
	return c.at(m.spec, "initProvider", key)
}

// crossplane converts m. Its references are looked up in all.
func (c *converter) crossplane(m *managedResource, all []*managedResource) {
	k, known := kinds[collections[m.service+"/"+m.kind]]
	switch {
	case m.service == "container" && (m.kind == "Cluster" || m.kind == "NodePool"):
		c.fail(m.Errorf("Crossplane's GKE resources have Terraform's shape, and cannot be converted; " +
			"adopt the cluster with `fleetgate import`, or convert the output of `gcloud container clusters describe`"))
		return
	case !known:
		c.warn(m.Node, "a %s has no counterpart, and is left out", problem.Quote(m.kind))
		return
	}
	doc, initOnly := c.parameters(m, k)
	management := c.management(m, initOnly)
	k.of.Path("management").Set(doc, protoreflect.ValueOfMessage(management.ProtoReflect()))
	if m.upstreamID != m.name {
		setText(doc, "upstream_id", m.upstreamID)
	}
	c.warnOfRest(m)

	o := origin{project: c.text(c.parameter(m, "project")), location: c.text(c.parameter(m, "location")), cluster: m.name}
	if cluster, ok := doc.(*v1.Cluster); ok {
		c.completeCluster(m, k, cluster, all)
	} else if o.cluster, o.pool = c.clusterOf(m, all), m.name; o.cluster == "" {
		return
	}
	c.addAt(m.Node, doc, o)
}

// parameters lays forProvider over initProvider, and returns the paths that only the latter has.
func (c *converter) parameters(m *managedResource, k kind) (doc resource.Doc, initOnly []string) {
	skip := []string{"project"}
	if k.of == resource.NodePool {
		skip = append(skip, "cluster", "clusterRef", "clusterSelector")
	} else if k.spec == "azure" {
		skip = append(skip, "clientRef", "clientSelector")
	}
	r := reader{converter: c, terraform: true}
	managed := k.read(r, c.at(m.spec, "forProvider"), skip...)
	doc = k.read(r, c.at(m.spec, "initProvider"), skip...)
	for _, leaf := range fieldpath.Leaves(doc) {
		if !leaf.Has(managed) {
			initOnly = append(initOnly, leaf.String())
		}
	}
	slices.Sort(initOnly)
	fieldpath.Merge(doc, managed)
	return doc, initOnly
}

func (c *converter) completeCluster(m *managedResource, k kind, cluster *v1.Cluster, all []*managedResource) {
	setText(cluster, "provider", cmp.Or(c.provider, "providers/"+cmp.Or(c.text(m.spec, "providerConfigRef", "name"), "default")))
	// Terraform takes a bare project where the API takes its name.
	if project, set := k.of.Path(k.spec + ".fleet.project").Get(cluster); set {
		setText(cluster, k.spec+".fleet.project", "projects/"+strings.TrimPrefix(project.String(), "projects/"))
	}
	if cluster.GetAzure() != nil && cluster.GetAzure().GetAzureClient() == "" {
		setText(cluster, "azure.azure_client", c.clientOf(m, all))
	}
}

// management follows managementPolicies, whose default allows everything.
func (c *converter) management(m *managedResource, initOnly []string) *v1.Management {
	given, policies := c.at(m.spec, "managementPolicies"), []string{}
	for _, item := range c.list(given) {
		policy := c.text(item)
		if policies = append(policies, policy); !slices.Contains([]string{"*", "Observe", "Create", "Update", "Delete", "LateInitialize"}, policy) {
			c.fail(item.Errorf("%s must be *, Observe, Create, Update, Delete or LateInitialize", problem.Quote(policy)))
		}
	}
	may := func(action string) bool {
		return given.IsNull() || slices.Contains(policies, "*") || slices.Contains(policies, action)
	}
	result := &v1.Management{Mode: v1.Management_MANAGE.Enum(), InitOnlyFields: initOnly}
	switch {
	case !given.IsNull() && len(policies) == 0:
		result.Mode = v1.Management_PAUSED.Enum()
	case !may("Create") && !may("Update") && !may("Delete"):
		result.Mode = v1.Management_OBSERVE.Enum()
	case !may("Update"):
		result.InitOnlyFields = []string{"*"}
	}
	if c.text(m.Node, "metadata", "annotations", "crossplane.io/paused") == "true" {
		result.Mode = v1.Management_PAUSED.Enum()
	}
	if len(policies) > 0 && !may("Create") {
		c.warn(given, "lacks Create, which a manifest cannot say; run `fleetgate import` before you apply it")
	}
	switch policy := c.text(m.spec, "deletionPolicy"); {
	case policy != "" && policy != "Orphan" && policy != "Delete":
		c.fail(c.at(m.spec, "deletionPolicy").Errorf("%s must be Delete or Orphan", problem.Quote(policy)))
	case policy == "Orphan" || !may("Delete"):
		result.DeletionPolicy = v1.Management_ORPHAN.Enum()
	}
	return result
}

// warnOfRest covers the parts of a spec that nothing else reads.
func (c *converter) warnOfRest(m *managedResource) {
	for _, entry := range c.entries(m.spec) {
		switch entry.Key {
		case "forProvider", "initProvider", "managementPolicies", "deletionPolicy", "providerConfigRef":
		case "writeConnectionSecretToRef", "publishConnectionDetailsTo":
			c.warn(entry.Node, "is left out; `fleetgate kubeconfig --as-secret` prints such a secret")
		default:
			c.warn(entry.Node, "is an unknown field, and is left out")
		}
	}
}
