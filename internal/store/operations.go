package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

const selectOperation = `SELECT uid::text, seq, target_uid::text, root_uid::text, provider, job_id, overdue_time, epoch, lease_time,
	coalesce((SELECT r.labels FROM resources r WHERE r.uid = target_uid), labels), metadata, work, outcome FROM operations`

var operationFilter = filter.Fields{
	"target": filter.Text("target"),
	"verb":   filter.Text("verb"),
	"done":   filter.Bool("end_time IS NOT NULL"),
}

// Operation returns the operation with the given name.
func (s *Store) Operation(ctx context.Context, name resource.Name) (*resource.Operation, error) {
	if uid, err := uuid.Parse(name.ID()); err != nil || uid.String() != name.ID() {
		return nil, name.NotFound()
	}
	rows, _ := s.pool.Query(ctx, selectOperation+` WHERE uid = $1 AND project = $2`, name.ID(), name.Project())
	op, err := pgx.CollectOneRow(rows, scanOperation)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, name.NotFound()
	}
	return op, explain(err)
}

// Operations returns a page of a project's operations, newest first. Its key is Seq.
func (s *Store) Operations(ctx context.Context, page Page) ([]*resource.Operation, error) {
	q := query{sql: selectOperation}
	if page.Parent.ID() != resource.Any {
		q.where("project = %s", page.Parent)
	}
	if err := q.before("seq", page.After); err != nil {
		return nil, err
	}
	q.within(page.Scopes, "target", "")
	return list(ctx, s, q, operationFilter, page, "seq DESC", scanOperation)
}

// CountUnfinished counts a project's unfinished operations.
func (tx *Tx) CountUnfinished(ctx context.Context, project resource.Name) (count int, err error) {
	err = tx.tx.QueryRow(ctx, `SELECT count(*) FROM operations WHERE project = $1 AND end_time IS NULL`, project).Scan(&count)
	return count, explain(err)
}

// Overdue returns wake-ups for operations whose job has been lost. One whose
// job only waits its turn is not overdue: a new job would go to the back.
func (s *Store) Overdue(ctx context.Context, limit int) ([]Wakeup, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT uid::text, CASE WHEN root_uid = uid THEN project || '/operations/' || uid ELSE target END, provider FROM operations
		WHERE end_time IS NULL AND job_id <> 0 AND overdue_time < now()
			AND NOT EXISTS (SELECT FROM river_job j WHERE j.id = job_id AND j.state IN ('available', 'scheduled'))
		LIMIT $1`, limit)
	wakeups, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Wakeup])
	for i := range wakeups {
		wakeups[i].Root = wakeups[i].Root.Root()
	}
	return wakeups, explain(err)
}

func scanOperation(row pgx.CollectableRow) (*resource.Operation, error) {
	var (
		op                      resource.Operation
		metadata, work, outcome []byte
		d                       decoder
	)
	err := row.Scan(&op.UID, &op.Seq, &op.TargetUID, &op.RootUID, (*string)(&op.Provider), &op.Job, &op.OverdueTime,
		&op.Epoch, &op.LeaseTime, &op.Labels, &metadata, &work, &outcome)
	if err != nil {
		return nil, err
	}
	op.Meta, op.Work = decode(&d, metadata, &v1.OperationMetadata{}), decode(&d, work, &record.Work{})
	if outcome != nil {
		op.Outcome = decode(&d, outcome, &longrunningpb.Operation{})
	}
	if len(op.Work.GetPatchPaths()) > 0 {
		t := resource.TypeOf(op.Target())
		op.Patch.Values = decode(&d, op.Work.GetPatchValues(), t.New())
		for _, text := range op.Work.GetPatchPaths() {
			path, err := fieldpath.Parse(t.Descriptor(), text)
			if err != nil {
				return nil, fmt.Errorf("%s was written by a newer release: %w", op.Name(), err)
			}
			op.Patch.Paths = append(op.Patch.Paths, path)
		}
	}
	return &op, d.err
}

// InsertOperation adds op at the end of its queue.
func (tx *Tx) InsertOperation(op *resource.Operation) {
	tx.exec(nil, `
		INSERT INTO operations (uid, end_time, job_id, overdue_time, epoch, lease_time, metadata, work, outcome, phase,
			project, target, target_uid, root_uid, provider, verb, labels, create_time)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)`,
		append(tx.changingOperationColumns(op),
			op.Target().Project(), op.Target(), op.TargetUID, op.RootUID, op.Provider, op.Meta.GetVerb(),
			labelsColumn(op.Labels), op.Meta.GetCreateTime().AsTime())...)
}

// UpdateOperation rewrites op, which must be of a locked Family.
func (tx *Tx) UpdateOperation(op *resource.Operation) {
	tx.exec(nil, `
		UPDATE operations SET end_time = $2, job_id = $3, overdue_time = $4, epoch = $5, lease_time = $6,
			metadata = $7, work = $8, outcome = $9, phase = $10
		WHERE uid = $1`,
		tx.changingOperationColumns(op)...)
}

// DeleteOperation forgets a finished operation.
func (tx *Tx) DeleteOperation(op *resource.Operation) {
	tx.exec(nil, `DELETE FROM operations WHERE uid = $1 AND end_time IS NOT NULL`, op.UID)
}

func (tx *Tx) changingOperationColumns(op *resource.Operation) []any {
	var (
		ended   *time.Time
		outcome []byte
	)
	if op.Done() {
		ended, outcome = new(op.Meta.GetEndTime().AsTime()), tx.encode(op.Outcome)
	}
	op.Work.PatchPaths, op.Work.PatchValues = fieldpath.Strings(op.Patch.Paths), nil
	if len(op.Patch.Paths) > 0 {
		op.Work.PatchValues = tx.encode(op.Patch.Values)
	}
	return []any{
		op.UID, ended, op.Job, op.OverdueTime, op.Epoch, op.LeaseTime,
		tx.encode(op.Meta), tx.encode(op.Work), outcome, op.Meta.GetPhase().String(),
	}
}
