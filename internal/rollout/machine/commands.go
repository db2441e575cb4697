package machine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
)

// This file has what people can ask of a rollout. A command that is refused changes nothing.

// underway are the states in which a rollout has a plan and has not ended.
var underway = []v1.Rollout_State{v1.Rollout_PLANNED, v1.Rollout_RUNNING, v1.Rollout_PAUSED}

func (r *Rollout) require(action string, states ...v1.Rollout_State) error {
	if r.is(states...) {
		return nil
	}
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = state.String()
	}
	return problem.New(problem.WrongState, "%s is %s, and must be %s to %s", r.GetName(), r.GetState(), strings.Join(names, " or "), action)
}

// Start has a PLANNED rollout act as actor.
func (r *Rollout) Start(actor *record.Identity, now time.Time) error {
	if err := r.require("be started", v1.Rollout_PLANNED); err != nil {
		return err
	}
	if mutant.Is(mutant.NoFirstStage) {
		r.Status.Stages[0].EndTime = timestamppb.New(now)
	}
	r.runAs(actor, now, "started")
	return nil
}

// Resume has a PAUSED rollout act as actor, and try the failed targets of its stage again.
func (r *Rollout) Resume(actor *record.Identity, now time.Time) error {
	if err := r.require("be resumed", v1.Rollout_PAUSED); err != nil {
		return err
	}
	s, _ := r.presentStage()
	if r.Status.GetReason() == v1.RolloutStatus_ALL_SKIPPED {
		r.Progress.OverruledStage = s.GetId()
	}
	for _, t := range s.targets {
		if t.is(v1.RolloutTarget_FAILED) {
			t.become(v1.RolloutTarget_PENDING, t.GetPlan())
			s.status.SoakEndTime = nil
		}
	}
	r.runAs(actor, now, "resumed")
	return nil
}

func (r *Rollout) runAs(actor *record.Identity, now time.Time, how string) {
	actor = proto.CloneOf(actor)
	actor.Reason = cmp.Or(actor.GetReason(), r.RequestReason())
	r.Progress.Actor, r.Progress.ResumeTime, r.Status.Actor = actor, timestamppb.New(now), actor.GetPrincipal()
	r.become(v1.Rollout_RUNNING, v1.RolloutStatus_REASON_UNSPECIFIED, "%s has %s it", actor.GetPrincipal(), how)
}

// RequestReason returns the last reason that was given with the rollout's creation, its start or a resume.
func (r *Rollout) RequestReason() string {
	return cmp.Or(r.Progress.GetActor().GetReason(), r.Progress.GetCreator().GetReason())
}

// Pause keeps a rollout from starting any more writes.
func (r *Rollout) Pause(by string) error {
	if r.is(v1.Rollout_PAUSED) {
		return nil
	}
	if err := r.require("be paused", v1.Rollout_RUNNING); err != nil {
		return err
	}
	r.become(v1.Rollout_PAUSED, v1.RolloutStatus_PAUSE_REQUESTED, "%s has paused it; resume it to go on", by)
	return nil
}

// PauseAfterRestore pauses a RUNNING rollout whose record is from the past.
func (r *Rollout) PauseAfterRestore() {
	if r.is(v1.Rollout_RUNNING) {
		r.become(v1.Rollout_PAUSED, v1.RolloutStatus_DATABASE_RESTORED, "the database was restored from a backup; check its clusters, and then resume it")
	}
}

// Cancel ends a rollout. The operations that are running finish.
func (r *Rollout) Cancel(by string) error {
	if r.is(v1.Rollout_CANCELLED) {
		return nil
	}
	if r.Ended() {
		return problem.New(problem.WrongState, "%s is %s, so there is nothing to cancel", r.GetName(), r.GetState())
	}
	for _, t := range r.Targets {
		t.Release()
	}
	r.become(v1.Rollout_CANCELLED, v1.RolloutStatus_REASON_UNSPECIFIED, "%s has cancelled it", by)
	return nil
}

// Approve lets a stage begin when its turn comes. isAmong reports whether the caller is one of some IAM members.
func (r *Rollout) Approve(id, by string, isAmong func(members []string) bool) error {
	index := slices.IndexFunc(StagesOf(r.Rollout), func(s *v1.Rollout_Stage) bool { return s.GetId() == id })
	if index < 0 {
		return problem.Invalid("stage", "%s is not the id of one of the stages of %s", problem.Quote(id), r.GetName())
	}
	s := r.stage(index)
	switch {
	case len(s.GetApprovers()) == 0:
		return problem.New(problem.WrongState, "the stage %s has no approvers, and needs no approval", id)
	case !isAmong(s.GetApprovers()):
		return problem.New(problem.PermissionDenied, "%s is not one of the approvers of the stage %s: %s", by, id, strings.Join(s.GetApprovers(), ", "))
	case s.status.GetApprover() != "":
		return nil
	}
	if err := r.require("have a stage approved", underway...); err != nil {
		return err
	}
	s.status.Approver = by
	r.emit(v1.Event_UPDATED, "the stage %s was approved", id)
	return nil
}

// Skip passes a target over. If its operation is running, it keeps its slot until that has ended.
func (r *Rollout) Skip(t *Target, by string) error {
	if t.is(v1.RolloutTarget_SKIPPED) || t.GetSkippedBy() != "" {
		return nil
	}
	if err := r.require("have a target skipped", underway...); err != nil {
		return err
	}
	if s := r.stage(int(t.GetStage())); s.status.GetEndTime() != nil {
		return problem.New(problem.WrongState, "%s is in the stage %s, which has been passed", t.Shown.GetCluster(), s.GetId())
	}
	if t.SkippedBy, t.Changed = by, true; t.GetOperation() == "" {
		t.skipAsAsked()
	} else {
		t.Shown.Message = by + " has asked to skip it, once its operation has ended"
	}
	r.emit(v1.Event_UPDATED, "a target of the stage %s was skipped", t.Shown.GetStage())
	return nil
}
