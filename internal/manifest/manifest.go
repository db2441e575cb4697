// Package manifest reads resources from the files that people keep them in. A
// manifest is a resource's own JSON or YAML, and its name tells its type.
package manifest

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// Manifest is one resource as a file describes it.
type Manifest struct {
	Name       resource.Name
	Collection *resource.Collection
	// Resource has the fields that the file sets, except the output-only ones.
	Resource resource.Message
	// Unset has the fields and map keys that the file gives as null or [], except the etag.
	Unset []fieldpath.Path

	// nodes is keyed by the field paths that the server's violations use. The key "" is the whole manifest.
	nodes map[string]yamlfile.Node
}

// New returns a manifest that sets nothing yet, and comes from no file. name must be in one of resource.Collections.
func New(name resource.Name) *Manifest {
	collection := resource.CollectionOf(name)
	return &Manifest{Name: name, Collection: collection, Resource: collection.New()}
}

// Set gives a single-valued field or a map key the value that text spells, in place of what the file says.
func (m *Manifest) Set(path fieldpath.Path, text string) error {
	field := path.Last().Field
	if field.IsMap() {
		field = field.MapValue()
	}
	value, ok, want := parse(field, text)
	if !ok {
		return fmt.Errorf("%s must be %s", problem.Quote(text), want)
	}
	path.Set(m.Resource, value)
	m.Unset = slices.DeleteFunc(m.Unset, func(unset fieldpath.Path) bool { return unset.Covers(path) })
	return nil
}

// Remove unsets a field or a map key, as null does in a file.
func (m *Manifest) Remove(path fieldpath.Path) {
	path.Clear(m.Resource)
	m.Unset = append(m.Unset, path)
}

// MergeInto returns a copy of current with m's fields merged in. It keeps current's
// etag, so that the write fails if the resource has changed since it was read.
func (m *Manifest) MergeInto(current resource.Message) resource.Message {
	merged, given := proto.CloneOf(current), resource.Writable(m.Resource)
	fieldpath.Prune(merged, resource.OutputOnly)
	if cluster, ok := given.(*v1.Cluster); ok {
		// Both count only at creation. A ttl would otherwise put the expiry off at every apply.
		cluster.InitialNodePools, cluster.Ttl = nil, nil
		// One blueprint's revision and parameters mean nothing to another.
		if was, name := merged.(*v1.Cluster), cluster.GetBlueprint().GetName(); name != "" && name != was.GetBlueprint().GetName() {
			was.Blueprint = nil
		}
	}
	fieldpath.Merge(merged, given)
	for _, path := range m.Unset {
		path.Clear(merged)
	}
	return merged
}

// FromFile reports whether m was read from a file. Only then do Place and Errorf work.
func (m *Manifest) FromFile() bool { return m.nodes != nil }

// Place returns the file and line at which m starts.
func (m *Manifest) Place() string { return m.nodes[""].Place() }

// Errorf returns an error that starts with the file and line of a field, such as
// gke.config.taints[0].effect. For a field that the file lacks, the line is that
// of the nearest thing around it. With no field, the error is about the resource.
func (m *Manifest) Errorf(field, format string, args ...any) error {
	if field == "" {
		return fmt.Errorf("%s: %s: %s", m.Place(), m.Name, fmt.Sprintf(format, args...))
	}
	if node, ok := m.nodes[field]; ok {
		return node.Errorf(format, args...)
	}
	for around := field; ; {
		around = around[:max(0, strings.LastIndexAny(around, ".["))]
		if node, ok := m.nodes[around]; ok {
			return fmt.Errorf("%s: %s: %s", node.Place(), fieldpath.ToCamelCase(m.Collection.Descriptor(), field), fmt.Sprintf(format, args...))
		}
	}
}
