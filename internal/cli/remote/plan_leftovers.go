package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/parallel"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// leftover is a resource that the owner has and the files lack. A cluster's stands for its pools too.
type leftover struct {
	name       resource.Name
	collection *resource.Collection
	current    resource.Message
	// pools are all of a cluster's pools, whoever has them.
	pools []resource.Message
	// exempt says why --prune never deletes it, and that is no error.
	exempt string
	// err says why --prune should delete it, but may not or could not.
	err error
	// prune says that it is to be deleted.
	prune bool
	steps []*v1.Step
	// remark is what the server's plan of the delete shows besides its steps.
	remark    string
	operation *client.Operation
}

// planLeftovers finds the leftovers, in the order in which they can be deleted, and decides which are.
func (s *session) planLeftovers(ctx context.Context, p *filesPlan, manifests []*manifest.Manifest) error {
	if p.owner == "" {
		return nil
	}
	existing, err := s.listAround(ctx, manifests)
	if err != nil {
		return fmt.Errorf("listing what %s owns: %w", p.owner, err)
	}
	inFiles := namesInFiles(manifests)
	lacked := func(name resource.Name) bool {
		return existing[name] != nil && resource.OwnerOf(existing[name]) == p.owner && inFiles[name] == nil
	}
	pools := map[resource.Name][]resource.Message{}
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		collection := resource.CollectionOf(name)
		if collection == resource.NodePools {
			if pools[name.Parent()] = append(pools[name.Parent()], existing[name]); lacked(name.Parent()) {
				continue
			}
		}
		if lacked(name) {
			p.leftovers = append(p.leftovers, &leftover{name: name, collection: collection, current: existing[name]})
		}
	}
	slices.SortStableFunc(p.leftovers, func(a, b *leftover) int {
		return slices.Index(resource.Collections, b.collection) - slices.Index(resource.Collections, a.collection)
	})
	for _, l := range p.leftovers {
		l.pools, l.exempt = pools[l.name], l.exemption()
		if l.exempt == "" && l.collection == resource.NodePools {
			l.exempt = s.blueprintExemption(ctx, p.items, l.name)
		}
	}
	if !p.prune {
		return nil
	}
	return s.planPrune(ctx, p, existing, inFiles)
}

// namesInFiles returns the manifest of each resource that the files have. A pool that is in initialNodePools has its cluster's.
func namesInFiles(manifests []*manifest.Manifest) map[resource.Name]*manifest.Manifest {
	names := map[resource.Name]*manifest.Manifest{}
	for _, m := range manifests {
		names[m.Name] = m
		cluster, _ := m.Resource.(*v1.Cluster)
		for id := range cluster.GetInitialNodePools() {
			names[resource.NodePools.Name(m.Name, id)] = m
		}
	}
	return names
}

// listAround returns what the caller can see in the projects that the files name, and at the root if they name
// something there. A project's own manifest names only that project, so a team's files do not reach the root.
func (s *session) listAround(ctx context.Context, manifests []*manifest.Manifest) (map[resource.Name]resource.Message, error) {
	scopes := map[resource.Name]bool{}
	for _, m := range manifests {
		scopes[m.Name.Project()] = true
	}
	type listing struct {
		of     *resource.Collection
		parent resource.Name
		found  []proto.Message
	}
	listings := []*listing{{of: resource.Projects}}
	for _, c := range resource.Collections {
		for scope := range scopes {
			switch atRoot := scope == resource.Root; {
			case c.NoManifest, c == resource.Projects, atRoot && c.Parent != nil && !c.RootOrProject, !atRoot && c.Parent == nil:
			case c == resource.NodePools:
				listings = append(listings, &listing{of: c, parent: resource.Clusters.Name(scope, resource.Any)})
			default:
				listings = append(listings, &listing{of: c, parent: scope})
			}
		}
	}
	const listsOfOneCaller = 4
	err := parallel.ForEach(ctx, listsOfOneCaller, listings, func(ctx context.Context, l *listing) (err error) {
		l.found, err = s.listAll(ctx, resourceType{pattern: patternOf(l.of)}, string(l.parent), "")
		// The project may be new, the type hidden from the caller, or the server older than the type.
		// What is not listed is not pruned.
		if slices.Contains([]codes.Code{codes.NotFound, codes.PermissionDenied, codes.Unimplemented}, status.Code(err)) {
			return nil
		}
		return err
	})
	existing := map[resource.Name]resource.Message{}
	for _, l := range listings {
		for _, found := range l.found {
			m := found.(resource.Message)
			if name := resource.Name(m.GetName()); scopes[name.Project()] || scopes[resource.Root] && l.of == resource.Projects {
				existing[name] = m
			}
		}
	}
	return existing, err
}

func (l *leftover) exemption() string {
	switch {
	case l.collection == resource.Projects || l.collection == resource.Providers:
		return "--prune never deletes a " + l.collection.Noun
	case stateOf(l.current) == v1.State_DELETING:
		return "it is being deleted"
	}
	return ""
}

func (l *leftover) notes() []string {
	notes := []string{"it is no longer in the files"}
	switch {
	case l.exempt != "":
		notes[0] += "; " + l.exempt
	case l.err != nil:
		notes = append(notes, strings.TrimPrefix(errorText(l.err), string(l.name)+": "))
	case l.remark != "":
		notes = append(notes, l.remark)
	}
	return notes
}

func (l *leftover) show(t *terminal) {
	if !l.prune {
		t.line(bold, "keep %s", l.name)
	} else {
		t.line(bold, "%s %s", actionDelete, l.name)
		for _, pool := range l.pools {
			t.line(red, "  - %s", pool.GetName())
		}
		showSteps(t, l.steps)
	}
	for _, note := range l.notes() {
		t.line(faint, "  note: %s", note)
	}
	t.line(plain, "")
}
