package convert_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

var (
	acronym    = regexp.MustCompile(`([A-Z])([A-Z]+?)([A-Z][a-z]{2}|$)`)
	usersWords = regexp.MustCompile(`^(tags|nodeLabels|config)$`)
)

// asAzPrints respells an answer of the API as az does: without "properties", and with acronyms as words.
func asAzPrints(answer simkit.Object) simkit.Object {
	answer = answer.Clone()
	if properties := answer.Object("properties"); properties != nil {
		properties.Set("typePropertiesType", properties["type"])
		delete(properties, "type")
		delete(answer, "properties")
		maps.Copy(answer, properties)
	}
	printed := simkit.Object{}
	for key, value := range answer {
		if object := simkit.AsObject(value); object != nil && !usersWords.MatchString(key) {
			value = asAzPrints(object)
		}
		items, _ := value.([]any)
		for i, item := range items {
			if object := simkit.AsObject(item); object != nil {
				items[i] = asAzPrints(object)
			}
		}
		printed[acronym.ReplaceAllStringFunc(key, func(run string) string {
			parts := acronym.FindStringSubmatch(run)
			return parts[1] + strings.ToLower(parts[2]) + parts[3]
		})] = value
	}
	if printed.Has("id") {
		printed["resourceGroup"] = akssim.ResourceGroup
	}
	return printed
}

func convertAKS(t *testing.T, described simkit.Object) (manifests string) {
	code, out, log := run("convert", "-f", save(t, string(described.JSON())), "-p", "demo", "--provider", "sim-azure")
	require.Zero(t, code, log)
	assert.Empty(t, log)
	return out
}

func TestAnImportedAKSClusterTakesItsDescription(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	web := akssim.ClusterID("web")
	require.NoError(t, g.Sim.AKS.Create(web, simkit.MustParse(`{"tags": {"costCenterID": "7"}, "properties": {"oidcIssuerProfile": {"enabled": true}}}`)))
	require.NoError(t, g.Sim.AKS.Create(web+"/agentPools/spot", simkit.MustParse(
		`{"properties": {"scaleSetPriority": "Spot", "enableAutoScaling": true, "minCount": 0, "maxCount": 6}}`)))
	server := "--server=" + g.Conn.Target()
	code, _, log := run("import", "sim-azure", "web", "--kind", "aks", "--location", "westeurope", "--mode", "manage", "-p", "demo", server)
	require.Zero(t, code, log)

	described := asAzPrints(g.Sim.AKS.Get(web))
	require.Contains(t, string(described.JSON()), `"osDiskSizeGb"`)
	manifests := convertAKS(t, described)
	assert.Contains(t, manifests, strings.TrimPrefix(convertAKS(t, asAzPrints(g.Sim.AKS.Get(web+"/agentPools/spot"))), "---\n"))
	code, _, log = run("apply", "-f", save(t, manifests), server)
	require.Zero(t, code, log)
	assert.Empty(t, g.Sim.Writes(), "it already is as described")
	assert.Equal(t, "7", g.Get("projects/demo/clusters/web").OK().Text("aks.tags.costCenterID"))
}

func TestRecordedAKSAnswersConvertInBothSpellings(t *testing.T) {
	t.Parallel()
	// The simulator offers other releases than the recordings have.
	release := regexp.MustCompile(`"1\.\d+\.\d+"`)
	g := gatewaytest.Start(t, gatewaytest.Options{})
	for _, file := range append(testfiles.GlobData(t, "recordings/aks/*/*.cluster.json"), testfiles.GlobData(t, "recordings/aks/*/*.pool.json")...) {
		recorded, err := os.ReadFile(file)
		require.NoError(t, err)
		answer := simkit.MustParse(release.ReplaceAll(recorded, []byte(`"1.33.5"`)))
		manifests := convertAKS(t, asAzPrints(answer))
		assert.Equal(t, convertAKS(t, answer), manifests, file)
		if filepath.Base(file) != "02-get-canceled.cluster.json" { // Its service principal needs a secret, which no spec holds.
			code, _, log := run("apply", "--server", g.Conn.Target(), "--yes", "-f", save(t, manifests))
			require.Zero(t, code, "%s: %s", file, log)
		}
	}
	g.Sync()
	assert.Len(t, g.Sim.AKS.Pools(akssim.ClusterID("asotest-mc-ulxvvb")), 2)
	assert.NotContains(t, string(g.Get("projects/demo/clusters").OK().JSON()), `"drift"`)
	assert.NotContains(t, string(g.Get("projects/demo/clusters/-/nodePools").OK().JSON()), `"drift"`)
}
