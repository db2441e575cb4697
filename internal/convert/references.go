package convert

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// only returns the one resource of a kind, in m's service, that matches, or nil.
func only(all []*managedResource, m *managedResource, kind string, matches func(*managedResource) bool) *managedResource {
	found := slices.DeleteFunc(slices.Clone(all), func(other *managedResource) bool {
		return other.service != m.service || other.kind != kind || !matches(other)
	})
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// resolve follows a field's Ref, else its Selector. reference is null if m has neither.
func (c *converter) resolve(m *managedResource, field, kind string, all []*managedResource) (target *managedResource, reference yamlfile.Node) {
	matches := func(other *managedResource) bool { return other.name == c.text(reference, "name") }
	if reference = c.parameter(m, field+"Ref"); reference.IsNull() {
		reference = c.parameter(m, field+"Selector")
		matches = func(other *managedResource) bool {
			return !slices.ContainsFunc(c.entries(c.at(reference, "matchLabels")), func(label yamlfile.Entry) bool {
				return c.text(other.Node, "metadata", "labels", label.Key) != c.text(label.Node)
			})
		}
	}
	namespace := cmp.Or(c.text(reference, "namespace"), m.namespace)
	return only(all, m, kind, func(other *managedResource) bool { return other.namespace == namespace && matches(other) }), reference
}

// clusterOf returns the id of a pool's cluster, or warns and returns "".
func (c *converter) clusterOf(m *managedResource, all []*managedResource) string {
	if given := c.text(c.parameter(m, "cluster")); given != "" {
		if cluster := only(all, m, "Cluster", func(other *managedResource) bool { return other.upstreamID == path.Base(given) }); cluster != nil {
			return cluster.name
		}
		return path.Base(given)
	}
	switch cluster, reference := c.resolve(m, "cluster", "Cluster", all); {
	case cluster != nil && reference.IsNull():
		c.warn(m.Node, "the pool names no cluster, so it is put in %s, the only one given", problem.Quote(cluster.name))
		return cluster.name
	case cluster != nil:
		return cluster.name
	case c.text(reference, "name") != "":
		return c.text(reference, "name")
	case reference.IsNull():
		c.warn(m.Node, "the pool names no cluster, and is left out")
	default:
		c.warn(reference, "does not match exactly one cluster in these files, so the pool is left out")
	}
	return ""
}

// clientOf returns the name of the Azure client that a cluster refers to, or "".
func (c *converter) clientOf(m *managedResource, all []*managedResource) string {
	client, reference := c.resolve(m, "client", "Client", all)
	if reference.IsNull() {
		return ""
	}
	if client == nil || c.parameter(client, "project").IsNull() {
		c.warn(reference, "does not match exactly one Client with a project in these files, and is left out; set azure.azureClient")
		return ""
	}
	return fmt.Sprintf("projects/%s/locations/%s/azureClients/%s",
		c.text(c.parameter(client, "project")), c.text(c.parameter(client, "location")), client.upstreamID)
}
