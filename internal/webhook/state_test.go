package webhook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/store"
)

func newState() *store.Webhook {
	return &store.Webhook{Webhook: &v1.Webhook{Status: &v1.WebhookStatus{}}, Cursor: store.Cursor{Position: 6}, Now: time.Unix(1e9, 0)}
}

func nextEvent(what v1.Event_Type) store.Event {
	return store.Event{Message: &v1.Event{Name: "events/7", Type: what}, Cursor: store.Cursor{Position: 7}}
}

func TestPausesDoubleUntilTheWebhookIsDisabled(t *testing.T) {
	t.Parallel()
	var (
		w       = newState()
		began   = w.Now
		pauses  []float64
		notices []string
	)
	for {
		if notice := recordFailure(w, nextEvent(v1.Event_UPDATED), attempt{503, "down"}, time.Second); notice != "" {
			notices = append(notices, notice)
		}
		if w.GetDisabled() {
			break
		}
		pauses = append(pauses, w.Status.GetNextAttemptTime().AsTime().Sub(w.Now).Seconds())
		require.Less(t, len(pauses), 1000)
		w.Now = w.Status.GetNextAttemptTime().AsTime()
	}
	assert.Equal(t, []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600}, pauses[:12])
	assert.Equal(t, 600.0, pauses[len(pauses)-1])
	assert.WithinRange(t, w.Now, began.Add(72*time.Hour), began.Add(72*time.Hour+10*time.Minute))
	assert.Equal(t, []string{"deliveries are failing, and will be tried again: down", "disabled after three days of failures: down"}, notices)
	assert.EqualValues(t, 6, w.Cursor.Position)
}

func TestOnlyThreeRefusalsPassAnEventOver(t *testing.T) {
	t.Parallel()
	w := newState()
	for _, status := range []int{400, 401, 404, 429, 500, 0, 302, 413} {
		recordFailure(w, nextEvent(v1.Event_UPDATED), attempt{status, "no"}, time.Second)
		require.EqualValues(t, 6, w.Cursor.Position, status)
	}
	assert.Contains(t, recordFailure(w, nextEvent(v1.Event_UPDATED), attempt{422, "no"}, time.Second), "passed over events/7")
	assert.EqualValues(t, 7, w.Cursor.Position)
	assert.EqualValues(t, 1, w.Status.GetSkippedEventCount())
	assert.Zero(t, w.Refusals)
	assert.Nil(t, w.Status.GetNextAttemptTime())
}

func TestFailingToSendAFailureIsNoNewEvent(t *testing.T) {
	t.Parallel()
	w := newState()
	for _, status := range []int{503, 400, 400, 400} {
		assert.Empty(t, recordFailure(w, nextEvent(v1.Event_DELIVERY_FAILED), attempt{status, "no"}, time.Second))
	}
	assert.EqualValues(t, 1, w.Status.GetSkippedEventCount())
}

func TestTheOldSecretSignsForADay(t *testing.T) {
	t.Parallel()
	w := newState()
	assert.False(t, rotating(w))
	w.SecretVersion = new(int32(7))
	recordUpdate(w, &v1.Webhook{SecretVersion: new(int32(3))})
	assert.EqualValues(t, 3, w.PreviousSecretVersion)
	w.Now = w.Now.Add(24*time.Hour - time.Second)
	assert.True(t, rotating(w))
	w.Now = w.Now.Add(time.Second)
	assert.False(t, rotating(w))
}
