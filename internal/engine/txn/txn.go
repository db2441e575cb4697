// Package txn is the only way to change a family: it locks the family in the
// database, lets the caller change it in memory, and stores what differs.
// It also makes a repeated request harmless.
package txn

import (
	"context"
	"log/slog"
	"slices"

	"google.golang.org/grpc/codes"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// SystemActor is the actor of the gateway's own work.
const SystemActor = family.SystemActor

// Manager starts transactions on families.
type Manager struct {
	*family.Config
	Store  *store.Store
	Logger *slog.Logger
	// OnDueWork is called after a commit that made an operation ready for a worker.
	OnDueWork func()
	// OnFinished, if set, is called after a commit that finished an operation.
	OnFinished func(*resource.Operation)
	// BeforeSave runs before any family is stored, whether a request, a worker or a sync has changed it.
	BeforeSave []Hook
}

// Hook may change a locked family, and read in its transaction.
type Hook func(context.Context, *Txn) error

// Txn is a locked family and the database transaction that holds the lock.
type Txn struct {
	*family.Family
	Tx *store.Tx
	// Project is the family's project, or nil if there is none. The lock does not cover it.
	Project *v1.Project
	// GuardrailRevisions identify the guardrails that covered the family when it was locked.
	GuardrailRevisions store.GuardrailRevisions
	manager            *Manager
}

// Update locks the family of root, lets change modify it, and commits. The family is empty if root does not exist.
func (m *Manager) Update(ctx context.Context, root resource.Name, actor string, change func(*Txn) error) error {
	return m.Store.Write(ctx, root, m.updating(ctx, root, actor, change))
}

// UpdateInGroup is Update for the workers, whose changes share transactions. change may be called twice, as store.Store.WriteFamily says.
func (m *Manager) UpdateInGroup(ctx context.Context, root, provider resource.Name, wait store.LockWait, change func(*Txn) error) error {
	return m.Store.WriteFamily(ctx, root, provider, wait, m.updating(ctx, root, SystemActor, change))
}

func (m *Manager) updating(ctx context.Context, root resource.Name, actor string, change func(*Txn) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		t, err := m.Lock(ctx, tx, root, "", actor)
		if err != nil {
			return err
		}
		if err := change(t); err != nil {
			return err
		}
		return t.Save(ctx)
	}
}

// ReadLocked returns a resource and its family as they are now. Changing them stores nothing.
func (m *Manager) ReadLocked(ctx context.Context, name resource.Name) (f *family.Family, o *resource.Object, err error) {
	err = m.Update(ctx, name.Root(), SystemActor, func(t *Txn) error {
		t.Tx.DryRun = true
		if f, o = t.Family, t.ByName(name); o == nil {
			return name.NotFound()
		}
		return nil
	})
	return f, o, err
}

// Lock locks and reads the family of root in tx. A caller that may create the root
// passes the provider that it would have, which is then read in the same round trip.
func (m *Manager) Lock(ctx context.Context, tx *store.Tx, root, provider resource.Name, actor string) (*Txn, error) {
	stored, err := tx.Lock(ctx, root, provider)
	if err != nil {
		return nil, err
	}
	f := family.New(m.Config, stored.Now, stored.Objects, stored.Queue)
	f.Provider, f.Actor, f.DryRun = stored.Provider, actor, tx.DryRun
	return &Txn{f, tx, stored.Project, stored.GuardrailRevisions, m}, checkCompatible(f)
}

// Save adds the family's changes to the transaction.
func (t *Txn) Save(ctx context.Context) error {
	t.SettleParents()
	for _, hook := range t.manager.BeforeSave {
		if err := hook(ctx, t); err != nil {
			return err
		}
	}
	diff, err := t.Finalize()
	if err != nil {
		return err
	}
	var deletedRoot *resource.Object
	for _, o := range diff.Deleted {
		if o.UID == o.RootUID {
			deletedRoot = o
		} else {
			t.Tx.DeleteObject(o)
		}
	}
	for _, o := range diff.Changed {
		if stored := t.Stored(o.UID); stored == nil {
			t.Tx.InsertObject(o, t.templatesOf(o))
		} else {
			t.Tx.UpdateObject(stored, o, t.templatesOf(o))
			t.Tx.UpdateNextBlueprint(stored, o)
		}
		t.saveExpiry(t.Stored(o.UID), o)
	}
	for _, op := range diff.Operations {
		if op.Seq == 0 {
			op.Work.TraceParent = telemetry.TraceParent(ctx)
			t.Tx.InsertOperation(op)
		} else {
			t.Tx.UpdateOperation(op)
		}
		if op.Done() {
			t.Tx.AfterCommit(func() { t.manager.reportFinished(ctx, op) })
		}
	}
	for _, event := range diff.Events {
		t.Tx.Emit(event.Message, event.Labels)
	}
	// A cluster goes last, because the events of its pools copy its labels.
	if deletedRoot != nil {
		t.Tx.DeleteObject(deletedRoot)
		t.dropExpiry(deletedRoot)
	}
	if diff.HasDueWork {
		t.Tx.AfterCommit(t.manager.OnDueWork)
	}
	return nil
}

// templatesOf returns the templates that o's applied spec and queued patches name. None of them can be deleted.
func (t *Txn) templatesOf(o *resource.Object) []string {
	kind := t.KindInfo(o)
	if kind.TemplatePath == "" {
		return nil
	}
	names := []string{kind.TemplateOf(o.Applied)}
	for _, op := range t.Queue {
		if op.TargetUID == o.UID && op.Patch.Values != nil {
			names = append(names, kind.TemplateOf(op.Patch.Values))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// reportFinished counts a finished operation, and logs it unless it was finished when it was accepted.
func (m *Manager) reportFinished(ctx context.Context, op *resource.Operation) {
	if m.OnFinished != nil {
		m.OnFinished(op)
	}
	took := op.Meta.GetEndTime().AsTime().Sub(op.Meta.GetCreateTime().AsTime())
	code := telemetry.OperationFinished(op.Meta.GetVerb(), codes.Code(op.Outcome.GetError().GetCode()), took)
	if op.Seq != 0 {
		m.Logger.InfoContext(telemetry.WithOperation(ctx, string(op.Name())), "operation finished",
			"verb", op.Meta.GetVerb(), "target", op.Target(), "code", code, "seconds", took.Seconds())
	}
}
