package machine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// stage is one stage with its status and its targets.
type stage struct {
	*v1.Rollout_Stage
	status  *v1.RolloutStatus_Stage
	targets []*Target
}

func (r *Rollout) stage(index int) stage {
	first := func(index int) int {
		at, _ := slices.BinarySearchFunc(r.Targets, index, func(t *Target, index int) int { return cmp.Compare(int(t.GetStage()), index) })
		return at
	}
	return stage{StagesOf(r.Rollout)[index], r.Status.GetStages()[index], r.Targets[first(index):first(index+1)]}
}

// presentStage returns the first stage that has not been passed.
func (r *Rollout) presentStage() (_ stage, ok bool) {
	index := slices.IndexFunc(r.Status.GetStages(), func(s *v1.RolloutStatus_Stage) bool { return s.GetEndTime() == nil })
	if index < 0 {
		return stage{}, false
	}
	return r.stage(index), true
}

func (s stage) count(states ...v1.RolloutTarget_State) (n int) {
	for _, t := range s.targets {
		if t.is(states...) {
			n++
		}
	}
	return n
}

func (s stage) allSkipped() bool { return s.count(v1.RolloutTarget_SKIPPED) == len(s.targets) }

// provesNothing reports whether some of its clusters needed the change, and all of those were skipped.
func (s stage) provesNothing() bool {
	return s.allSkipped() && slices.ContainsFunc(s.targets, func(t *Target) bool { return !t.GetUnneeded() })
}

// awaitsLastRead reports whether the soak is over, and t has not been found healthy since.
func (s stage) awaitsLastRead(t *Target, now time.Time) bool {
	end := s.status.GetSoakEndTime()
	return end != nil && !now.Before(end.AsTime()) && t.is(v1.RolloutTarget_SUCCEEDED) && t.GetHealthyTime().AsTime().Before(end.AsTime())
}

// Advance takes a RUNNING rollout through every gate that is open, and has it say what keeps it from the next.
func (r *Rollout) Advance(now time.Time) {
	if !r.is(v1.Rollout_RUNNING) {
		return
	}
	if !now.Before(r.Progress.GetResumeTime().AsTime().Add(TimeLimit)) {
		r.become(v1.Rollout_PAUSED, v1.RolloutStatus_TIME_LIMIT_REACHED, "30 days have passed since it was started or last resumed; resume it to go on")
		return
	}
	for s, ok := r.presentStage(); ok; s, ok = r.presentStage() {
		if !r.begin(s, now) || !r.work(s, now) || !r.soak(s, now) {
			return
		}
		s.status.EndTime = timestamppb.New(now)
	}
	if r.has(v1.RolloutTarget_FAILED) {
		r.become(v1.Rollout_FAILED, v1.RolloutStatus_REASON_UNSPECIFIED, "it has ended with failed targets; nothing is rolled back")
	} else {
		r.become(v1.Rollout_SUCCEEDED, v1.RolloutStatus_REASON_UNSPECIFIED, "every stage has been passed")
	}
}

// begin reports whether the stage has begun.
func (r *Rollout) begin(s stage, now time.Time) bool {
	announced := r.Status.GetStage() == s.GetId() && r.Status.GetReason() == v1.RolloutStatus_AWAITING_APPROVAL
	r.Status.Stage = s.GetId()
	if len(s.GetApprovers()) > 0 && s.status.GetApprover() == "" && !mutant.Is(mutant.NoApproval) {
		r.say(v1.RolloutStatus_AWAITING_APPROVAL, "the stage %s waits for the approval of %s", s.GetId(), strings.Join(s.GetApprovers(), " or "))
		if !announced {
			r.emit(v1.Event_APPROVAL_NEEDED, "%s", r.Status.GetMessage())
		}
		return false
	}
	if s.status.GetStartTime() == nil {
		s.status.StartTime = timestamppb.New(now)
	}
	return true
}

// work reports whether the stage's targets are done, with a result that lets the rollout go on.
func (r *Rollout) work(s stage, now time.Time) bool {
	for _, t := range s.targets {
		if t.GetRetryTime() != nil && !now.Before(t.retryTime()) {
			t.Release()
		}
	}
	switch {
	case s.count(v1.RolloutTarget_FAILED) > int(s.GetMaxFailures()):
		r.become(v1.Rollout_PAUSED, v1.RolloutStatus_TOO_MANY_FAILURES,
			"the stage %s has more failed targets than its max_failures of %d; resume to try them again, or skip them first", s.GetId(), s.GetMaxFailures())
	case s.count(v1.RolloutTarget_PENDING, v1.RolloutTarget_RUNNING) > 0:
		r.say(v1.RolloutStatus_REASON_UNSPECIFIED, "it is changing the clusters of the stage %s", s.GetId())
	case s.count(v1.RolloutTarget_WAITING) > 0:
		r.say(v1.RolloutStatus_TARGETS_WAITING, "the stage %s is held by its WAITING targets, until they can run or are skipped", s.GetId())
	case s.provesNothing() && r.Progress.GetOverruledStage() != s.GetId():
		r.become(v1.Rollout_PAUSED, v1.RolloutStatus_ALL_SKIPPED,
			"every cluster of the stage %s that needed the change was skipped, so it proved nothing; resume to go on anyway", s.GetId())
	default:
		return true
	}
	return false
}

// soak reports whether the stage has soaked, and its clusters have been read again.
func (r *Rollout) soak(s stage, now time.Time) bool {
	if s.allSkipped() || s.GetSoak().AsDuration() == 0 || mutant.Is(mutant.NoSoak) {
		return true
	}
	if s.status.GetSoakEndTime() == nil {
		s.status.SoakEndTime = timestamppb.New(now.Add(s.GetSoak().AsDuration()))
	}
	switch end := s.status.GetSoakEndTime().AsTime(); {
	case now.Before(end):
		r.say(v1.RolloutStatus_SOAKING, "the stage %s soaks until %s", s.GetId(), resource.FormatTime(end))
	case slices.ContainsFunc(s.targets, func(t *Target) bool { return s.awaitsLastRead(t, now) }):
		r.say(v1.RolloutStatus_SOAKING, "the stage %s has soaked, and its clusters are being read again", s.GetId())
	default:
		return true
	}
	return false
}
