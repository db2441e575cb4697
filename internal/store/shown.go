package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

const (
	stateColumn = `CASE WHEN deleting THEN 'DELETING' ELSE standing END`
	// A sync that finds nothing new rewrites no row, so its time comes from beside it.
	shownColumns = `name, uid::text, kind, ` + stateColumn + `, reconciling, etag, generation, create_time, update_time, fields, status,
		CASE WHEN NOT reconciling THEN
			(SELECT start_time FROM synced_kinds k WHERE k.provider = resources.provider AND k.kind = resources.kind) END`
	selectFull  = `SELECT ` + shownColumns + `, observed FROM resources`
	selectBasic = `SELECT ` + shownColumns + `, NULL::bytea FROM resources`
)

var objectFilter = filter.Fields{
	"labels":         filter.Labels("labels"),
	"kind":           filter.Enum("kind", v1.Kind(0).Descriptor()),
	"state":          filter.Enum(stateColumn, v1.State(0).Descriptor()),
	"provider":       filter.Text("provider"),
	"location":       filter.Text("location"),
	"status.version": filter.Version("version_key"),
}

// Shown is what resource.Object.Message gives, at a fraction of the cost: the row is passed on, not decoded.
// Its observe_time also follows the last sync.
type Shown struct {
	Name   resource.Name
	Labels map[string]string
	// Message is only to be sent. It holds all its fields encoded, as unknown ones:
	// marshalling puts them in their places, but its getters find nothing.
	Message resource.Doc
}

// Shown returns an object for a client.
func (s *Store) Shown(ctx context.Context, name resource.Name) (Shown, error) {
	t := resource.TypeOf(name)
	return readNamed(ctx, s, name, scanShown(t), selectFull+` WHERE type = $1 AND name = $2`, t.Segment, name)
}

// ShownPage is Shown for a page, by name. It has status.observed only if full is set.
func (s *Store) ShownPage(ctx context.Context, t *resource.Type, page Page, full bool) ([]Shown, error) {
	q := query{sql: selectBasic}
	if full {
		q.sql = selectFull
	}
	q.onPage(t, page)
	q.within(page.Scopes, "name", "labels")
	fields := q.joinLabels(t, page)
	return list(ctx, s, q, fields, page, "name", scanShown(t))
}

// onPage keeps the objects of a type that are in a page's parent, and after its key.
func (q *query) onPage(t *resource.Type, page Page) {
	q.where("type = %s", t.Segment)
	q.under("name", t.Name(page.Parent, ""), resource.Name(page.After))
}

// shownRow is valid until the next row is read.
type shownRow struct {
	name, uid, kind, state, etag string
	reconciling                  bool
	generation                   int64
	created, updated, synced     pgtype.Timestamptz
	fields, status, observed     pgtype.DriverBytes
}

func scanShown(t *resource.Type) pgx.RowToFunc[Shown] {
	var r shownRow
	columns := []any{
		&r.name, &r.uid, &r.kind, &r.state, &r.reconciling, &r.etag, &r.generation, &r.created, &r.updated,
		&r.fields, &r.status, &r.synced, &r.observed,
	}
	return func(row pgx.CollectableRow) (Shown, error) {
		if err := row.Scan(columns...); err != nil {
			return Shown{}, err
		}
		return r.show(t)
	}
}

func (r *shownRow) show(t *resource.Type) (Shown, error) {
	var status record.Status
	if err := proto.Unmarshal(r.status, &status); err != nil {
		return Shown{}, err
	}
	if seen := status.GetObserveTime(); seen != nil && r.synced.Time.After(seen.AsTime()) {
		status.ObserveTime = timestamppb.New(r.synced.Time)
	}

	const ownSize = 256
	w := wire{t.Descriptor().Fields(), make([]byte, 0, ownSize+len(r.fields)+len(r.status)+len(r.observed))}
	shown := Shown{Name: resource.Name(r.name), Labels: map[string]string{}, Message: t.New()}
	labels, upstreamID, assignedID := w.field("labels").Number(), w.field("upstream_id").Number(), status.GetUpstreamUid()
	for number, field := range wireFields(r.fields) {
		switch {
		case number == 0:
			return Shown{}, fmt.Errorf("the stored fields of %s are damaged", r.name)
		case number == labels:
			key, value := mapEntry(field)
			shown.Labels[key] = value
		case number == upstreamID && len(content(field)) > 0:
			assignedID = ""
		case number == upstreamID && assignedID != "":
			continue
		}
		w.bytes = append(w.bytes, field...)
	}
	if assignedID != "" {
		w.text("upstream_id", assignedID)
	}
	w.text("name", r.name)
	w.text("uid", r.uid)
	w.text("etag", r.etag)
	w.time("create_time", r.created.Time)
	w.time("update_time", r.updated.Time)
	w.number("generation", uint64(r.generation))
	w.number("kind", uint64(v1.Kind_value[r.kind]))
	w.number("state", uint64(v1.State_value[r.state]))
	w.number("reconciling", protowire.EncodeBool(r.reconciling))

	encoded, err := proto.Marshal(&status)
	inStatus := w.inside("status")
	inStatus.copyByName(encoded, status.ProtoReflect().Descriptor())
	if r.observed != nil {
		inObserved := inStatus.inside("observed")
		inObserved.copyByName(r.observed, t.Descriptor())
		inStatus.message("observed", inObserved.bytes)
	}
	w.message("status", inStatus.bytes)
	shown.Message.ProtoReflect().SetUnknown(w.bytes)
	return shown, err
}
