package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// BookCall books the next free turn to call a provider whose calls are gap
// apart, and returns how far off it is. It books none further off than patience.
func (s *Store) BookCall(ctx context.Context, provider resource.Name, gap, patience time.Duration) (wait time.Duration, booked bool, err error) {
	// A booking is worth nothing after a crash, so it need not wait for the disk.
	err = s.pool.QueryRow(ctx, `
		INSERT INTO provider_pace AS p
		SELECT $1, clock_timestamp() + $2::interval, clock_timestamp() FROM set_config('synchronous_commit', 'off', true)
		ON CONFLICT (provider) DO UPDATE SET next_time = greatest(p.next_time, clock_timestamp()) + $2::interval
		WHERE p.next_time <= clock_timestamp() + $3::interval
		RETURNING next_time - $2::interval - clock_timestamp()`, provider, gap, patience).Scan(&wait)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, false, nil
	}
	return wait, err == nil, explain(err)
}

// Rest notes that a platform asked not to be called for a while.
func (s *Store) Rest(ctx context.Context, provider resource.Name, rest time.Duration) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO provider_pace AS p VALUES ($1, now(), now() + $2::interval)
		ON CONFLICT (provider) DO UPDATE SET rest_time = greatest(p.rest_time, excluded.rest_time)`, provider, rest)
	return explain(err)
}

// RestLeft returns how much longer a provider is to be left alone.
func (s *Store) RestLeft(ctx context.Context, provider resource.Name) (left time.Duration, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT coalesce((SELECT rest_time - now() FROM provider_pace WHERE provider = $1 AND rest_time > now()), '0')`,
		provider).Scan(&left)
	return left, explain(err)
}
