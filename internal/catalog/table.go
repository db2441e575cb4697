// Package catalog writes the resources that exist only in fleetgate, such as projects
// and guardrails. They have no platform, so a write is done at once and returns the resource.
package catalog

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Table writes the resources of one type.
type Table[M resource.Message] struct {
	store.Table[M]
	store *store.Store
	Hooks Hooks[M]
}

// New returns the table of one type.
func New[M resource.Message](s *store.Store, rows store.Table[M], hooks Hooks[M]) Table[M] {
	return Table[M]{rows, s, hooks}
}

// Create adds a resource. An empty id is generated.
func (t Table[M]) Create(ctx context.Context, req txn.Request, parent resource.Name, id string, body M) (M, error) {
	if id == "" {
		id = t.NewID()
	}
	created, _, err := txn.Once(ctx, t.store, req, t.Name(parent, id), func(tx *store.Tx) (M, error) {
		return t.create(ctx, tx, req, parent, id, t.Field()+"_id", body)
	})
	return created, err
}

func (t Table[M]) create(ctx context.Context, tx *store.Tx, req txn.Request, parent resource.Name, id, idField string, body M) (M, error) {
	var v problem.Violations
	resource.IDs.Check(&v, idField, id)
	m, name := resource.Writable(body), t.Name(parent, id)
	refusal := t.authorize(ctx, tx, req, resource.Create, name, m)
	if refusal != nil && !problem.Is(refusal, problem.NotFound) {
		return m, refusal
	}
	// A missing parent is reported last, so that a plan which also creates that parent still finds these mistakes.
	v.Nest(t.Field(), t.violations(m))
	if err := cmp.Or(v.Err(), refusal); err != nil {
		return m, err
	}
	now, err := tx.Now(ctx)
	if err != nil {
		return m, err
	}
	var none M
	if err := t.checkRoom(ctx, tx, name); err != nil {
		return m, err
	}
	if err := t.prepare(ctx, tx, none, m, name, uuid.NewString(), now); err != nil {
		return m, err
	}
	t.Insert(tx, m)
	return m, t.written(ctx, tx, req, none, m, v1.Event_CREATED, nil)
}

// prepare lets the type's hook complete after, and sets its metadata.
func (t Table[M]) prepare(ctx context.Context, tx *store.Tx, before, after M, name resource.Name, uid string, created time.Time) error {
	now, err := tx.Now(ctx)
	if err == nil && t.Hooks.Prepare != nil {
		resource.SetMetadata(after, name, uid, "", created, now)
		err = t.Hooks.Prepare(ctx, tx, before, after)
	}
	resource.SetMetadata(after, name, uid, resource.Etag(uid, resource.Writable(after)), created, now)
	return err
}

// written follows the write of a row with the type's hook and the event.
func (t Table[M]) written(ctx context.Context, tx *store.Tx, req txn.Request, before, after M, what v1.Event_Type, changes []*v1.Change) error {
	if t.Hooks.Written != nil {
		if err := t.Hooks.Written(ctx, tx, before, after); err != nil {
			return err
		}
	}
	return t.emit(ctx, tx, req, after, what, changes)
}

// Update merges body into a resource.
func (t Table[M]) Update(ctx context.Context, req txn.Request, name resource.Name, body M, mask resource.Mask) (M, error) {
	return txn.RetryUpsert(req, func() (M, error) {
		updated, _, err := txn.Once(ctx, t.store, req, name, func(tx *store.Tx) (M, error) {
			current, err := t.lockForWrite(ctx, tx, name)
			if problem.Is(err, problem.NotFound) {
				if err = req.CheckUpsert(name); err == nil {
					return t.create(ctx, tx, req, name.Parent(), name.ID(), t.Field()+".name", body)
				}
			}
			if err != nil {
				return current, err
			}
			return t.update(ctx, tx, req, current, body, mask)
		})
		return updated, err
	})
}

func (t Table[M]) update(ctx context.Context, tx *store.Tx, req txn.Request, current, body M, mask resource.Mask) (M, error) {
	name := resource.Name(current.GetName())
	if err := resource.CheckEtag(name, req.Etag, current.GetEtag()); err != nil {
		return current, err
	}
	var inner, v problem.Violations
	m := resource.Merge(&inner, resource.Writable(current), resource.Writable(body), mask)
	action := resource.Update
	if t.Hooks.UpdateAction != nil {
		action = t.Hooks.UpdateAction(fieldpath.Diff(resource.Writable(current), m))
	}
	if err := t.authorize(ctx, tx, req, action, name, current, m); err != nil {
		return current, err
	}
	v.Nest(t.Field(), append(inner, t.violations(m)...))
	if err := v.Err(); err != nil {
		return current, err
	}
	return t.replace(ctx, tx, req, current, m)
}

// replace stores m as current's writable fields, and returns the result.
func (t Table[M]) replace(ctx context.Context, tx *store.Tx, req txn.Request, current, m M) (M, error) {
	if err := t.prepare(ctx, tx, current, m, resource.Name(current.GetName()), current.GetUid(), current.GetCreateTime().AsTime()); err != nil {
		return current, err
	}
	before, after := resource.Writable(current), resource.Writable(m)
	paths := fieldpath.Diff(before, after)
	if len(paths) == 0 {
		return current, nil
	}
	changes := resource.Changes(paths, resource.Redacted(before), resource.Redacted(after))
	for i, path := range paths {
		if path.In(t.Hooks.Private...) {
			changes[i] = &v1.Change{Field: path[:1].Fields()}
		}
	}
	t.Table.Update(tx, m)
	if status := m.ProtoReflect().Descriptor().Fields().ByName("status"); status != nil {
		fieldpath.Path{{Field: status}}.Copy(m, current)
	}
	return m, t.written(ctx, tx, req, current, m, v1.Event_UPDATED, changes)
}

// Delete removes a resource that no other uses.
func (t Table[M]) Delete(ctx context.Context, req txn.Request, name resource.Name) (*emptypb.Empty, error) {
	empty, _, err := txn.Once(ctx, t.store, req, name, func(tx *store.Tx) (*emptypb.Empty, error) {
		current, err := t.lockForWrite(ctx, tx, name)
		if req.AllowMissing && problem.Is(err, problem.NotFound) {
			return &emptypb.Empty{}, nil
		}
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(t.authorize(ctx, tx, req, resource.Delete, name, current), resource.CheckEtag(name, req.Etag, current.GetEtag())); err != nil {
			return nil, err
		}
		if t.Hooks.Delete != nil {
			if err := t.Hooks.Delete(ctx, tx, current); err != nil {
				return nil, err
			}
		}
		t.Table.Delete(tx, name)
		return &emptypb.Empty{}, t.emit(ctx, tx, req, current, v1.Event_DELETED, nil)
	})
	return empty, err
}

// lockForWrite locks a resource, and refuses one that a newer release has added to.
func (t Table[M]) lockForWrite(ctx context.Context, tx *store.Tx, name resource.Name) (M, error) {
	current, err := t.Lock(ctx, tx, name)
	if err != nil {
		return current, err
	}
	return current, resource.CheckCompatible(current)
}

func (t Table[M]) violations(m M) (v problem.Violations) {
	resource.CheckCommon(&v, m)
	if t.Hooks.Validate != nil {
		t.Hooks.Validate(&v, m)
	}
	return v
}

// emit writes an event with the labels that decide who sees it. Older replicas go by the stored ones.
func (t Table[M]) emit(ctx context.Context, tx *store.Tx, req txn.Request, m M, what v1.Event_Type, changes []*v1.Change) (err error) {
	var holder resource.Message = m
	if t.RootOrProject {
		if holder, err = readParent(ctx, tx, resource.Name(m.GetName())); err != nil {
			return err
		}
	}
	return tx.EmitNow(ctx, &v1.Event{Type: what, Target: m.GetName(), Actor: req.Caller, Reason: req.Reason, Changes: changes}, holder.GetLabels())
}
