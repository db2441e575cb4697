package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// Files is what some files and folders hold.
type Files struct {
	// Manifests are in the order of resource.Collections.
	Manifests  []*Manifest
	PassedOver []PassedOver
}

// Read reads files, folders and standard input. It returns every error that it finds.
func Read(paths []string, stdin io.Reader) (Files, error) {
	return new(decoder).load(paths, stdin)
}

// Load is Read for a caller that needs only the manifests.
func Load(paths []string, stdin io.Reader) ([]*Manifest, error) {
	files, err := Read(paths, stdin)
	return files.Manifests, err
}

// LoadOne reads a file that describes the named resource and no other. The file may leave the name out.
func LoadOne(path string, stdin io.Reader, name resource.Name) (*Manifest, error) {
	files, err := (&decoder{name: name}).load([]string{path}, stdin)
	if err != nil {
		return nil, err
	}
	for _, m := range files.Manifests {
		if m.Name != name {
			return nil, m.Errorf("name", "is %s, and not %s; `fleetgate apply` takes a file's names as they are", m.Name, name)
		}
	}
	return files.Manifests[0], nil
}

func (d *decoder) load(paths []string, stdin io.Reader) (files Files, _ error) {
	var sources []string
	for file, err := range yamlfile.Files(paths, stdin) {
		if err != nil {
			d.fail(err)
		} else if passed := passOver(file); passed != nil {
			files.PassedOver = append(files.PassedOver, *passed)
		} else {
			for _, item := range itemsOf(file.Documents) {
				d.manifest(item)
			}
			sources = append(sources, file.Name)
		}
	}
	d.checkNames()
	if len(d.errs) == 0 && len(d.manifests) == 0 {
		d.fail(fmt.Errorf("found no manifest in %s", strings.Join(paths, ", ")))
	}
	if len(d.errs) > 0 {
		return files, errors.Join(d.errs...)
	}
	for _, path := range paths {
		if !slices.ContainsFunc(sources, func(file string) bool { return isWithin(file, path) }) {
			files.PassedOver = slices.DeleteFunc(files.PassedOver, func(passed PassedOver) bool { return passed.File == path })
			files.PassedOver = append(files.PassedOver, PassedOver{File: path, Why: "has no manifest", MayHideManifests: true})
		}
	}
	files.Manifests = slices.SortedFunc(slices.Values(d.manifests), func(a, b *Manifest) int {
		return cmp.Or(slices.Index(resource.Collections, a.Collection)-slices.Index(resource.Collections, b.Collection), cmp.Compare(a.Name, b.Name))
	})
	return files, nil
}

// isWithin reports whether file is path, or lies beneath it.
func isWithin(file, path string) bool {
	relative, err := filepath.Rel(path, file)
	return err == nil && filepath.IsLocal(relative)
}

// checkNames refuses a resource that is given twice, including a pool that is also in initialNodePools.
func (d *decoder) checkNames() {
	first := map[resource.Name]yamlfile.Node{}
	claim := func(name resource.Name, at yamlfile.Node) {
		if earlier, twice := first[name]; twice {
			d.fail(at.Errorf("%s is given twice, first at %s", name, earlier.Place()))
			return
		}
		first[name] = at
	}
	for _, m := range d.manifests {
		claim(m.Name, m.nodes["name"])
		cluster, _ := m.Resource.(*v1.Cluster)
		for _, id := range slices.Sorted(maps.Keys(cluster.GetInitialNodePools())) {
			claim(resource.NodePools.Name(m.Name, id), m.nodes["initial_node_pools."+fieldpath.QuoteKey(id)])
		}
	}
}
