package operations_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// withLongSettling is start with a settling time that no test outlasts, so only a read that has caught up ends a wait.
func withLongSettling(t *testing.T) world {
	return start(t, options{Timing: engine.Timing{Settle: time.Hour}})
}

func TestCreateOutlastsReadsThatLag(t *testing.T) {
	w := withLongSettling(t)
	release := w.Sim.FreezeReads()
	op := w.create()
	op.Says("not show")
	release()
	op.Succeeds()
	assert.Equal(t, "ACTIVE", w.state(cluster))
	assert.Len(t, w.Sim.Requests(simkit.Writes), 1)
}

func TestDeleteOfACreateThatReadsDoNotShowLeaksNothing(t *testing.T) {
	w := withLongSettling(t)
	release := w.Sim.FreezeReads()
	create := w.create()
	create.Says("not show")
	w.cancel(create)
	remove := w.remove()
	remove.Says("not show")
	release()
	remove.Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstream))
}

func TestChangeAndItsUndoingBothArriveWhileReadsLag(t *testing.T) {
	w := withLongSettling(t).made()
	w.label("a").Succeeds()
	release := w.Sim.FreezeReads()
	change := w.label("b").OK()
	change.Says("not show")
	// Even if nobody waits to see the change, the next operation does not trust the old value.
	w.cancel(change)
	undo := w.label("a").OK()
	undo.Says("not show")
	release()
	undo.Succeeds()
	assert.Equal(t, "a", w.team())
}

func TestSyncAndAcceptIgnoreReadsFromBeforeAWrite(t *testing.T) {
	w := withLongSettling(t).made()
	w.label("a").Succeeds()
	release := w.Sim.FreezeReads()
	change := w.label("b").OK()
	change.Says("not show")
	w.cancel(change)
	w.SyncNow()
	assert.Empty(t, w.Get(cluster).OK().Get("status.drift"))

	accept := w.Post(cluster+":reconcile", `{"mode": "ACCEPT"}`).OK()
	accept.Says("not show")
	release()
	accept.Succeeds()
	assert.Equal(t, "b", w.Get(cluster).OK().Text("gke.resourceLabels.team"))
}

func TestWriteThatNeverShowsIsGivenUpAfterTheSettlingTime(t *testing.T) {
	w := withCluster(t)
	defer w.Sim.FreezeReads()()
	w.label("b").Succeeds()
	assert.Len(t, w.Sim.Requests(simkit.Writes), 1)
}

func TestCreateThatAProxySentTwiceLeaksNothingWhileReadsLag(t *testing.T) {
	w := withLongSettling(t)
	release := w.Sim.FreezeReads()
	w.onWrite(simkit.Fault{Status: http.StatusConflict, Code: codes.AlreadyExists, CarryOut: true})
	w.create().Says("not show")
	require.NotNil(t, w.Sim.GKE.Get(upstream))
	remove := w.remove()
	remove.Says("not show")
	release()
	remove.Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstream))
}

func TestDeleteWithoutForceSparesANewPoolWithADeletedOnesName(t *testing.T) {
	w := withLongSettling(t).made()
	w.Delete(poolA).Succeeds()
	w.Delete(poolB).Succeeds()
	w.namesake(upstreamA)
	remove := w.Delete(cluster).OK()
	remove.Says("not show")
	require.NoError(t, w.Sim.GKE.Delete(upstreamA))
	remove.Succeeds()
}

func TestSettlingTimeStartsAtAnAnswerThatCouldNotBeStored(t *testing.T) {
	w := withLongSettling(t)
	defer w.Sim.FreezeReads()()
	conn := pgtest.Connect(w.t, w.DatabaseURL)
	// This refuses the commit that has the platform's handle, and no other.
	_, err := conn.Exec(t.Context(), `ALTER TABLE operations ADD CHECK (position('operation-'::bytea IN work) = 0)`)
	require.NoError(t, err)
	slow := w.onWrite(simkit.Fault{Hang: simkit.HangBefore})
	create := w.create()
	<-slow.Struck()
	var arrived time.Time
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT clock_timestamp()`).Scan(&arrived))
	slow.Release()
	create.Says("may still take effect")

	var encoded []byte
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT work FROM operations`).Scan(&encoded))
	work := &record.Work{}
	require.NoError(t, proto.Unmarshal(encoded, work))
	require.Len(t, work.GetSent(), 1)
	assert.Greater(t, work.GetSent()[0].GetSendTime().AsTime(), arrived)
}

func TestCancelDoesNotKeepTheRecordOfAClusterThatIsAlreadyDeleted(t *testing.T) {
	for _, duringTheStep := range []bool{true, false} {
		t.Run(fmt.Sprint("during the step: ", duringTheStep), func(t *testing.T) {
			w := withCluster(t)
			catchUp, finish := w.Sim.FreezeReads(), w.Sim.Hold()
			remove := w.started(w.remove())
			if duringTheStep {
				w.cancel(remove)
			}
			finish()
			remove.Says("not yet confirmed")
			if !duringTheStep {
				w.cancel(remove)
			}
			catchUp()
			remove.Succeeds()
			w.Get(cluster).Refused("NOT_FOUND")
		})
	}
}

func TestCancelDuringTheLastStepLetsItSucceedWhileReadsLag(t *testing.T) {
	w := withLongSettling(t)
	catchUp, finish := w.Sim.FreezeReads(), w.Sim.Hold()
	create := w.started(w.create())
	w.cancel(create)
	finish()
	create.Says("not show")
	catchUp()
	create.Succeeds()
}
