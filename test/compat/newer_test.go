package compat_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	gkev1 "github.com/fleetgate/fleetgate/api/fleetgate/gke/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// A reaction is what a version does with a cluster that has something of a newer release's.
type reaction int

const (
	// waits means that it changes none of the cluster's rows, calls no platform for it, and answers UNAVAILABLE to writes.
	waits reaction = iota
	// errs is waits with the answer INTERNAL.
	errs
	// keeps means that it carries out the queued update, and the unknown value is still stored afterwards.
	keeps
	// ignores means that it goes on as if the value were not there. Nothing that matters may be stored that way.
	ignores
)

const (
	unknownValue = 99
	// fromTheFuture is the content of every unknown field, so that it can be found in a row.
	fromTheFuture = "from-the-future"
)

// withField gives m a field that no release has. From 1000 up, a record's fields are advisory.
func withField[M proto.Message](m M, number protowire.Number) M {
	m.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), fromTheFuture))
	return m
}

func encoded(m proto.Message) []byte {
	wire, err := proto.Marshal(m)
	if err != nil {
		panic(err)
	}
	return wire
}

func literal(m proto.Message) string { return fmt.Sprintf(`'\x%x'::bytea`, encoded(m)) }

// inCluster and inOperation return a statement that merges m into a column: two encoded messages in a row
// decode as their union. $1 is the cluster's name.
func inCluster(column string, m proto.Message) string {
	return fmt.Sprintf(`UPDATE resources SET %s = %[1]s || %s WHERE name = $1`, column, literal(m))
}

func inOperation(column string, m proto.Message) string {
	return fmt.Sprintf(`UPDATE operations SET %s = %[1]s || %s WHERE target = $1 AND end_time IS NULL`, column, literal(m))
}

func managed(m *v1.Management) string { return inCluster("fields", &v1.Cluster{Management: m}) }

func sent(step *record.SentStep) string {
	return inOperation("work", &record.Work{Sent: []*record.SentStep{step}})
}

func inProvider(m *v1.Provider) string {
	return `UPDATE providers SET body = body || ` + literal(m) + ` WHERE name = (SELECT provider FROM resources WHERE name = $1)`
}

var nestedField = &v1.Cluster{Spec: &v1.Cluster_Gke{Gke: &gkev1.Cluster{LegacyAbac: withField(&gkev1.LegacyAbac{}, 999)}}}

// newerRows are things that a newer release might store for a cluster with a queued update. The key is the cluster's id.
var newerRows = map[string]struct {
	statement       string
	released, today reaction
}{
	"kind":            {`UPDATE resources SET kind = 'NEWER' WHERE name = $1`, waits, waits},
	"state":           {`UPDATE resources SET standing = 'HIBERNATING' WHERE name = $1`, waits, waits},
	"top-level-field": {inCluster("fields", withField(&v1.Cluster{}, 999)), waits, waits},
	"mode":            {managed(&v1.Management{Mode: v1.Management_Mode(unknownValue).Enum()}), waits, waits},
	"deletion-policy": {managed(&v1.Management{DeletionPolicy: v1.Management_DeletionPolicy(unknownValue).Enum()}), waits, waits},
	"drift-policy":    {managed(&v1.Management{DriftPolicy: v1.Management_DriftPolicy(unknownValue).Enum()}), waits, waits},
	"management":      {managed(withField(&v1.Management{}, 999)), waits, waits},
	"verb":            {inOperation("metadata", &v1.OperationMetadata{Verb: "hibernate"}), waits, waits},
	"reconcile-mode":  {inOperation("work", &record.Work{Mode: unknownValue}), waits, waits},

	"patch-path": {inOperation("work", &record.Work{PatchPaths: []string{"gke.newer"}}), errs, waits},
	"child-type": {`
		INSERT INTO resources SELECT (jsonb_populate_record(r, jsonb_build_object('type', 'addons', 'name', name || '/addons/a',
			'uid', gen_random_uuid(), 'cluster_uid', uid, 'upstream_key', NULL))).* FROM resources r WHERE name = $1`, errs, waits},

	"work-field":            {inOperation("work", withField(&record.Work{}, 999)), keeps, waits},
	"status-field":          {inCluster("status", withField(&record.Status{}, 999)), keeps, waits},
	"advisory-work-field":   {inOperation("work", withField(&record.Work{}, 1999)), keeps, keeps},
	"advisory-status-field": {inCluster("status", withField(&record.Status{}, 1999)), keeps, keeps},
	"metadata-field":        {inOperation("metadata", withField(&v1.OperationMetadata{}, 999)), keeps, keeps},

	"nested-field":    {inCluster("fields", nestedField), ignores, waits},
	"applied-field":   {inCluster("applied", nestedField), ignores, waits},
	"patch-value":     {inOperation("work", &record.Work{PatchValues: encoded(nestedField)}), ignores, waits},
	"init-only-path":  {managed(&v1.Management{InitOnlyFields: []string{"gke.newer"}}), ignores, waits},
	"accepted-path":   {inOperation("work", &record.Work{AcceptedFields: []string{"gke.newer"}}), ignores, waits},
	"phase":           {inOperation("metadata", &v1.OperationMetadata{Phase: unknownValue}), ignores, waits},
	"step-state":      {inOperation("metadata", &v1.OperationMetadata{Steps: []*v1.Step{{State: unknownValue}}}), ignores, waits},
	"step-impact":     {inOperation("metadata", &v1.OperationMetadata{Steps: []*v1.Step{{Impact: unknownValue}}}), ignores, waits},
	"sent-field":      {sent(withField(&record.SentStep{Action: "2/update"}, 999)), ignores, waits},
	"sent-verb":       {sent(&record.SentStep{Action: "99/hibernate"}), ignores, waits},
	"sent-path":       {sent(&record.SentStep{Action: "2/update", Completes: []string{"gke.newer"}}), ignores, waits},
	"enrollment":      {inOperation("work", &record.Work{Enrollment: withField(&v1.Enrollment{}, 999)}), ignores, waits},
	"preflight-kind":  {inOperation("work", &record.Work{Preflight: &record.Preflight{Kind: unknownValue}}), ignores, waits},
	"provider-field":  {inProvider(withField(&v1.Provider{}, 999)), ignores, waits},
	"new-credentials": {inProvider(&v1.Provider{Credentials: withField(&v1.Credentials{}, 999)}), ignores, waits},
}

// fixture is a database that SQL can change behind the gateway's back.
type fixture struct {
	*gatewaytest.Gateway
	t    *testing.T
	conn *pgx.Conn
}

func newFixture(t *testing.T) fixture {
	g := newDatabase(t)
	conn := pgtest.Connect(t, g.DatabaseURL)
	return fixture{g, t, conn}
}

// exec runs a statement that must change a row.
func (f fixture) exec(statement string, args ...any) {
	f.t.Helper()
	done, err := f.conn.Exec(f.t.Context(), statement, args...)
	require.NoError(f.t, err, statement)
	require.Positive(f.t, done.RowsAffected(), statement)
}

func (f fixture) text(query string, args ...any) (text string) {
	f.t.Helper()
	require.NoError(f.t, f.conn.QueryRow(f.t.Context(), query, args...).Scan(&text), query)
	return text
}

// reencodeFields makes one message of a cluster's concatenated ones, as a release would store it. Reads pass it on undecoded.
func (f fixture) reencodeFields(name string) {
	var wire []byte
	require.NoError(f.t, f.conn.QueryRow(f.t.Context(), `SELECT fields FROM resources WHERE name = $1`, name).Scan(&wire))
	var cluster v1.Cluster
	require.NoError(f.t, proto.Unmarshal(wire, &cluster))
	f.exec(`UPDATE resources SET fields = $2 WHERE name = $1`, name, encoded(&cluster))
}

// rows returns all that is stored of a resource, its children and their operations.
func (f fixture) rows(name string) string {
	return f.text(`SELECT string_agg(line, E'\n' ORDER BY line) FROM (
		SELECT r::text FROM resources r WHERE starts_with(name || '/', $1 || '/')
		UNION ALL SELECT o::text FROM operations o WHERE starts_with(target || '/', $1 || '/')) rows (line)`, name)
}

func (f fixture) addProvider(id string) {
	f.Post("providers?providerId="+id, `{"gcp": {"project": "sim-project", "endpoint": "`+f.Sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
}

func create(c gatewaytest.Client, id, provider string) *gatewaytest.Answer {
	return c.Post(clusters+"?clusterId="+id, `{"provider": "providers/`+provider+`", "location": "europe-west1-b", "gke": {}}`)
}

func upstream(id string) string {
	return "projects/sim-project/locations/europe-west1-b/clusters/" + id
}

const setTeam = `{"gke": {"resourceLabels": {"team": "a"}}}`

// assertGoesOn shows that a replica works and syncs beside the newer rows, on their provider and in their project.
// Its operations are due later than theirs, and the second drift needs a sync that began after all this did.
func (f fixture) assertGoesOn(r replica) {
	create(r.Client, "ordinary", "sim-gcp").Succeeds()
	r.Patch(clusters+"/ordinary", setTeam).Succeeds()
	for _, team := range []string{"b", "c"} {
		require.NoError(f.t, f.Sim.GKE.Edit(upstream("ordinary"), func(o simkit.Object) { o.Set("resourceLabels.team", team) }))
		r.Until(clusters+"/ordinary", func(a *gatewaytest.Answer) bool { return a.Text("status.observed.gke.resourceLabels.team") == team })
	}
}

// inBothVersions runs a test for the release and for today's code.
func inBothVersions(t *testing.T, test func(t *testing.T, start version, isToday bool)) {
	t.Parallel()
	t.Run("today", func(t *testing.T) {
		t.Parallel()
		test(t, today, true)
	})
	t.Run("released", func(t *testing.T) {
		skipIfShort(t)
		t.Parallel()
		test(t, released, false)
	})
}

func TestClustersOfANewerRelease(t *testing.T) {
	inBothVersions(t, func(t *testing.T, start version, isToday bool) {
		reactions := map[string]reaction{}
		for id, row := range newerRows {
			if reactions[id] = row.released; isToday {
				reactions[id] = row.today
			}
		}
		maps.DeleteFunc(reactions, func(_ string, r reaction) bool { return r == ignores })

		f := newFixture(t)
		var creates []*gatewaytest.Answer
		for id := range reactions {
			provider := "sim-gcp"
			if strings.HasPrefix(newerRows[id].statement, "UPDATE providers") {
				provider = id
				f.addProvider(id)
			}
			creates = append(creates, create(f.Client, id, provider))
		}
		stop := f.Work()
		for _, op := range creates {
			op.Succeeds()
		}
		stop()
		updates, before := map[string]string{}, map[string]string{}
		for id := range reactions {
			updates[id] = f.Patch(clusters+"/"+id, setTeam).Name()
			f.exec(newerRows[id].statement, clusters+"/"+id)
			f.reencodeFields(clusters + "/" + id)
			before[id] = f.rows(clusters + "/" + id)
		}
		f.Sim.ClearRequests()

		r := start(t, f.Gateway, true)
		f.assertGoesOn(r)
		assert.Len(t, r.Get(clusters).Objects("clusters"), len(reactions)+1)
		if isToday { // The release fails the whole list for an unknown patch path.
			assert.Len(t, r.Get("projects/demo/operations?pageSize=100").Objects("operations"), 2*len(reactions)+2)
		}
		for id, reaction := range reactions {
			t.Run(id, func(t *testing.T) {
				c, name := r.In(t), clusters+"/"+id
				c.Get(name).OK()
				if reaction == keeps {
					c.Get(updates[id]).Succeeds()
					c.Patch(name, `{"labels": {"a": "b"}}`).Succeeds()
					assert.Contains(t, f.rows(name), fmt.Sprintf("%x", fromTheFuture))
					return
				}
				refusal := "INTERNAL"
				if reaction == waits {
					refusal = "UNAVAILABLE"
					assert.False(t, c.Get(updates[id]).Bool("done"))
				}
				c.Patch(name, `{"labels": {"a": "b"}}`).Refused(refusal)
				c.Patch(name+"?updateMask=*", `{"gke": {}}`).Refused(refusal)
				c.Post(name+"/nodePools", `{}`).Refused(refusal)
				c.Post(name+":reconcile", `{"mode": "APPLY"}`).Refused(refusal)
				c.Post(updates[id]+":cancel", `{}`).Refused(refusal)
				c.Delete(name + "?force=true").Refused(refusal)
				assert.Equal(t, before[id], f.rows(name))
				assert.False(t, slices.ContainsFunc(f.Sim.Writes(), func(write simkit.Request) bool {
					return strings.Contains(write.Path, "/clusters/"+id)
				}), "the platform was written to")
			})
		}
	})
}

func TestTypesOfANewerRelease(t *testing.T) {
	inBothVersions(t, func(t *testing.T, start version, isToday bool) {
		const network = "projects/demo/networks/n"
		f := newFixture(t)
		op := create(f.Client, "n", "sim-gcp").Name()
		f.exec(`UPDATE resources SET type = 'networks', name = $1`, network)
		f.exec(`UPDATE operations SET target = $1, metadata = metadata || `+literal(&v1.OperationMetadata{Target: network}), network)
		if isToday { // The release cannot list either of these.
			f.exec(`UPDATE operations SET work = work || ` + literal(&record.Work{PatchPaths: []string{"mtu"}}))
			finished := f.Patch(create(f.Client, "other", "sim-gcp").Text("metadata.target"), `{"labels": {"a": "b"}}`).Name()
			f.exec(`UPDATE operations SET outcome = `+literal(&longrunningpb.Operation{Result: &longrunningpb.Operation_Response{
				Response: &anypb.Any{TypeUrl: "type.googleapis.com/fleetgate.v1.Newer"},
			}})+` WHERE project || '/operations/' || uid = $1`, finished)
			assert.True(t, f.Get(finished).Bool("done"))
		}
		f.exec(`INSERT INTO new_events (time, project, target, type, actor, operation, labels, body)
			VALUES (now(), 'projects/demo', $1, 'NEWER', 'fleetgate', '', '{}', `+
			literal(withField(&v1.Event{Type: unknownValue, Target: network, Message: "a newer event"}, 999))+`)`, network)
		f.exec(`INSERT INTO tasks (kind, name, due_time) VALUES ('newer', 'providers/sim-gcp', now())`)
		const selectTask = `SELECT tasks::text FROM tasks WHERE kind = 'newer'`
		before, task := f.rows(network), f.text(selectTask)

		r := start(t, f.Gateway, true)
		f.assertGoesOn(r)
		assert.Contains(t, string(r.Get("projects/demo/operations").OK().JSON()), op)
		assert.Contains(t, string(r.Get("projects/demo/events").OK().JSON()), "a newer event")
		assert.Contains(t, f.text(`SELECT body::text FROM events WHERE type = 'NEWER'`), fmt.Sprintf("%x", fromTheFuture))
		if cancel := r.Post(op+":cancel", `{}`); isToday {
			cancel.Refused("UNAVAILABLE")
		}
		r.Delete("projects/demo").Refused("IN_USE")
		assert.Equal(t, before, f.rows(network))
		assert.Equal(t, task, f.text(selectTask))
	})
}

func TestProvidersAndProjectsOfANewerRelease(t *testing.T) {
	inBothVersions(t, func(t *testing.T, start version, isToday bool) {
		f := newFixture(t)
		f.addProvider("field")
		f.addProvider("account")
		f.Post("projects?projectId=field", `{}`).OK()
		f.exec(`UPDATE providers SET body = body || ` + literal(withField(&v1.Provider{}, 999)) + ` WHERE name = 'providers/field'`)
		f.exec(`UPDATE projects SET body = body || ` + literal(withField(&v1.Project{}, 999)) + ` WHERE name = 'projects/field'`)
		f.exec(`UPDATE providers SET body = ` +
			literal(withField(&v1.Provider{Name: "providers/account", AllowedProjects: []string{"*"}}, 999)) + ` WHERE name = 'providers/account'`)
		body := func(name string) string {
			table, _, _ := strings.Cut(name, "/")
			return f.text(`SELECT body::text FROM `+table+` WHERE name = $1`, name)
		}

		r := start(t, f.Gateway, true)
		f.assertGoesOn(r)
		assert.Len(t, r.Get("providers").Objects("providers"), 6)
		assert.Len(t, r.Get("projects").Objects("projects"), 2)
		for _, name := range []string{"providers/field", "providers/account", "projects/field"} {
			update := r.Patch(name, `{"description": "changed"}`)
			if isToday { // The release would drop the field under "*", and delete the resource whatever the field says.
				update.Refused("UNAVAILABLE")
				r.Patch(name+"?updateMask=*", string(r.Get(name).OK().JSON())).Refused("UNAVAILABLE")
				r.Delete(name).Refused("UNAVAILABLE")
			}
			assert.Contains(t, body(name), fmt.Sprintf("%x", fromTheFuture), name)
		}

		f.Sim.ClearRequests()
		refused := create(r.Client, "elsewhere", "account")
		if isToday {
			refused.Refused("UNAVAILABLE")
			r.Get("providers/field:queryVersions?kind=GKE&location=europe-west1").Refused("UNAVAILABLE")
		} else {
			refused.Refused("INVALID_ARGUMENT")
		}
		assert.Empty(t, f.Sim.Writes())
	})
}
