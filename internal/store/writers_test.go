package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func TestAWriterGivesUpAtItsShareAndOthersGoOn(t *testing.T) {
	w := newWriters(4)
	admitted := func(lock resource.Name) (done func()) {
		w.maxWait = time.Minute
		done, err := w.wait(t.Context(), lock, lock.Project())
		require.NoError(t, err, lock)
		return done
	}
	givesUp := func(lock resource.Name) {
		w.maxWait = time.Millisecond
		_, err := w.wait(t.Context(), lock, lock.Project())
		var refusal *problem.Error
		require.ErrorAs(t, err, &refusal, lock)
		assert.Equal(t, problem.Unavailable, refusal.Reason)
		assert.Positive(t, refusal.RetryAfter)
	}

	first := admitted("projects/a/clusters/x")
	givesUp("projects/a/clusters/x")
	second := admitted("projects/a/clusters/y")
	givesUp("projects/a/clusters/z") // The project has half of the pool.
	third := admitted("projects/b/clusters/x")
	givesUp("projects/c/clusters/x") // The last connection is for reads.

	first()
	second()
	third()
	admitted("projects/a/clusters/x")()
	assert.Empty(t, w.perResource.byKey)
}
