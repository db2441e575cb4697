package operations_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

// Creates that arrive together are committed together.
func TestCreatesAtOnceAreAcceptedOrRefusedOneByOne(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	const names, rivals = 12, 3
	var (
		creating sync.WaitGroup
		answers  [names][rivals]*answer
	)
	for i := range names {
		body := strings.Replace(twoPools, `"gke"`, fmt.Sprintf(`"upstreamId": "u%d", "gke"`, i), 1)
		// Two want the same name, and the third the same cluster on the platform.
		for j, id := range [rivals]string{"a", "a", "b"} {
			creating.Go(func() { answers[i][j] = w.Post(fmt.Sprintf("projects/demo/clusters?clusterId=%s%d", id, i), body) })
		}
	}
	creating.Wait()

	for i, rivals := range answers {
		var accepted []string
		for _, each := range rivals {
			if reason := each.Reason(); reason == "" {
				accepted = append(accepted, each.Name())
			} else {
				assert.Contains(t, []string{"ALREADY_EXISTS", "UPSTREAM_ID_TAKEN"}, reason)
			}
		}
		require.Len(t, accepted, 1, i)
		w.Get(w.Get(accepted[0]).Text("metadata.target") + "/nodePools/b").OK()
	}
	assert.Len(t, w.Get("projects/demo/clusters").Objects("clusters"), names)
	assert.Len(t, w.Get("projects/demo/operations").Objects("operations"), names)
	assert.Len(t, w.Get("projects/demo/events?pageSize=1000&filter=type=CREATED").Objects("events"), 1+3*names, "the project, and each cluster with its pools")
}

func TestACreateThatWaitsForALockHoldsUpNoOther(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	w.Post("projects?projectId=other", `{}`).OK()
	holder, watcher := pgtest.Connect(w.t, w.DatabaseURL), pgtest.Connect(w.t, w.DatabaseURL)
	_, err := holder.Exec(t.Context(), `BEGIN; SELECT FROM projects WHERE name = 'projects/demo' FOR UPDATE`)
	require.NoError(t, err)

	held := make(chan *answer, 1)
	go func() { held <- w.Post("projects/demo/clusters?clusterId=held", noPools) }()
	w.eventually(func() (blocked bool) {
		require.NoError(t, watcher.QueryRow(t.Context(),
			`SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&blocked))
		return blocked
	})
	w.Post("projects/other/clusters?clusterId=free", noPools).OK()
	assert.Empty(t, held)

	_, err = holder.Exec(t.Context(), `ROLLBACK`)
	require.NoError(t, err)
	(<-held).OK()
	w.Get("projects/demo/clusters/held").OK()
}
