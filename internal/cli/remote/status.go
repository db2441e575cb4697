package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// fleetStatus is what `status` shows, in the form of its JSON.
type fleetStatus struct {
	clusterCount
	States map[string]int32       `json:"states"`
	Modes  map[string]int32       `json:"modes"`
	Kinds  map[string]*kindStatus `json:"kinds"`
	fleetFindings
}

type clusterCount struct {
	Clusters int32 `json:"clusters"`
	Nodes    int32 `json:"nodes"`
}

func (c *clusterCount) add(group *v1.ClusterGroup) {
	c.Clusters += group.GetClusters()
	c.Nodes += group.GetNodes()
}

type kindStatus struct {
	clusterCount
	// Versions counts clusters by the release that they run, which is "" until it is known.
	Versions map[string]int32 `json:"versions"`
}

func (s *session) statusCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use: "status", Short: "Show the fleet on one screen: its versions, its problems and the work under way", Args: argsFromUsage,
		Example: "  fleetgate status\n  fleetgate status --project demo --limit 20",
		RunE: s.run(func(ctx context.Context, _ []string) error {
			fleet, err := s.countFleet(ctx)
			if err != nil {
				return err
			}
			if fleet.fleetFindings, err = s.findInFleet(ctx); err != nil {
				return err
			}
			if s.format == formatTable {
				return s.showFleet(fleet, limit)
			}
			data, err := json.Marshal(fleet)
			if err != nil {
				return err
			}
			return s.printJSON(data)
		}),
	}
	cmd.Flags().UintVar(&limit, "limit", 5, "at most this many lines under each heading")
	return cmd
}

func (s *session) countFleet(ctx context.Context) (*fleetStatus, error) {
	fleet := &fleetStatus{States: map[string]int32{}, Modes: map[string]int32{}, Kinds: map[string]*kindStatus{}}
	byState, err := s.summarize(ctx, "", "state", "management.mode")
	if err != nil {
		return nil, err
	}
	for _, group := range byState.GetGroups() {
		fleet.add(group)
		fleet.States[group.GetValues()["state"]] += group.GetClusters()
		fleet.Modes[group.GetValues()["management.mode"]] += group.GetClusters()
	}
	byVersion, err := s.summarize(ctx, "", "kind", "status.version")
	for _, group := range byVersion.GetGroups() {
		name := group.GetValues()["kind"]
		if fleet.Kinds[name] == nil {
			fleet.Kinds[name] = &kindStatus{Versions: map[string]int32{}}
		}
		fleet.Kinds[name].add(group)
		fleet.Kinds[name].Versions[group.GetValues()["status.version"]] += group.GetClusters()
	}
	return fleet, err
}

func (s *session) showFleet(fleet *fleetStatus, limit uint) error {
	s.out.line(bold, "%s", fleet.headline(s.projectID()))
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(fleet.Kinds)) {
		kind := fleet.Kinds[name]
		rows = append(rows, []string{name, strconv.Itoa(int(kind.Clusters)), strconv.Itoa(int(kind.Nodes)), versionWords(kind.Versions)})
	}
	if len(rows) > 0 {
		s.out.line(plain, "")
		if err := s.out.table("KIND CLUSTERS NODES VERSIONS", rows); err != nil {
			return err
		}
	}
	s.showFindings(fleet.fleetFindings, limit)
	return nil
}

// headline reads like "12 clusters with 80 nodes: 11 active, 1 degraded; 2 only observed".
func (f *fleetStatus) headline(project string) string {
	if project != "" {
		project = " in " + projectType.name(project)
	}
	if f.Clusters == 0 {
		return "No clusters" + project + "."
	}
	var states []string
	for _, state := range slices.Sorted(maps.Keys(f.States)) {
		states = append(states, fmt.Sprintf("%d %s", f.States[state], strings.ToLower(state)))
	}
	text := fmt.Sprintf("%s with %s%s: %s", counted(int(f.Clusters), "cluster"), counted(int(f.Nodes), "node"), project, strings.Join(states, ", "))
	if paused := f.Modes[v1.Management_PAUSED.String()]; paused > 0 {
		text += fmt.Sprintf("; %d paused", paused)
	}
	if observed := f.Modes[v1.Management_OBSERVE.String()]; observed > 0 {
		text += fmt.Sprintf("; %d only observed", observed)
	}
	return text
}

// versionWords spells the numbers of clusters by minor version, newest first, as in "1.34 (2), 1.33 (5)".
func versionWords(byRelease map[string]int32) string {
	counts := map[string]int32{}
	for version, count := range byRelease {
		if key := resource.VersionKey(version); len(key) > 2 {
			version = fmt.Sprintf("%d.%d", key[0], key[1])
		}
		counts[version] += count
	}
	versions := slices.Collect(maps.Keys(counts))
	resource.SortVersions(versions)
	for i, version := range versions {
		versions[i] = fmt.Sprintf("%s (%d)", cmp.Or(version, "unknown"), counts[version])
	}
	return strings.Join(versions, ", ")
}

// counted spells "1 node" or "2 nodes".
func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
