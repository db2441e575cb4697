package store

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// fleet stores the clusters a to d. a and c have a pool, whose id is the cluster's with a p.
func fleet(t *testing.T) (*Store, []*resource.Object) {
	s, err := Open(t.Context(), pgtest.Database(t), slog.Default())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	_, err = s.Migrate(t.Context())
	require.NoError(t, err)

	object := func(name resource.Name, fields resource.Doc, broken ...string) *resource.Object {
		o := &resource.Object{
			Type: resource.TypeOf(name), Name: name, UID: uuid.NewString(), Kind: v1.Kind_GKE, Provider: "providers/gcp",
			Location: "europe-west1", Fields: fields, Applied: resource.SpecView(fields), Status: &record.Status{},
		}
		for _, guardrail := range broken {
			o.Status.Violations = append(o.Status.Violations, &v1.Violation{Guardrail: guardrail})
		}
		o.RootUID = o.UID
		return o
	}
	from := func(blueprint string) *v1.BlueprintReference { return &v1.BlueprintReference{Name: &blueprint} }
	clusters := []*resource.Object{
		object("projects/demo/clusters/a", &v1.Cluster{Labels: map[string]string{"env": "prod"}, Blueprint: from("blueprints/small")}, "guardrails/private"),
		object("projects/demo/clusters/b", &v1.Cluster{Labels: map[string]string{"env": ""}, Blueprint: from("projects/demo/blueprints/small")}),
		object("projects/demo-2/clusters/c", &v1.Cluster{Labels: map[string]string{"x": "y"}}, "guardrails/team", "projects/demo-2/guardrails/private"),
		object("projects/demo-2/clusters/d", &v1.Cluster{}),
	}
	clusters[3].Kind, clusters[3].Location = v1.Kind_AWS, "us-east4"
	ap, cp := object(clusters[0].Name+"/nodePools/ap", &v1.NodePool{}), object(clusters[2].Name+"/nodePools/cp", &v1.NodePool{}, "guardrails/spot")
	ap.RootUID, cp.RootUID = clusters[0].UID, clusters[2].UID

	require.NoError(t, s.Write(t.Context(), resource.Root, func(tx *Tx) error {
		Providers.Insert(tx, &v1.Provider{Name: "providers/gcp"})
		Projects.Insert(tx, &v1.Project{Name: "projects/demo"})
		Projects.Insert(tx, &v1.Project{Name: "projects/demo-2"})
		Blueprints.Insert(tx, &v1.Blueprint{Name: "blueprints/small"})
		Blueprints.Insert(tx, &v1.Blueprint{Name: "projects/demo/blueprints/small"})
		for _, o := range append([]*resource.Object{ap, cp}, clusters...) {
			tx.InsertObject(o, nil)
		}
		return nil
	}))
	return s, clusters
}

func TestFiltersOfClustersAndPools(t *testing.T) {
	t.Parallel()
	s, clusters := fleet(t)
	listed := func(of *resource.Type, parent resource.Name, filter string) (ids []string) {
		found, _, err := s.EncodedResources(t.Context(), of, Page{Parent: parent, Filter: filter, Limit: 10}, false)
		require.NoError(t, err, filter)
		for _, each := range found {
			ids = append(ids, each.Name.ID())
		}
		return ids
	}

	for filter, want := range map[string]string{
		``:                                  "a b c d",
		`name = a`:                          "a",
		`name = projects/Demo/clusters/a`:   "a",
		`name = projects/demo-2/clusters/a`: "",
		`name = "projects/demo/*"`:          "a b",
		`name != clusters/a`:                "b c d",
		`project = demo`:                    "a b",
		`project = DEMO-2`:                  "c d",
		`project = projects/demo`:           "a b",
		`project = demo*`:                   "a b c d",
		`project = ""`:                      "",
		`labels:*`:                          "a b c",
		`labels:env`:                        "a b",
		`labels.env:*`:                      "a b",
		`labels.env = ""`:                   "b",
		`labels.env = p*`:                   "a",
		`labels.env != prod`:                "b c d",
		`kind = aws OR labels.x:y`:          "c d",
		`provider = gcp location = europe*`: "a b c",

		`blueprint.name = blueprints/small`:               "a",
		`blueprint.name != blueprints/small`:              "b c d",
		`blueprint.name = projects/demo/blueprints/small`: "b",
		`blueprint.name = small`:                          "a b",
		`blueprint.name = ""`:                             "",
		`blueprint.name = *`:                              "a b",
		`blueprint.name:*`:                                "a b",
		`NOT blueprint.name:*`:                            "c d",
	} {
		assert.ElementsMatch(t, strings.Fields(want), listed(resource.Cluster, "projects/-", filter), filter)
		selects, err := ClusterSelector(filter)
		require.NoError(t, err, filter)
		for _, o := range clusters {
			assert.Equal(t, strings.Contains(want, o.Name.ID()), selects(o), "%s in memory: %s", o.Name, filter)
		}
	}

	for filter, want := range map[string][2]string{
		`violations:*`:                           {"a c", "cp"},
		`NOT violations:*`:                       {"b d", "ap"},
		`violations:guardrails/private`:          {"a", ""},
		`violations != guardrails/private`:       {"b c d", "ap cp"},
		`violations:private`:                     {"a c", ""},
		`violations = "projects/*/guardrails/*"`: {"c", ""},
		`violations:team OR violations:spot`:     {"c", "cp"},
		`blueprint.name = blueprints/small`:      {"a", "ap"},
		`name = cp OR project = demo`:            {"a b", "ap cp"},
	} {
		assert.ElementsMatch(t, strings.Fields(want[0]), listed(resource.Cluster, "projects/-", filter), filter)
		assert.ElementsMatch(t, strings.Fields(want[1]), listed(resource.NodePool, "projects/-/clusters/-", filter), filter)
	}

	_, err := ClusterSelector(`violations:*`)
	assert.ErrorContains(t, err, `has no field "violations"; use blueprint.name, kind, labels, location, name, project, provider`)
}

func TestABlueprintInUseStaysAndIsCounted(t *testing.T) {
	t.Parallel()
	s, _ := fleet(t)
	for _, blueprint := range []resource.Name{"blueprints/small", "projects/demo/blueprints/small"} {
		err := s.Write(t.Context(), blueprint, func(tx *Tx) error { Blueprints.Delete(tx, blueprint); return nil })
		assert.True(t, problem.Is(err, problem.InUse), err)
	}
	err := s.Write(t.Context(), resource.Root, func(tx *Tx) error { Projects.Delete(tx, "projects/demo"); return nil })
	assert.True(t, problem.Is(err, problem.InUse), err)

	counts := map[string]float64{}
	require.NoError(t, s.ReportGauges(t.Context(), func(gauge telemetry.Gauge, value float64, labels ...string) {
		if gauge == telemetry.BlueprintClusters {
			counts[labels[0]] = value
		}
	}))
	assert.Equal(t, map[string]float64{"blueprints/small": 1, "projects/-/blueprints/-": 1}, counts)
}

func TestFiltersCanUseAnIndex(t *testing.T) {
	t.Parallel()
	s, _ := fleet(t)
	for filter, index := range map[string]string{
		`project = demo`:                    "resources_name",
		`blueprint.name = blueprints/small`: "resources_by_blueprint",
		`drifted = true`:                    "resources_drifted",
		`management.mode = PAUSED`:          "resources_by_mode",
		`expire_time:*`:                     "resources_expiring",
		`violations:*`:                      "resources_violating|resources_by_violation",
		`violations:guardrails/team`:        "resources_violating|resources_by_violation",
	} {
		var q query
		condition, err := objectFilter.SQL(filter, q.bind)
		require.NoError(t, err)
		require.NoError(t, s.Write(t.Context(), resource.Root, func(tx *Tx) error {
			plan, err := readAll(t.Context(), tx, pgx.RowTo[string], `EXPLAIN SELECT fields FROM resources WHERE `+condition, q.args...)
			assert.Regexp(t, index, strings.Join(plan, "\n"), filter)
			return err
		}))
	}
}

// A connection keeps the plan that it made while the table was nearly empty.
func TestNamesAreFoundByKeyWithoutStatistics(t *testing.T) {
	t.Parallel()
	s, _ := fleet(t)
	for name, query := range map[string]string{
		"one":     selectObject + ` WHERE type = $1 AND name = $2`,
		"one_uid": `SELECT ` + rootUID,
		"several": selectObject + isAmongRoots + ` FOR UPDATE SKIP LOCKED`,
		"pools":   selectObject + ` WHERE cluster_uid = ` + rootUIDs + ` ORDER BY name`,
	} {
		require.NoError(t, s.Write(t.Context(), resource.Root, func(tx *Tx) error {
			_, err := tx.Now(t.Context()) // This begins the transaction, with its settings.
			require.NoError(t, err)
			_, err = tx.conn.Conn().PgConn().Exec(t.Context(), `PREPARE `+name+` AS `+query).ReadAll()
			require.NoError(t, err)
			plan, err := readAll(t.Context(), tx, pgx.RowTo[string], `EXPLAIN EXECUTE `+name+`('clusters', '{}')`)
			assert.Regexp(t, `resources_name .*\n *Index Cond: .*name = `, strings.Join(plan, "\n"), name)
			return err
		}))
	}
}
