package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Task is one claim of a row in tasks.
type Task struct {
	Kind, Name string
	// Epoch is the claim's fencing token. A later claim has a higher one.
	Epoch     int64
	ClaimTime time.Time
}

const isClaim = ` WHERE kind = $1 AND name = $2 AND epoch = $3`

// ScheduleForProviders gives each provider a task of a kind that is due within interval. A new task is due at once.
func (s *Store) ScheduleForProviders(ctx context.Context, kind string, interval time.Duration) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO tasks (kind, name, due_time)
		SELECT $1, p.name, now() FROM providers p
		WHERE NOT EXISTS (SELECT FROM tasks t WHERE t.kind = $1 AND t.name = p.name AND t.due_time <= clock_timestamp() + $2::interval)
		ORDER BY p.name
		ON CONFLICT (kind, name) DO UPDATE SET due_time = least(tasks.due_time, now() + $2::interval)`, kind, interval)
	return explain(err)
}

// RescheduleTask adds or moves a task, or deletes it if due is zero. It ends any claim, so a run
// that began before this transaction cannot put its own next time in place of this one.
func (tx *Tx) RescheduleTask(kind string, name resource.Name, due time.Time) {
	if due.IsZero() {
		tx.exec(nil, `DELETE FROM tasks WHERE kind = $1 AND name = $2`, kind, name)
		return
	}
	tx.exec(nil, `
		INSERT INTO tasks (kind, name, due_time) VALUES ($1, $2, $3)
		ON CONFLICT (kind, name) DO UPDATE SET due_time = $3, epoch = DEFAULT, lease_time = DEFAULT`, kind, name, due)
}

// InterruptTask makes a task due now, and returns that time. Unlike RescheduleTask it acts at once: it waits for the
// transactions of the run that holds the task, and ends that claim. So what this one reads next includes all that the run will ever write.
func (tx *Tx) InterruptTask(ctx context.Context, kind string, name resource.Name) (time.Time, error) {
	return readValue[time.Time](ctx, tx, `
		INSERT INTO tasks (kind, name, due_time) VALUES ($1, $2, now())
		ON CONFLICT (kind, name) DO UPDATE SET due_time = now(), epoch = DEFAULT, lease_time = DEFAULT
		RETURNING clock_timestamp()`, kind, name)
}

// ClaimTasks leases up to limit due tasks of a kind, the longest overdue first.
func (s *Store) ClaimTasks(ctx context.Context, kind string, limit int, lease time.Duration) ([]Task, error) {
	return readAll(ctx, s, pgx.RowToStructByPos[Task], `
		UPDATE tasks SET epoch = DEFAULT, lease_time = now() + $3::interval, holder = $4
		WHERE kind = $1 AND name = ANY (ARRAY(
			SELECT name FROM tasks WHERE kind = $1 AND due_time <= now() AND (lease_time <= now() OR `+holderIsLost+`)
			ORDER BY due_time LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING kind, name, epoch, now()`, kind, limit, lease, s.Presence().Holder())
}

// RenewTask extends a lease, and reports whether the claim is still the latest.
func (s *Store) RenewTask(ctx context.Context, t Task, lease time.Duration) (bool, error) {
	tag, err := s.pool.Exec(ctx, `UPDATE tasks SET lease_time = now() + $4::interval, holder = $5`+isClaim,
		t.Kind, t.Name, t.Epoch, lease, s.Presence().Holder())
	return tag.RowsAffected() > 0, explain(err)
}

// ReleaseTask ends a claim, if it is still the latest, and sets when the task is next due.
func (s *Store) ReleaseTask(ctx context.Context, t Task, due time.Time) error {
	_, err := s.pool.Exec(ctx, `UPDATE tasks SET epoch = DEFAULT, lease_time = DEFAULT, due_time = $4`+isClaim, t.Kind, t.Name, t.Epoch, due)
	return explain(err)
}

// DeleteTask deletes a task, if the claim is still the latest.
func (s *Store) DeleteTask(ctx context.Context, t Task) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM tasks`+isClaim, t.Kind, t.Name, t.Epoch)
	return explain(err)
}

// ShareLockTask reports whether a claim is still the latest. If so, it stays the latest until the transaction ends.
func (tx *Tx) ShareLockTask(ctx context.Context, t Task) (bool, error) {
	held, err := readAll(ctx, tx, pgx.RowTo[bool], `SELECT true FROM tasks`+isClaim+` FOR SHARE`, t.Kind, t.Name, t.Epoch)
	return len(held) > 0, err
}
