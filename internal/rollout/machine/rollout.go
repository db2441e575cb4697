// Package machine is the state machine of a rollout. It is pure: it reads no database, platform or clock.
//
// Its caller loads a Rollout, tells it what people have asked and what has happened to its
// targets, calls Advance, stores what changed, and then takes the targets that are Due one step further.
package machine

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/record"
)

// TimeLimit is how long a rollout acts for someone after they have started or resumed it.
const TimeLimit = 30 * 24 * time.Hour

// Rollout is a rollout with its targets.
//
// Its messages and events go to all who may get the rollout, so they neither name nor count clusters.
type Rollout struct {
	*v1.Rollout
	Progress *record.RolloutProgress
	// Targets are in the order of their stages.
	Targets []*Target
	// Events have a type and a message, and are not stored yet.
	Events []*v1.Event
}

// StagesOf returns a rollout's stages, of which it has at least one.
func StagesOf(rollout *v1.Rollout) []*v1.Rollout_Stage {
	if len(rollout.GetStages()) == 0 {
		return []*v1.Rollout_Stage{{Id: "all"}}
	}
	return rollout.GetStages()
}

// New gives a new rollout its first state and status.
func New(rollout *v1.Rollout, creator *record.Identity) *Rollout {
	rollout.State = v1.Rollout_PLANNING
	rollout.Status = &v1.RolloutStatus{Message: "its targets are being planned", Creator: creator.GetPrincipal()}
	for _, stage := range StagesOf(rollout) {
		rollout.Status.Stages = append(rollout.Status.Stages, &v1.RolloutStatus_Stage{Id: stage.GetId()})
	}
	return &Rollout{Rollout: rollout, Progress: &record.RolloutProgress{Creator: creator}}
}

// FinishPlan ends the planning, with what the planner has to say about the whole.
func (r *Rollout) FinishPlan(warnings ...string) {
	r.Status.Warnings = warnings
	warn := func(format string, args ...any) {
		r.Status.Warnings = append(r.Status.Warnings, fmt.Sprintf(format, args...))
	}
	for i := range r.Status.GetStages() {
		switch s := r.stage(i); {
		case len(r.Targets) == 0:
		case len(s.targets) == 0:
			warn("the stage %s takes no cluster", s.GetId())
		case s.provesNothing():
			warn("every cluster of the stage %s that needs the change is skipped, so the rollout will pause there", s.GetId())
		}
	}
	if len(r.Targets) == 0 {
		warn("the filter matches no cluster that %s can get, so there is nothing to change", r.Status.GetCreator())
	}
	r.become(v1.Rollout_PLANNED, v1.RolloutStatus_REASON_UNSPECIFIED, "nothing is changed until it is started")
}

// Ended reports whether it is in one of its final states.
func (r *Rollout) Ended() bool {
	return r.is(v1.Rollout_SUCCEEDED, v1.Rollout_FAILED, v1.Rollout_CANCELLED)
}

func (r *Rollout) is(states ...v1.Rollout_State) bool { return slices.Contains(states, r.GetState()) }

// Due returns up to limit targets that should be taken a step further now. Those that
// are PENDING each have a slot for as long as no other is made RUNNING.
func (r *Rollout) Due(now time.Time, limit int) (due []*Target) {
	add := func(t *Target) {
		if len(due) < limit && !now.Before(t.retryTime()) {
			due = append(due, t)
		}
	}
	// What is running finishes, whatever has become of the rollout.
	for _, t := range r.Targets {
		if t.is(v1.RolloutTarget_RUNNING) && t.GetOperation() == "" {
			add(t)
		}
	}
	s, ok := r.presentStage()
	if !r.is(v1.Rollout_RUNNING) || !ok || s.status.GetStartTime() == nil {
		return due
	}
	for _, t := range s.targets {
		if s.awaitsLastRead(t, now) {
			add(t)
		}
	}
	free := max(1, int(s.GetMaxConcurrent())) - s.count(v1.RolloutTarget_RUNNING)
	if mutant.Is(mutant.ExtraSlot) {
		free++
	}
	// A cluster that is half changed goes before one that is untouched.
	for _, begun := range []bool{true, false} {
		for _, t := range s.targets {
			if free > 0 && t.is(v1.RolloutTarget_PENDING) && t.Begun() == begun {
				free--
				add(t)
			}
		}
	}
	return due
}

// NextTime returns when time alone will give it something to do, or zero for never.
func (r *Rollout) NextTime(now time.Time) (next time.Time) {
	consider := func(t time.Time) {
		if t.After(now) && (next.IsZero() || t.Before(next)) {
			next = t
		}
	}
	for _, t := range r.Targets {
		if r.is(v1.Rollout_RUNNING) || t.is(v1.RolloutTarget_RUNNING) {
			consider(t.retryTime())
		}
	}
	if s, ok := r.presentStage(); ok && r.is(v1.Rollout_RUNNING) {
		consider(s.status.GetSoakEndTime().AsTime())
		consider(r.Progress.GetResumeTime().AsTime().Add(TimeLimit))
	}
	return next
}

// AtRest reports whether nothing will happen to it unless someone asks.
func (r *Rollout) AtRest() bool {
	return !r.is(v1.Rollout_PLANNING, v1.Rollout_RUNNING) && !r.has(v1.RolloutTarget_RUNNING)
}

func (r *Rollout) has(state v1.RolloutTarget_State) bool {
	return slices.ContainsFunc(r.Targets, func(t *Target) bool { return t.is(state) })
}

func (r *Rollout) become(state v1.Rollout_State, reason v1.RolloutStatus_Reason, format string, args ...any) {
	was := r.GetState()
	r.State = state
	r.say(reason, format, args...)
	r.emit(v1.Event_STATE_CHANGED, "%s, was %s: %s", state, was, r.Status.GetMessage())
}

func (r *Rollout) say(reason v1.RolloutStatus_Reason, format string, args ...any) {
	r.Status.Reason, r.Status.Message = reason, fmt.Sprintf(format, args...)
}

func (r *Rollout) emit(what v1.Event_Type, format string, args ...any) {
	r.Events = append(r.Events, &v1.Event{Type: what, Message: fmt.Sprintf(format, args...)})
}
