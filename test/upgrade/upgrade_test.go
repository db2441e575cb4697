// Package upgrade_test opens databases that earlier releases wrote. Each folder
// of testdata is one, and never changes. To add one:
//
//	go test ./test/upgrade -run TestRecord -record NAME
package upgrade_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/catalog"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	dumpFile    = "dump.sql"
	answersFile = "answers.json"
	simFolder   = "simulator"
)

// answers is what the release that wrote a dump said about it.
type answers struct {
	// Reads maps a path to the answer to its GET.
	Reads map[string]simkit.Object `json:"reads"`
	// Resources are the names of everything that has an etag.
	Resources []string `json:"resources"`
	// Unfinished are the names of operations.
	Unfinished []string `json:"unfinished"`
	// Request is a POST with a request id, and the operation that it began.
	Request request `json:"request"`
	// Later are calls to make, in order, once the operations have finished.
	Later []call `json:"later"`
}

// call is a request, and its refusal or part of its answer. A GET is repeated until it has that answer.
type call struct {
	Method  string        `json:"method"`
	Path    string        `json:"path"`
	Body    string        `json:"body,omitempty"`
	Refusal string        `json:"refusal,omitempty"`
	Answer  simkit.Object `json:"answer,omitempty"`
}

type request struct {
	Path      string `json:"path"`
	Body      string `json:"body"`
	Operation string `json:"operation"`
}

func TestEveryDumpOpensWhole(t *testing.T) {
	t.Parallel()
	folders, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			dir, state, database := filepath.Join("testdata", folder.Name()), t.TempDir(), pgtest.Database(t)
			var want answers
			require.NoError(t, json.Unmarshal(read(t, dir, answersFile), &want))
			require.NoError(t, os.CopyFS(state, os.DirFS(filepath.Join(dir, simFolder))))
			execute(t, database, string(read(t, dir, dumpFile)))
			g, s := open(t, database, state)

			for path, answer := range want.Reads {
				assert.Empty(t, lost(path, map[string]any(answer), map[string]any(g.Get(path).OK().Object)))
			}
			assert.Equal(t, want.Request.Operation, g.Post(want.Request.Path, want.Request.Body).Name())
			checkEtags(t, g, want)

			// The dump names the port that the simulator had then.
			for _, provider := range g.Get("providers").Objects("providers") {
				name := resource.Name(provider.Text("name"))
				require.NoError(t, catalog.MoveEndpoint(t.Context(), s, cli.Drivers(), txn.Request{Caller: "user:ops@example.com"}, name, g.Sim.URL))
			}
			g.Work()
			checkFinishes(t, g, want)
			for _, each := range want.Later {
				each.check(t, g)
			}
		})
	}
}

// checkEtags sends each old etag with an update that changes nothing, which must keep it.
func checkEtags(t *testing.T, g *gatewaytest.Gateway, want answers) {
	require.NotEmpty(t, want.Resources)
	for _, name := range want.Resources {
		old := want.Reads[name]
		body := simkit.Object{"etag": old.Text("etag"), "description": old.Get("description")}
		g.Patch(name+"?updateMask=description", string(body.JSON())).OK()
		assert.Equal(t, old.Text("etag"), g.Get(name).Text("etag"), name)
	}
}

func checkFinishes(t *testing.T, g *gatewaytest.Gateway, want answers) {
	require.NotEmpty(t, want.Unfinished)
	deleted := map[string]bool{}
	for _, name := range want.Unfinished {
		op := g.Get(name).Succeeds()
		deleted[op.Text("metadata.target")] = op.Text("metadata.verb") == "delete"
	}
	// After a fresh read, no drift means that the platform has what was asked for.
	g.Sync()
	for _, name := range want.Resources {
		switch got := g.Get(name); {
		case deleted[name]:
			got.Refused("NOT_FOUND")
		case resource.TypeOf(resource.Name(name)) != nil:
			assert.Equal(t, "ACTIVE", got.Text("state"), name)
			assert.Empty(t, got.Objects("status.drift"), name)
			assert.Equal(t, want.Reads[name].Text("etag"), got.Text("etag"), name)
		default:
			got.OK()
		}
	}
}

func (c call) check(t *testing.T, g *gatewaytest.Gateway) {
	losses := func(got *gatewaytest.Answer) []string {
		return lost(c.Path, map[string]any(c.Answer), map[string]any(got.OK().Object))
	}
	switch {
	case c.Refusal != "":
		g.Do(c.Method, c.Path, c.Body).Refused(c.Refusal)
	case c.Method == http.MethodGet:
		g.Until(c.Path, func(got *gatewaytest.Answer) bool { return len(losses(got)) == 0 })
	default:
		assert.Empty(t, losses(g.Do(c.Method, c.Path, c.Body)))
	}
}

// lost lists what want holds and got does not. got may have more fields.
func lost(path string, want, got any) (losses []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for key, value := range want {
				losses = append(losses, lost(path+"."+key, value, got[key])...)
			}
			return losses
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i, value := range want {
				losses = append(losses, lost(fmt.Sprintf("%s[%d]", path, i), value, got[i])...)
			}
			return losses
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, want, got)}
}

func TestOnlyAnAddedFieldIsNoLoss(t *testing.T) {
	t.Parallel()
	parse := func(text string) map[string]any { return simkit.MustParse(text) }
	for got, losses := range map[string]int{
		`{"a": [{"b": 1, "c": 2}], "d": 3}`: 0,
		`{"a": [{"b": 2}]}`:                 1,
		`{"a": [{}]}`:                       1,
		`{"a": [{"b": 1}, {"b": 1}]}`:       1,
		`{}`:                                1,
	} {
		assert.Len(t, lost("", parse(`{"a": [{"b": 1}]}`), parse(got)), losses, got)
	}
}

// open migrates a database and serves it, without workers, beside a simulator that keeps its state in a folder.
func open(t *testing.T, database, state string) (*gatewaytest.Gateway, *store.Store) {
	s, err := store.Open(t.Context(), database, slog.Default())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	_, err = s.Migrate(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.CheckSchema(t.Context()))

	shared := &gatewaytest.Gateway{
		Client: gatewaytest.NewClient(t, ""), DatabaseURL: database, CredentialsDir: t.TempDir(),
		Sim: simtest.StartWith(t, sim.Options{StateDir: state}),
	}
	require.NoError(t, os.WriteFile(filepath.Join(shared.CredentialsDir, "sim-clouds.yaml"), magnumsim.CloudsYAML(shared.Sim.URL), 0o600))
	// A real upgrade takes minutes, but these operations have waited since the dump was made.
	const century = 100 * 365 * 24 * time.Hour
	return shared.Replica(gatewaytest.Options{NoWorkers: true, Timing: engine.Timing{Deadline: century}}), s
}

func execute(t *testing.T, database, sql string) {
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}

func read(t *testing.T, dir, name string) []byte {
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return data
}
