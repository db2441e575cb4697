package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Families returns the name of everything that Lock takes: each cluster and
// template, and each unfinished operation that is in no queue.
func (s *Store) Families(ctx context.Context) ([]resource.Name, error) {
	return readAll(ctx, s, pgx.RowTo[resource.Name], `
		SELECT name FROM resources WHERE cluster_uid IS NULL
		UNION ALL SELECT project || '/operations/' || uid FROM operations WHERE end_time IS NULL AND root_uid = uid`)
}
