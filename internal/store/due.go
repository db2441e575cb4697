package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Due is an operation whose time had come, and which nobody held, when it was read.
type Due struct {
	Operation string
	// Root names its lock.
	Root     resource.Name
	Provider resource.Name
	// HolderLost says that its lease had not run out, but the replica that held it was lost.
	HolderLost bool
}

// Capacity is what a replica's workers can take on.
type Capacity struct {
	// Total bounds the operations, and Each those of one project on one provider.
	Total, Each int
	// Full are the providers and projects to leave out, and Skipped the uids of operations.
	Full, Skipped []string
}

// A lane is one project's operations on one provider. The query hops from lane to lane in
// the index, so that a long backlog costs no more than a short one. Lanes take turns in a
// random order: by age, a project with a backlog would always get the next free worker.
const selectDue = `
	WITH RECURSIVE lanes AS (
		(SELECT provider, project, due_time FROM operations WHERE due_time IS NOT NULL ORDER BY provider, project, due_time LIMIT 1)
		UNION ALL
		SELECT next.* FROM lanes, LATERAL (
			SELECT provider, project, due_time FROM operations
			WHERE due_time IS NOT NULL AND (provider, project) > (lanes.provider, lanes.project)
			ORDER BY provider, project, due_time LIMIT 1
		) next
	), ready AS (
		SELECT provider, project, random() AS place FROM lanes
		WHERE due_time <= now() AND provider <> ALL ($3) AND project <> ALL ($3) ORDER BY place LIMIT 256
	)
	SELECT uid::text, CASE WHEN root_uid = uid THEN project || '/operations/' || uid ELSE target END, provider, lease_time > now()
	FROM ready, LATERAL (
		SELECT uid, root_uid, target, lease_time, row_number() OVER (ORDER BY project, due_time ROWS UNBOUNDED PRECEDING) AS turn FROM operations
		-- BETWEEN, unlike =, keeps project in the sort key, which makes Postgres use operations_due_by_project.
		WHERE provider = ready.provider AND project BETWEEN ready.project AND ready.project
			AND due_time <= now() AND (lease_time <= now() OR holder_epoch = epoch AND ` + holderIsLost + `) AND uid::text <> ALL ($4)
		ORDER BY project, due_time LIMIT $2
	) due
	ORDER BY turn, place LIMIT $1`

// Due returns due operations: the oldest of each project on each provider, then the
// second oldest, and so on. It claims none: a run does that, under the family's lock.
func (s *Store) Due(ctx context.Context, capacity Capacity) ([]Due, error) {
	var due []Due
	// A bitmap scan would read and sort a whole backlog. A nil list would be NULL, which nothing differs from.
	err := s.readWith(ctx, byIndexWithoutBitmaps, into(&due, pgx.RowToStructByPos[Due]),
		selectDue, capacity.Total, capacity.Each, append(capacity.Full, ""), append(capacity.Skipped, ""))
	for i := range due {
		due[i].Root = due[i].Root.Root()
	}
	return due, err
}
