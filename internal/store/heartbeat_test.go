package store

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAPresenceEndsForGoodWhenAHeartbeatIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Store{watchdog: &watchdog{}}
		beatAfter := func(silence time.Duration) {
			time.Sleep(silence)
			s.watchdog.heartbeat.extend(time.Now().Add(3 * time.Second))
			synctest.Wait()
		}
		beatAfter(0)
		first := s.Presence()
		call, cancel := first.Bound(t.Context())
		defer cancel()
		beatAfter(2 * time.Second)
		beatAfter(2 * time.Second)
		assert.NoError(t, call.Err())

		time.Sleep(4 * time.Second)
		assert.Nil(t, s.Presence())
		beatAfter(0)
		assert.NotNil(t, s.Presence())
		assert.Equal(t, errHeartbeatLate, context.Cause(call))
		next, cancel := first.Bound(t.Context())
		defer cancel()
		assert.Error(t, next.Err(), "a lease from before the gap may have been taken")
	})
}
