package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// ClaimSync returns a provider whose latest sync began over interval ago, and
// notes that the next begins now, or returns "". No other replica gets the same turn.
func (s *Store) ClaimSync(ctx context.Context, interval time.Duration, except []string) (provider resource.Name, err error) {
	err = s.pool.QueryRow(ctx, `
		WITH claimed AS (
			INSERT INTO sync_schedule AS s
			SELECT name, now() FROM providers LEFT JOIN sync_schedule ON provider = name
			WHERE (start_time IS NULL OR start_time <= now() - $1::interval) AND name <> ALL (coalesce($2::text[], '{}'))
			ORDER BY start_time NULLS FIRST LIMIT 1
			ON CONFLICT (provider) DO UPDATE SET start_time = now() WHERE s.start_time <= now() - $1::interval
			RETURNING provider)
		SELECT coalesce((SELECT provider FROM claimed), '')`, interval, except).Scan((*string)(&provider))
	return provider, explain(err)
}

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	return readValue[time.Time](ctx, s, `SELECT clock_timestamp()`)
}

// Root is where a cluster or template is, without its content.
type Root struct {
	Name                       resource.Name
	UID, Location, UpstreamKey string
	Kind                       v1.Kind
}

// Roots returns a provider's clusters and templates.
func (s *Store) Roots(ctx context.Context, provider resource.Name) ([]Root, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name, uid::text, location, coalesce(upstream_key, ''), kind FROM resources WHERE provider = $1 AND cluster_uid IS NULL`, provider)
	roots, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (root Root, err error) {
		var kind string
		err = row.Scan((*string)(&root.Name), &root.UID, &root.Location, &root.UpstreamKey, &kind)
		root.Kind = v1.Kind(v1.Kind_value[kind])
		return root, err
	})
	return roots, explain(err)
}

// MarkSynced notes that a sync that began at start has read all that a provider has of a kind.
func (s *Store) MarkSynced(ctx context.Context, provider resource.Name, kind v1.Kind, start time.Time) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO synced_kinds AS k SELECT name, $2, $3 FROM providers WHERE name = $1
		ON CONFLICT (provider, kind) DO UPDATE SET start_time = greatest(k.start_time, excluded.start_time)`, provider, kind.String(), start)
	return explain(err)
}

// NamesByKey returns the names of the records that have any of the given upstream keys, by key.
func (s *Store) NamesByKey(ctx context.Context, keys ...string) (map[string]resource.Name, error) {
	var key, name string
	names := map[string]resource.Name{}
	rows, _ := s.pool.Query(ctx, `SELECT upstream_key, name FROM resources WHERE upstream_key = ANY ($1)`, keys)
	_, err := pgx.ForEachRow(rows, []any{&key, &name}, func() error {
		names[key] = resource.Name(name)
		return nil
	})
	return names, explain(err)
}
