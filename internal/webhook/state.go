package webhook

import (
	"fmt"
	"net/http"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/store"
)

// This file has the rules for a webhook's state. They are pure: the time is w.Now.

const (
	maxPause = 10 * time.Minute
	// maxFailing is how long a webhook may fail before it is disabled.
	maxFailing = 3 * 24 * time.Hour
	// maxRefusals is how often a receiver must refuse an event for it to be passed over.
	maxRefusals = 3
	// rotationOverlap is how long the secret before a rotation still signs.
	rotationOverlap = 24 * time.Hour
)

// moveTo sets the cursor. A failure was that of the event after the old one, so it is forgotten.
func moveTo(w *store.Webhook, cursor store.Cursor) {
	w.Cursor = cursor
	forgetFailures(w)
}

// replayFrom moves the cursor so that a round in progress cannot move it back. A disabled webhook's status still says why it is.
func replayFrom(w *store.Webhook, cursor store.Cursor) {
	w.Cursor = cursor
	if w.Replays++; !w.GetDisabled() {
		forgetFailures(w)
	}
}

func forgetFailures(w *store.Webhook) {
	w.Refusals = 0
	w.Status.FailureCount, w.Status.FirstFailureTime, w.Status.NextAttemptTime, w.Status.Message = 0, nil, nil, ""
}

// recordFailure sets what follows a failed attempt at an event. It returns what the log should say of it, if anything.
func recordFailure(w *store.Webhook, event store.Event, result attempt, firstPause time.Duration) (notice string) {
	status := w.Status
	if status.FailureCount++; status.GetFirstFailureTime() == nil {
		status.FirstFailureTime = timestamppb.New(w.Now)
	}
	if result.refused() {
		w.Refusals++
	}
	status.Message = result.failure
	status.NextAttemptTime = timestamppb.New(w.Now.Add(min(maxPause, firstPause<<min(status.GetFailureCount()-1, 20))))

	switch {
	case result.status == http.StatusGone:
		return disable(w, "disabled, because "+result.failure)
	case w.Refusals >= maxRefusals:
		status.SkippedEventCount++
		moveTo(w, event.Cursor)
		notice = fmt.Sprintf("passed over %s, because %s three times", event.Message.GetName(), result.failure)
	case w.Now.Sub(status.GetFirstFailureTime().AsTime()) >= maxFailing:
		return disable(w, "disabled after three days of failures: "+result.failure)
	case status.GetFailureCount() == 1 && !result.refused():
		notice = "deliveries are failing, and will be tried again: " + result.failure
	}
	// Two webhooks that fail would otherwise report each other's reports for ever.
	if event.Message.GetType() == v1.Event_DELIVERY_FAILED {
		return ""
	}
	return notice
}

func disable(w *store.Webhook, why string) string {
	w.Disabled, w.Status.NextAttemptTime, w.Status.Message = new(true), nil, why
	return why
}

// skipGap moves a cursor that the log does not reach to the nearest place that it does, and says so.
func skipGap(w *store.Webhook) (notice string) {
	if w.Cursor.Epoch != w.Log.Head.Epoch || w.Cursor.Position > w.Log.Head.Position {
		moveTo(w, w.Log.Head)
		return "went on from the end of the log, because the database was restored; events before that may not have been sent"
	}
	w.Cursor.Position, w.Refusals = w.Log.Horizon, 0
	return "went on from the oldest event that is kept; older ones were pruned, and may not have been sent"
}

// recordUpdate brings the state of w in line with an update, before which it was as given.
func recordUpdate(w *store.Webhook, before *v1.Webhook) {
	rotated := w.GetSecretVersion() != before.GetSecretVersion()
	if rotated {
		w.PreviousSecretVersion, w.Status.PreviousSecretExpireTime = before.GetSecretVersion(), timestamppb.New(w.Now.Add(rotationOverlap))
	}
	switch {
	case w.GetDisabled():
		w.Status.NextAttemptTime = nil
	case before.GetDisabled() || rotated || w.GetUri() != before.GetUri() || w.GetFilter() != before.GetFilter() || w.GetFormat() != before.GetFormat():
		forgetFailures(w)
	}
}

// rotating reports whether the secret before the present one still signs.
func rotating(w *store.Webhook) bool {
	return w.Now.Before(w.GetStatus().GetPreviousSecretExpireTime().AsTime())
}

// wants reports whether a webhook is sent an event that is in its parent and passes its filter.
//
// An admin of the parent may list all of those, but for the history of an earlier project with the same name.
func wants(w *store.Webhook, event *v1.Event) bool {
	if event.GetTime().AsTime().Before(w.ParentCreateTime) {
		return false
	}
	// Its own test has been posted to it already.
	return event.GetTarget() != w.GetName() || event.GetType() != v1.Event_DELIVERY_FAILED && event.GetType() != v1.Event_WEBHOOK_TESTED
}
