package deploy

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"google.golang.org/genproto/googleapis/rpc/code"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/platform"
)

const metricName = `\b(fleetgate_\w+)`

type rule struct {
	Alert       string `yaml:",omitempty"`
	Record      string `yaml:",omitempty"`
	Expr        string
	Annotations map[string]string `yaml:",omitempty"`
}

func alerts(t *testing.T) (rules []rule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "deploy/prometheus/alerts.yaml")), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	require.NotEmpty(t, rules)
	return rules
}

type query struct{ Expr, LegendFormat string }

func panels(t *testing.T) (queries []query) {
	t.Helper()
	var dashboard struct{ Panels []struct{ Targets []query } }
	require.NoError(t, json.Unmarshal([]byte(read(t, "deploy/grafana/fleetgate.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	require.NotEmpty(t, queries)
	return queries
}

func TestPromtoolAcceptsRulesAndDashboard(t *testing.T) {
	t.Parallel()
	output(t, tool(t, "promtool", "check", "config", "deploy/prometheus/prometheus.yml"))
	output(t, tool(t, "promtool", "test", "rules", "deploy/prometheus/alerts_test.yaml"))

	var rules []rule
	for _, each := range panels(t) {
		rules = append(rules, rule{Record: "panel" + strings.Repeat("_", len(rules)), Expr: strings.ReplaceAll(each.Expr, "$__rate_interval", "5m")})
	}
	file, err := yaml.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	require.NoError(t, err)
	output(t, tool(t, "promtool", "check", "rules", write(t, t.TempDir(), "rules.yaml", file)))
}

func TestEachAlertHasAnEntryAndBothTests(t *testing.T) {
	t.Parallel()
	var names []string
	for _, each := range alerts(t) {
		names = append(names, each.Alert)
		assert.Equal(t, "docs/runbook.md#"+strings.ToLower(each.Alert), each.Annotations["runbook"])
	}
	assert.ElementsMatch(t, names, matches(`(?m)^## (Fleetgate\w+)$`, read(t, "docs/runbook.md")))

	// To promtool, an alert that does not exist is quiet.
	tests := read(t, "deploy/prometheus/alerts_test.yaml")
	for _, outcome := range []string{"fires", "is quiet"} {
		assert.ElementsMatch(t, names, matches(`(?s)name: \w+ `+outcome+`\n.*?alertname: (\w+)`, tests), outcome)
	}
}

func TestFlagsAndVariablesExist(t *testing.T) {
	t.Parallel()
	var help bytes.Buffer
	for _, command := range []string{"serve", "migrate", "sim"} {
		require.Zero(t, cli.Main([]string{command, "--help"}, &help, &help))
	}
	flags := matches(`(?m)^ +--([a-z-]+)`, help.String())

	for _, name := range []string{
		"docker-compose.yml", "docs/runbook.md", "docs/deploying.md", chart + "/values.yaml",
		chart + "/templates/_helpers.tpl", chart + "/templates/deployments.yaml", chart + "/templates/migrate.yaml",
	} {
		text := read(t, name)
		// In the docs, a flag that opens a code span is fleetgate's; others belong to the command before them.
		pattern := `--([a-z][a-z-]+)`
		if strings.HasSuffix(name, ".md") {
			pattern = "`" + pattern
		}
		assert.Subset(t, flags, matches(pattern, text), name)
		for _, variable := range matches(`FLEETGATE_([A-Z_]+)`, text) {
			assert.Contains(t, flags, strings.ToLower(strings.ReplaceAll(variable, "_", "-")), "%s: FLEETGATE_%s", name, variable)
		}
	}
}

// checkMetrics compares what the rules, the dashboard and the docs name with a scrape of the program.
func checkMetrics(t *testing.T, scrape string) {
	t.Helper()
	labels := map[string][]string{}
	for line := range strings.Lines(scrape) {
		for _, name := range matches(`^`+metricName, line) {
			labels[name] = append(matches(`(\w+)="`, line), "instance")
		}
	}
	known := slices.Collect(maps.Keys(labels))
	assert.Subset(t, known, matches(metricName, read(t, "docs/runbook.md")+read(t, "docs/deploying.md")))

	queries := panels(t)
	for _, each := range alerts(t) {
		queries = append(queries, query{each.Expr, each.Annotations["summary"]})
	}
	for _, each := range queries {
		used := slices.Concat(
			matches(`(\w+)(?:=~?|![=~])"`, each.Expr),
			matches(`(\w+)`, strings.Join(matches(`by \((.*?)\)`, each.Expr), " ")),
			matches(`(\w+) ?}}`, each.LegendFormat))
		for _, name := range matches(metricName, each.Expr) {
			if assert.Contains(t, known, name) {
				assert.Subset(t, labels[name], used, each.Expr)
			}
		}
		for label, values := range labelValues(scrape) {
			for _, choices := range matches(`\b`+label+`(?:=~?|![=~])"(.*?)"`, each.Expr) {
				assert.Subset(t, values, strings.Split(choices, "|"), each.Expr)
			}
		}
	}
}

func labelValues(scrape string) map[string][]string {
	values := map[string][]string{
		"code":  slices.Collect(maps.Keys(code.Code_value)),
		"state": slices.Collect(maps.Keys(v1.State_value)),
		"type":  matches(`type="(\w+)"`, scrape),
	}
	for class := platform.Unavailable; class <= platform.Refused; class++ {
		values["result"] = append(values["result"], class.String())
	}
	return values
}
