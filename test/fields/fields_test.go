// Package fields_test checks that each field which users of Terraform and Pulumi
// expect has a home in the protos, or a row in docs/fields.md.
package fields_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/testfiles"
)

// roots are where the types live that are named after no field of another.
var roots = map[string]string{
	"Cluster": "cluster.gke", "NodePool": "nodePool.gke", "ClusterTemplate": "clusterTemplate.magnum",
	"AttachedCluster": "cluster.attached", "AwsCluster": "cluster.aws", "AzureCluster": "cluster.azure",
	"AwsNodePool": "nodePool.aws", "AzureNodePool": "nodePool.azure",
	"VmwareNodePoolAutoscalingConfig": "nodePool.autoscaling",

	"EngineVersions": "queryVersions", "AttachedVersions": "queryVersions", "AwsVersions": "queryVersions", "AzureVersions": "queryVersions",
	"RegistryImage": "resolveImage", "RegistryRepository": "resolveImage", "AttachedInstallManifest": "generateInstallManifest",
	"IamPolicy": "policy", "Binding": "policy.bindings", "Expr": "policy.bindings.condition",
}

// decoration is what a type's name has beside that of its resource.
var decoration = regexp.MustCompile(`^Get.*(IamPolicy)Result$|^Get(.*)Result$|^(.*)Args$`)

type finder struct {
	homes
	page
}

// field returns the home of a name in a place. It has no path if the page has only words.
func (f finder) field(place, name string) (home, error) {
	target, listed := f.lookUp(place, name)
	if listed && target == "" {
		return home{}, nil
	}
	paths := []string{place + "." + name}
	if listed {
		paths = []string{place + "." + target + "." + name, place + "." + target, target}
	}
	if found, ok := f.find(paths...); ok {
		return found, nil
	}
	return home{}, fmt.Errorf("there is no %s", strings.Join(paths, " or "))
}

// place returns the path of a type that is named after the fields which lead to it, or "".
func (f finder) place(typeName string) string {
	// known has the path of each prefix of the name, by its length.
	known := make([]string, len(typeName)+1)
	for end := range known {
		if end < len(typeName) && unicode.IsLower(rune(typeName[end])) {
			continue
		}
		known[end] = roots[typeName[:end]]
		for start := end - 1; start > 0 && known[end] == ""; start-- {
			if known[start] != "" {
				found, _ := f.field(known[start], typeName[start:end])
				known[end] = found.path
			}
		}
	}
	return known[len(typeName)]
}

var onPrem = regexp.MustCompile(`^\w+\.(bareMetal|vmware)`)

// places returns every path of a type. On-prem types have the names of our messages.
func (f finder) places(api, typeName string) (paths []string) {
	typeName = decoration.ReplaceAllString(typeName, "$1$2$3")
	if api != "gkeonprem" || roots[typeName] != "" {
		return slices.DeleteFunc([]string{f.place(typeName)}, func(path string) bool { return path == "" })
	}
	for _, h := range f.homes {
		if h.message == typeName && onPrem.MatchString(h.path) {
			paths = append(paths, h.path)
		}
	}
	return paths
}

// check returns what is missing for a line of the list: an API, a type, and its fields.
func (f finder) check(line string) (faults []string) {
	words := strings.Fields(line)
	places := f.places(words[0], words[1])
	if len(places) == 0 {
		return []string{words[1] + " has no home"}
	}
	for _, place := range places {
		for _, name := range words[2:] {
			switch found, err := f.field(place, name); {
			case err != nil:
				faults = append(faults, fmt.Sprintf("%s.%s: %v", words[1], name, err))
			case found.readOnly != "" && !slices.Contains(f.readOnly, found.readOnly):
				faults = append(faults, fmt.Sprintf("%s: the page does not say that %s is only readable", found.path, found.readOnly))
			}
		}
	}
	return faults
}

func TestEveryExpectedFieldHasAHome(t *testing.T) {
	t.Parallel()
	list := testfiles.ReadData(t, "reference/fields.tsv")
	_, lines, _ := strings.Cut(string(list), "api\ttype\tfields\n")
	require.NotEmpty(t, lines)
	f := finder{ourHomes(), readPage(t)}
	for line := range strings.Lines(lines) {
		for _, fault := range f.check(line) {
			t.Error(fault)
		}
	}
}

func TestWhatIsMissingIsFound(t *testing.T) {
	t.Parallel()
	f := finder{ourHomes(), page{rows: []row{
		{places: []string{"cluster.*"}, names: []string{"moved", "lost"}, targets: []string{"network", "nowhere"}},
		{places: []string{"cluster.gke"}, names: []string{"explained"}},
	}}}
	for line, want := range map[string]string{
		"container GetClusterResult network moved explained": "[]",
		"container GetClusterResult colour":                  "there is no cluster.gke.colour",
		"container GetClusterResult lost":                    "or nowhere",
		"container GetClusterResult selfLink":                "selfLink is only readable",
		"container ClusterFleet explained":                   "there is no cluster.gke.fleet.explained",
		"container ClusterColour shade":                      "ClusterColour has no home",
		"gkeonprem VmwareColour shade":                       "VmwareColour has no home",
	} {
		assert.Contains(t, fmt.Sprint(f.check(line)), want, line)
	}
}
