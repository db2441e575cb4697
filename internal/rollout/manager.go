// Package rollout carries one change to many clusters, in stages.
//
// Package machine decides what a rollout does next. This package is the I/O around it: it
// fixes and plans the targets, serves the verbs, and runs each rollout as a task.
package rollout

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/rollout/machine"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// Manager serves and runs rollouts. Set its fields before it is used.
type Manager struct {
	// Admins are the members who may do everything, whatever the policies say.
	Admins []iam.Member
	// Clock turns the database's time into that of windows, soaks and the time limit. Tests replace it.
	Clock func(database time.Time) time.Time

	engine     *engine.Engine
	store      *store.Store
	authorizer *iam.Authorizer
	waker      task.Waker
	// planning counts the rollouts that this replica is planning.
	planning atomic.Int32
}

// NewManager returns a manager. Rollouts move while its Task is served on any replica.
func NewManager(e *engine.Engine, authorizer *iam.Authorizer) *Manager {
	return &Manager{
		Clock:  func(database time.Time) time.Time { return database },
		engine: e, store: e.Txns.Store, authorizer: authorizer, waker: task.NewWaker(),
	}
}

// loaded is a rollout in memory, with what it was like when it was last stored.
type loaded struct {
	*machine.Rollout
	name         resource.Name
	storedState  v1.Rollout_State
	storedStatus *v1.RolloutStatus
}

func load(ctx context.Context, from store.Reader, name resource.Name) (*loaded, error) {
	rollout, progress, err := store.Rollout(ctx, from, name)
	if err != nil {
		return nil, err
	}
	targets, err := store.AllTargets(ctx, from, name)
	if err != nil {
		return nil, err
	}
	r := &loaded{Rollout: &machine.Rollout{Rollout: rollout, Progress: progress}, name: name}
	unknown := resource.HasUnknown(rollout) || resource.HasUnknown(progress) || rollout.GetState().Descriptor().Values().ByNumber(rollout.GetState().Number()) == nil
	for _, t := range targets {
		r.Targets = append(r.Targets, &machine.Target{Target: t})
		unknown = unknown || len(t.ProtoReflect().GetUnknown()) > 0
	}
	if unknown {
		return nil, name.NeedsNewerRelease()
	}
	r.markStored()
	return r, nil
}

func (r *loaded) markStored() {
	r.storedState, r.storedStatus, r.Events = r.GetState(), proto.CloneOf(r.GetStatus()), nil
	for _, t := range r.Targets {
		t.Changed = false
	}
}

// progressChanged reports whether the rollout's own row is out of date. Its progress changes only with its state.
func (r *loaded) progressChanged() bool {
	return len(r.Events) > 0 || !proto.Equal(r.GetStatus(), r.storedStatus)
}

// save adds what has changed to a transaction. actor and reason are for its events.
func (r *loaded) save(ctx context.Context, tx *store.Tx, actor, reason string) error {
	if r.progressChanged() {
		tx.SetRolloutProgress(r.Rollout.Rollout, r.Progress)
	}
	for _, t := range r.Targets {
		if t.Changed {
			tx.UpdateTarget(r.name, t.Target)
		}
	}
	if len(r.Events) == 0 {
		return nil
	}
	if state := r.GetState(); r.Ended() && state != r.storedState {
		tx.AfterCommit(func() { telemetry.RolloutFinished(state.String()) })
	}
	labels, err := store.ProjectLabels(ctx, tx, r.name.Project())
	for _, event := range r.Events {
		if event.Target, event.Actor, event.Reason = r.GetName(), actor, reason; err == nil {
			err = tx.EmitNow(ctx, event, labels[r.name.Project()])
		}
	}
	return err
}

// identityOf returns what is stored of a caller. Being among Admins is not, since that may end.
func (m *Manager) identityOf(caller iam.Caller) *record.Identity {
	return &record.Identity{
		Principal: caller.Principal, Groups: caller.Groups, Prefix: caller.Prefix, Reason: caller.Reason,
		Admin: caller.Admin && !caller.In(m.Admins),
	}
}

// accessOf returns what someone may do now.
func (m *Manager) accessOf(ctx context.Context, who *record.Identity) (iam.Access, error) {
	return m.authorizer.Access(ctx, m.callerOf(who))
}

func (m *Manager) callerOf(who *record.Identity) iam.Caller {
	caller := iam.Caller{Principal: who.GetPrincipal(), Groups: who.GetGroups(), Prefix: who.GetPrefix(), Reason: who.GetReason()}
	caller.Admin = who.GetAdmin() || caller.In(m.Admins)
	return caller
}
