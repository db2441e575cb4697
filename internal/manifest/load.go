package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Load reads files, folders and standard input. It returns providers, projects,
// templates, clusters and pools, in that order, or every error that it finds.
func Load(paths []string, stdin io.Reader) ([]*Manifest, error) {
	var d decoder
	for _, path := range paths {
		if path == Stdin {
			content, err := io.ReadAll(stdin)
			d.file("<stdin>", content, err)
			continue
		}
		files, err := filesIn(path)
		d.fail(err)
		for _, file := range files {
			content, err := os.ReadFile(file) //nolint:gosec // The user names the file.
			d.file(file, content, err)
		}
	}
	d.checkNames()
	if len(d.faults) == 0 && len(d.manifests) == 0 {
		d.fail(fmt.Errorf("found no manifest in %s", strings.Join(paths, ", ")))
	}
	if len(d.faults) > 0 {
		return nil, errors.Join(d.faults...)
	}
	slices.SortFunc(d.manifests, func(a, b *Manifest) int {
		return cmp.Or(cmp.Compare(typeIndex(a.Name), typeIndex(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return d.manifests, nil
}

func typeIndex(name resource.Name) int {
	return slices.IndexFunc(types, func(t resourceType) bool { return t.collection.Holds(name) })
}

// filesIn returns path if it is a file, else the JSON and YAML files beneath it that are not hidden.
func filesIn(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		switch hidden := name != "." && strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

func (d *decoder) file(name string, content []byte, readErr error) {
	if readErr != nil {
		d.fail(readErr)
		return
	}
	documents, err := yamlfile.Parse(name, content)
	d.fail(err)
	d.spent = 0
	for _, document := range documents {
		items := []yamlfile.Node{document}
		if document.IsList() {
			items, _ = document.List()
		}
		for _, item := range items {
			d.manifest(item)
		}
	}
}

// checkNames refuses a resource that is given twice, be it as an initial pool.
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
