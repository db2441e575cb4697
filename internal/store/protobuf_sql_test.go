package store

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func encoded(t *testing.T, m proto.Message) []byte {
	bytes, err := proto.Marshal(m)
	require.NoError(t, err)
	return bytes
}

func failure(code int32, message string) *longrunningpb.Operation {
	return &longrunningpb.Operation{Result: &longrunningpb.Operation_Error{Error: &status.Status{Code: code, Message: message}}}
}

func TestPostgresAndGoAgreeOnWhatIsAFailure(t *testing.T) {
	t.Parallel()
	s, _ := fleet(t)
	outcomes := []*longrunningpb.Operation{{Result: &longrunningpb.Operation_Response{Response: &anypb.Any{TypeUrl: "x"}}}}
	for _, code := range []int32{1, 2, 8, 16} {
		// These put 0x08 and 0x01 into each byte of the length.
		for _, size := range []int{0, 1, 4, 8, 130, 1030, 17_410, 132_000} {
			outcomes = append(outcomes, failure(code, strings.Repeat("x", size)))
		}
	}
	for i, outcome := range outcomes {
		failed, err := readValue[bool](t.Context(), s, `SELECT is_failure($1)`, encoded(t, outcome))
		require.NoError(t, err)
		assert.Equal(t, (&resource.Operation{Outcome: outcome}).Failure() != nil, failed, i)
	}
}

func TestTheMigrationFillsInEarlierRows(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s, err := Open(ctx, pgtest.Database(t), slog.Default())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	migrator, err := s.migrator()
	require.NoError(t, err)
	defer migrator.Close()
	_, err = migrator.UpTo(ctx, 4)
	require.NoError(t, err)

	exec := func(sql string, args ...any) {
		_, err := s.pool.Exec(ctx, sql, args...)
		require.NoError(t, err)
	}
	exec(`INSERT INTO projects (name, labels, body) VALUES ('projects/demo', '{}', ''); INSERT INTO providers (name, labels, body) VALUES ('providers/gcp', '{}', '')`)
	// The long description is stored compressed, and comes before the management.
	fields := &v1.Cluster{Description: new(strings.Repeat("é", 20_000)), Management: &v1.Management{Mode: v1.Management_OBSERVE.Enum()}}
	exec(`INSERT INTO resources (type, name, uid, project, provider, location, kind, standing, deleting, reconciling, drifted,
			labels, etag, generation, create_time, update_time, fields, status)
		VALUES ('clusters', 'projects/demo/clusters/web', gen_random_uuid(), 'projects/demo', 'providers/gcp', '', 'GKE', 'ACTIVE', false, false, false,
			'{}', '', 1, now(), now(), $1, $2)`,
		encoded(t, fields), encoded(t, &record.Status{UpstreamName: "web", Version: "1.33.5-gke.1", NodeCount: new(int32(300))}))
	uid, outcome := uuid.NewString(), failure(9, "no room")
	exec(`INSERT INTO operations (uid, project, target, target_uid, root_uid, provider, verb, labels, phase, create_time, epoch, lease_time, metadata, work, outcome)
		VALUES ($1, 'projects/demo', '', $1, $1, '', '', '{}', 'DONE', now(), 0, now(), '', '', $2)`, uid, encoded(t, outcome))
	for position, message := range []string{"WAITING: DONE: is only quoted here", "DONE: no room"} {
		exec(`INSERT INTO events VALUES ($1, now(), 'projects/demo', '', 'PHASE_CHANGED', '', $2, '{}', $3)`,
			position, "projects/demo/operations/"+uid, encoded(t, &v1.Event{Message: message}))
	}
	_, err = s.Migrate(ctx)
	require.NoError(t, err)

	groups, err := s.Summarize(ctx, Summary{Page: Page{Parent: "projects/-", Limit: 9}, GroupBy: []string{"management.mode", "status.version"}})
	require.NoError(t, err)
	assert.Equal(t, []Group{{[]string{"OBSERVE", "1.33.5-gke.1"}, 1, 300}}, groups)
	events, _, err := s.Events(ctx, Page{Filter: "failed = true", Limit: 9})
	require.NoError(t, err)
	require.Len(t, events, 1)
	assert.True(t, proto.Equal(outcome.GetError(), events[0].Message.GetError()))
}

func TestEveryFieldOfTheFilterGroups(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, slices.Collect(maps.Keys(objectFilter)), append(slices.Collect(maps.Keys(groupValues)), "labels"))
	s, _ := fleet(t)
	groups, err := s.Summarize(t.Context(), Summary{Page: Page{Parent: "projects/-", Limit: 9}, GroupBy: []string{"violations", "blueprint.name"}})
	require.NoError(t, err)
	assert.Equal(t, []Group{
		{[]string{"", ""}, 1, 0},
		{[]string{"", "projects/demo/blueprints/small"}, 1, 0},
		{[]string{"guardrails/private", "blueprints/small"}, 1, 0},
		{[]string{"guardrails/team", ""}, 1, 0},
		{[]string{"projects/demo-2/guardrails/private", ""}, 1, 0},
	}, groups)
}
