package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) exportCommand() *cobra.Command {
	var filter, dir string
	cmd := &cobra.Command{
		Use: "export [CLUSTER]", Short: "Write clusters and their node pools as manifests",
		Long: "Write clusters and their node pools as manifests that apply with no change. Defaults are left out,\n" +
			"and so is what a cluster's blueprint gives. No name covers everything that you can see.",
		Example: "  fleetgate export web --project demo > web.yaml\n  fleetgate export --filter labels.env=prod --dir fleet",
		Args:    argsFromUsage, ValidArgsFunction: s.completeNames(clusterType),
		RunE: s.run(func(ctx context.Context, args []string) error {
			if len(args) > 0 && filter != "" {
				return errors.New("give either CLUSTER or --filter")
			}
			clusters, pools, err := s.clustersAndPools(ctx, args, filter, "")
			if err != nil {
				return err
			}
			families, err := s.exportFamilies(ctx, clusters, pools)
			if err != nil {
				return err
			}
			if dir != "" {
				return s.writeFamilies(dir, families)
			}
			return printAll(s, slices.Concat(families...))
		}),
	}
	addFilterFlag(cmd, &filter)
	cmd.Flags().StringVar(&dir, "dir", "", "write a new file PROJECT/CLUSTER.yaml in this `folder` for each cluster")
	return cmd
}

// exportFamilies returns each cluster's manifest, followed by those of its pools.
func (s *session) exportFamilies(ctx context.Context, clusters, pools []proto.Message) (families [][]resource.Doc, _ error) {
	poolsOf := map[resource.Name][]proto.Message{}
	for _, pool := range pools {
		cluster := resource.Name(nameOf(pool)).Parent()
		poolsOf[cluster] = append(poolsOf[cluster], pool)
	}
	withoutSpec := 0
	for _, m := range clusters {
		if !s.exportable(m) {
			continue
		}
		cluster := m.(*v1.Cluster)
		rendered, err := s.rendering(ctx, cluster)
		if err != nil {
			return nil, fmt.Errorf("the blueprint of %s: %w", cluster.GetName(), err)
		}
		family := []resource.Doc{manifest.Export(cluster, rendered)}
		for _, pool := range poolsOf[resource.Name(cluster.GetName())] {
			if s.exportable(pool) {
				family = append(family, manifest.Export(pool.(*v1.NodePool), rendered.GetInitialNodePools()[idOf(pool)]))
			}
		}
		families = append(families, family)
		if resource.CountValues(resource.SpecView(cluster)) <= 1 {
			withoutSpec++
		}
	}
	if len(families) == 0 {
		s.log.line(yellow, "warning: there is no cluster to export")
	}
	if withoutSpec > 0 {
		s.log.line(faint, "note: the spec of %s is empty, as after an import; to fill one from the platform first: %s",
			counted(withoutSpec, "cluster"), s.commandLine("reconcile NAME --mode accept --fields '*'"))
	}
	return families, nil
}

// exportable reports whether a resource gets a manifest, and warns of one that apply would refuse.
func (s *session) exportable(m proto.Message) bool {
	if stateOf(m) == v1.State_DELETING {
		s.log.line(yellow, "warning: %s is left out, since it is being deleted", nameOf(m))
		return false
	}
	if isAbsent(m) {
		s.log.line(yellow, "warning: %s is %s, so apply refuses it until it is reconciled", nameOf(m), stateOf(m))
	}
	return true
}

// rendering returns what a cluster's blueprint gives it, or nil if it has none.
func (s *session) rendering(ctx context.Context, cluster *v1.Cluster) (*v1.Cluster, error) {
	reference := cluster.GetBlueprint()
	if reference == nil {
		return nil, nil
	}
	rendered, err := s.client.Blueprints.RenderBlueprint(ctx, &v1.RenderBlueprintRequest{
		Name: reference.GetName(), Revision: reference.GetRevision(), Parameters: reference.GetParameters(), ClusterId: idOf(cluster),
	})
	return rendered.GetCluster(), err
}

// writeFamilies writes nothing if one of the files exists, since that may hold edits and comments.
func (s *session) writeFamilies(dir string, families [][]resource.Doc) error {
	extension, paths := ".yaml", make([]string, len(families))
	if s.format == formatJSON {
		extension = ".json"
	}
	for i, family := range families {
		name := resource.Name(family[0].GetName())
		if !resource.Clusters.Contains(name) {
			return fmt.Errorf("%q cannot be the name of a file", name)
		}
		paths[i] = filepath.Join(dir, name.Project().ID(), name.ID()+extension)
		if _, err := os.Lstat(paths[i]); err == nil {
			return fmt.Errorf("--dir: %s: %w; nothing was written", paths[i], fs.ErrExist)
		}
	}
	for i, family := range families {
		var text bytes.Buffer
		if err := printAll(&session{format: s.format, out: newTerminal(&text)}, family); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(paths[i]), 0o777); err != nil {
			return fmt.Errorf("--dir: %w", err)
		}
		if err := os.WriteFile(paths[i], text.Bytes(), 0o666); err != nil {
			return fmt.Errorf("--dir: %w", err)
		}
		s.out.line(plain, "%s", paths[i])
	}
	return nil
}
