package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	stateColumn = `CASE WHEN deleting THEN 'DELETING' ELSE standing END`
	// A sync that finds nothing new rewrites no row, so its time comes from beside it.
	encodedColumns = `name, uid::text, kind, ` + stateColumn + `, reconciling, etag, generation, create_time, update_time, fields, status,
		CASE WHEN NOT reconciling THEN
			(SELECT start_time FROM synced_kinds k WHERE k.provider = resources.provider AND k.kind = resources.kind) END`
)

// selectEncoded returns the start of a query for scanEncoded. It has status.observed only if full is set.
func selectEncoded(t *resource.Type, full bool) string {
	observed := `, NULL::bytea AS observed`
	if full {
		observed = `, observed`
	}
	if t == resource.NodePool {
		return `SELECT ` + encodedColumns + observed + `, cluster_labels FROM resources` + joinCluster
	}
	return `SELECT ` + encodedColumns + observed + `, NULL::jsonb AS cluster_labels FROM resources`
}

// EncodedResource is a cluster, pool or template as clients read it, in protobuf's wire format.
// It is put together from the row without decoding the spec, which is most of the cost of a read.
type EncodedResource struct {
	Name       resource.Name
	CreateTime time.Time
	// Labels are those that IAM conditions see. A pool's include what it inherits from its cluster.
	Labels map[string]string
	// Bytes encodes what resource.Object.Message returns, with observe_time moved up to the last sync.
	Bytes []byte
}

// EncodedResource returns the resource with the given name.
func (s *Store) EncodedResource(ctx context.Context, name resource.Name) (EncodedResource, error) {
	t := resource.TypeOf(name)
	return readNamed(ctx, s, name, scanEncoded(t), selectEncoded(t, true)+` WHERE type = $1 AND name = $2`, t.Segment, name)
}

// EncodedResources returns a page of resources. They have status.observed only if full is set.
func (s *Store) EncodedResources(ctx context.Context, t *resource.Type, page Page, full bool) (_ []EncodedResource, more bool, err error) {
	q := query{
		sql:  selectEncoded(t, full),
		size: `octet_length(fields) + octet_length(status) + coalesce(octet_length(observed), 0) + ` + jsonbSize("cluster_labels"),
	}
	q.onPage(t, page)
	if err := q.afterCreateTime(page); err != nil {
		return nil, false, err
	}
	fields := objectFilter
	if t == resource.NodePool {
		fields = poolFilter
		q.poolsWithin(page.Scopes)
	} else {
		q.within(page.Scopes, "name", "labels")
		q.inKeyOrder = page.Filter == "" && page.Scopes == nil && !page.Order.ByCreateTime
	}
	fields = q.joinLabels(t, page, fields)
	return list(ctx, s, q, fields, page, page.Order.sql(), scanEncoded(t))
}

// encodedRow holds a row's columns. It is valid until the next row is read.
type encodedRow struct {
	name, uid, kind, state, etag string
	reconciling                  bool
	generation                   int64
	created, updated, synced     pgtype.Timestamptz
	fields, status, observed     pgtype.DriverBytes
	clusterLabels                map[string]string
}

func scanEncoded(t *resource.Type) pgx.RowToFunc[EncodedResource] {
	var r encodedRow
	columns := []any{
		&r.name, &r.uid, &r.kind, &r.state, &r.reconciling, &r.etag, &r.generation, &r.created, &r.updated,
		&r.fields, &r.status, &r.synced, &r.observed, &r.clusterLabels,
	}
	return func(row pgx.CollectableRow) (EncodedResource, error) {
		r.clusterLabels = nil // Scanning would add to the map of the row before.
		if err := row.Scan(columns...); err != nil {
			return EncodedResource{}, err
		}
		return r.encode(t)
	}
}

func (r *encodedRow) encode(t *resource.Type) (EncodedResource, error) {
	var status record.Status
	if err := proto.Unmarshal(r.status, &status); err != nil {
		return EncodedResource{}, err
	}
	if seen := status.GetObserveTime(); seen != nil && r.synced.Time.After(seen.AsTime()) {
		status.ObserveTime = timestamppb.New(r.synced.Time)
	}

	const ownSize = 256
	w := wireWriter{t.Descriptor().Fields(), make([]byte, 0, ownSize+len(r.fields)+len(r.status)+len(r.observed))}
	encoded := EncodedResource{Name: resource.Name(r.name), CreateTime: r.created.Time, Labels: map[string]string{}}
	labels, upstreamID, assignedID := w.field("labels").Number(), w.field("upstream_id").Number(), status.GetUpstreamUid()
	for number, field := range wireFields(r.fields) {
		switch {
		case number == 0:
			return EncodedResource{}, fmt.Errorf("the stored fields of %s are damaged", r.name)
		case number == labels:
			key, value := mapEntry(field)
			encoded.Labels[key] = value
		case number == upstreamID && len(fieldContent(field)) > 0:
			assignedID = ""
		case number == upstreamID && assignedID != "":
			continue
		}
		w.bytes = append(w.bytes, field...)
	}
	encoded.Labels = resource.InheritLabels(encoded.Labels, r.clusterLabels)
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

	statusBytes, err := proto.Marshal(&status)
	inStatus := w.nested("status")
	inStatus.copyByName(statusBytes, status.ProtoReflect().Descriptor())
	if r.observed != nil {
		inObserved := inStatus.nested("observed")
		inObserved.copyByName(r.observed, t.Descriptor())
		inStatus.message("observed", inObserved.bytes)
	}
	w.message("status", inStatus.bytes)
	encoded.Bytes = w.bytes
	return encoded, err
}
