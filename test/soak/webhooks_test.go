package soak

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	deliveryRefused = "webhooks: a delivery was refused"
	deliveryLost    = "webhooks: a delivery's answer was lost"
)

// webhooks has one receiver take the whole log, and another a part of one project's. Both fail now and then.
func (w *workload) webhooks() feature {
	receivers := []*receiver{
		w.addReceiver("webhooks/all", "", "true"),
		w.addReceiver("projects/demo/webhooks/updates", "type=UPDATED", "project = 'projects/demo' AND type = 'UPDATED'"),
	}
	disturb := func(round int) {
		for i, r := range receivers {
			r.mu.Lock()
			r.nextFault = []string{deliveryLost, deliveryRefused}[(round+i)%2]
			r.mu.Unlock()
		}
	}
	check := func() {
		w.awaitLog()
		for _, r := range receivers {
			r.check()
		}
	}
	return feature{lanes: []func(int){disturb}, pause: 5 * time.Second, proofs: []string{deliveryRefused, deliveryLost}, check: check}
}

// receiver is the other end of a webhook.
type receiver struct {
	w    *workload
	name string
	// condition is the webhook's parent and filter, in SQL.
	condition string

	mu        sync.Mutex
	nextFault string
	// failures counts the deliveries in a row that met a fault, and spared the faults that were dropped for that.
	failures, spared int
	// positions has each event's place in the log, in the order of their first deliveries.
	positions []int
	repeats   int
}

func (w *workload) addReceiver(name, filter, condition string) *receiver {
	r := &receiver{w: w, name: name, condition: condition}
	server := httptest.NewServer(r)
	w.Cleanup(server.Close)
	w.mustOnce("POST", path.Dir(name)+"?webhookId="+path.Base(name), fmt.Sprintf(`{"uri": %q, "filter": %q}`, server.URL, filter))
	return r
}

func (r *receiver) ServeHTTP(answer http.ResponseWriter, request *http.Request) {
	var body struct{ Data struct{ Name string } }
	if json.NewDecoder(request.Body).Decode(&body) != nil {
		panic(http.ErrAbortHandler) // The sender was killed.
	}
	position, err := strconv.Atoi(path.Base(body.Data.Name))
	assert.NoError(r.w, err)

	r.mu.Lock()
	defer r.mu.Unlock()
	fault := r.takeFault()
	if fault == deliveryRefused {
		answer.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	at, repeated := slices.BinarySearch(r.positions, position)
	if repeated {
		r.repeats++
	} else {
		assert.Equal(r.w, len(r.positions), at, "order: %s got event %d after a later one", r.name, position)
		r.positions = slices.Insert(r.positions, at, position)
	}
	if fault == deliveryLost {
		panic(http.ErrAbortHandler)
	}
}

// takeFault returns the fault for a delivery, or "". A third in a row is dropped: the pause before a retry doubles, and
// once it is longer than the time between faults, every retry would fail and the pause would grow to ten minutes.
func (r *receiver) takeFault() string {
	fault := r.nextFault
	r.nextFault = ""
	if fault != "" && r.failures < 2 {
		r.failures++
		r.w.saw(fault)
		return fault
	}
	if fault != "" {
		r.spared++
	}
	r.failures = 0
	return ""
}

// latest returns the position of the last event that has arrived, and ends the receiver's faults.
func (r *receiver) latest() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.nextFault = ""
	if len(r.positions) == 0 {
		return 0
	}
	return r.positions[len(r.positions)-1]
}

// check compares what has arrived with the log's table, from the webhook's creation on.
func (r *receiver) check() {
	positions := func(condition string) (found []int) {
		for _, text := range r.w.sql(`SELECT position FROM events WHERE ` + condition + ` ORDER BY position`) {
			position, err := strconv.Atoi(text)
			require.NoError(r.w, err)
			found = append(found, position)
		}
		require.NotEmpty(r.w, found, condition)
		return found
	}
	created := positions(fmt.Sprintf(`target = '%s'`, r.name))[0]
	want := positions(fmt.Sprintf(`position > %d AND %s AND NOT (target = '%s' AND type = 'DELIVERY_FAILED')`, created, r.condition, r.name))
	last := want[len(want)-1]
	r.w.Logf("%s has reached event %d of %d, with the status %s", r.name, r.latest(), last, r.w.must("GET", r.name, "").Object("status").JSON())
	// A long run may leave it far behind, so only a standstill is a failure.
	for reached := r.latest(); reached < last; reached = r.latest() {
		r.w.until(r.name+" gets another event", func() bool { return r.latest() > reached })
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	got := slices.DeleteFunc(slices.Clone(r.positions), func(position int) bool { return position <= created || position > last })
	assert.True(r.w, slices.Equal(want, got), "delivery: %s got %d events, which are not the %d in the log", r.name, len(got), len(want))
	r.w.Logf("%s got %d events in order, and %d repeats; it was spared %d faults", r.name, len(got), r.repeats, r.spared)
}
