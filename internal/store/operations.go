package store

import (
	"context"
	"slices"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const selectOperation = `SELECT uid::text, seq, target_uid::text, root_uid::text, provider, due_time, epoch, lease_time,
	CASE WHEN holder_epoch = epoch THEN holder ELSE 0 END AS holder, ` + operationLabels + ` AS labels, metadata, work, outcome FROM operations`

// Operation returns the operation with the given name.
func (s *Store) Operation(ctx context.Context, name resource.Name) (*resource.Operation, error) {
	if uid, err := uuid.Parse(name.ID()); err != nil || uid.String() != name.ID() {
		return nil, name.NotFound()
	}
	return readNamed(ctx, s, name, scanOperation, selectOperation+` WHERE uid = $1 AND project = $2`, name.ID(), name.Project())
}

// Operations returns a page of a project's operations, newest first. Its key is Seq.
func (s *Store) Operations(ctx context.Context, page Page) (_ []*resource.Operation, more bool, err error) {
	q := query{sql: selectOperation, size: `octet_length(metadata) + octet_length(work) + coalesce(octet_length(outcome), 0) + ` + jsonbSize("labels")}
	if page.Parent.ID() != resource.Any {
		q.where("project = %s", page.Parent)
	}
	if err := q.before("seq", page.After); err != nil {
		return nil, false, err
	}
	q.within(page.Scopes, "target", "")
	return list(ctx, s, q, operationFilter, page, "seq DESC", scanOperation)
}

// CountUnfinished counts a project's unfinished operations.
func (tx *Tx) CountUnfinished(ctx context.Context, project resource.Name) (int, error) {
	return readValue[int](ctx, tx, `SELECT count(*) FROM operations WHERE project = $1 AND end_time IS NULL`, project)
}

func scanOperation(row pgx.CollectableRow) (*resource.Operation, error) {
	var (
		op                      resource.Operation
		metadata, work, outcome []byte
		d                       decoder
	)
	err := row.Scan(&op.UID, &op.Seq, &op.TargetUID, &op.RootUID, (*string)(&op.Provider), (*zeronull.Timestamptz)(&op.DueTime),
		&op.Epoch, &op.LeaseExpiry, &op.Holder, &op.Labels, &metadata, &work, &outcome)
	if err != nil {
		return nil, err
	}
	op.Meta, op.Work = decode(&d, metadata, &v1.OperationMetadata{}), decode(&d, work, &record.Work{})
	if outcome != nil {
		op.Outcome = decode(&d, outcome, &longrunningpb.Operation{})
		hideUnknownTypes(op.Outcome)
	}
	op.Patch = decodePatch(&d, resource.TypeOf(op.Target()), op.Work)
	return &op, d.err
}

// decodePatch returns no patch if its type or one of its paths is from a newer release.
// The operation can still be listed, and the engine refuses to run it.
func decodePatch(d *decoder, t *resource.Type, work *record.Work) (patch resource.Patch) {
	if t == nil || len(work.GetPatchPaths()) == 0 {
		return patch
	}
	for _, text := range work.GetPatchPaths() {
		path, err := fieldpath.Parse(t.Descriptor(), text)
		if err != nil {
			return resource.Patch{}
		}
		patch.Paths = append(patch.Paths, path)
	}
	patch.Values = decode(d, work.GetPatchValues(), t.New())
	return patch
}

// hideUnknownTypes removes the messages of a newer release from an outcome, since they cannot be written as JSON.
// A finished operation is never stored again, so its row keeps them.
func hideUnknownTypes(outcome *longrunningpb.Operation) {
	if failure := outcome.GetError(); failure != nil {
		failure.Details = slices.DeleteFunc(failure.GetDetails(), isUnknownType)
	}
	if response := outcome.GetResponse(); response != nil && isUnknownType(response) {
		_ = response.MarshalFrom(&emptypb.Empty{}) // An empty message always encodes.
	}
}

func isUnknownType(m *anypb.Any) bool {
	_, err := protoregistry.GlobalTypes.FindMessageByURL(m.GetTypeUrl())
	return err != nil
}

// InsertOperation adds op at the end of its queue.
func (tx *Tx) InsertOperation(op *resource.Operation) {
	tx.exec(nil, `
		INSERT INTO operations (uid, end_time, due_time, epoch, lease_time, metadata, work, outcome, phase,
			project, target, target_uid, root_uid, provider, verb, labels, create_time, requester)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)`,
		append(tx.changingOperationColumns(op),
			op.Target().Project(), op.Target(), op.TargetUID, op.RootUID, op.Provider, op.Meta.GetVerb(),
			labelsColumn(op.Labels), op.Meta.GetCreateTime().AsTime(), op.Meta.GetRequester())...)
}

// UpdateOperation rewrites op, which must be of a locked Family.
func (tx *Tx) UpdateOperation(op *resource.Operation) {
	tx.exec(nil, `
		UPDATE operations SET end_time = $2, due_time = $3, epoch = $4, lease_time = $5, metadata = $6, work = $7, outcome = $8, phase = $9,
			holder = $10, holder_epoch = $4
		WHERE uid = $1`,
		append(tx.changingOperationColumns(op), op.Holder)...)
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
		op.UID, ended, zeronull.Timestamptz(op.DueTime), op.Epoch, op.LeaseExpiry,
		tx.encode(op.Meta), tx.encode(op.Work), outcome, op.Meta.GetPhase().String(),
	}
}
