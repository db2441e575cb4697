package soak

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// feature is the workload and the checks of one fleet feature. Most checks are made during
// the run, as requests reach the platforms. A complaint starts with the name of its mutant.
type feature struct {
	// lanes run side by side. Each does one round after another, with pause between them.
	lanes []func(round int)
	pause time.Duration
	// proofs are what the run must have seen, for the checks to mean anything.
	proofs []string
	// check, if set, runs at the end.
	check func()
}

// runFeatures sets each feature up, and runs its rounds until the clients are done and it has its proofs.
func (w *workload) runFeatures(clientsDone <-chan struct{}) []feature {
	select {
	case <-w.upgraded:
	case <-clientsDone:
		if !assert.True(w, w.isUpgraded(), "the run ended before the upgrade did") {
			return nil
		}
	}
	setUps := []func() feature{w.webhooks, w.guardrails, w.quotas, w.blueprints, w.rollouts, w.replacements, w.expiries, w.lateCreates}
	features := make([]feature, len(setUps))
	var doneTime atomic.Pointer[time.Time]
	var all sync.WaitGroup
	all.Go(func() {
		<-clientsDone
		doneTime.Store(new(time.Now()))
	})
	for i, setUp := range setUps {
		all.Go(func() {
			f := setUp()
			features[i] = f
			goesOn := func() bool {
				done := doneTime.Load()
				return !w.Failed() && (done == nil || len(w.unseen(f.proofs)) > 0 && time.Since(*done) < patience)
			}
			for _, lane := range f.lanes {
				all.Go(func() {
					for round := 1; goesOn(); round++ {
						lane(round)
						time.Sleep(cmp.Or(f.pause, time.Second))
					}
				})
			}
		})
	}
	all.Wait()
	return features
}

func (w *workload) checkFeatures(features []feature) {
	for _, f := range features {
		assert.Empty(w, w.unseen(f.proofs), "the run never saw these, so their checks prove nothing")
		if f.check != nil {
			f.check()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, proof := range slices.Sorted(maps.Keys(w.seen)) {
		w.Logf("%6d × %s", w.seen[proof], proof)
	}
}

func (w *workload) saw(proof string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen[proof]++
}

func (w *workload) unseen(proofs []string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(proofs), func(proof string) bool { return w.seen[proof] > 0 })
}

// addProject returns the name of a new project.
func (w *workload) addProject(id, body string) string {
	w.mustOnce("POST", "projects?projectId="+id, body)
	return "projects/" + id
}

// gkeTarget returns the short name of the GKE cluster or pool that a request is about, or "".
func gkeTarget(r simkit.Request) string {
	_, target, _ := strings.Cut(r.Path, onGKE)
	target, _, _ = strings.Cut(target, ":")
	return target
}

// watchFor fails the named check if any request to a platform has the text in its body.
func (w *workload) watchFor(check, text string) {
	w.watchers.Store(check, func(r simkit.Request) {
		assert.False(w, bytes.Contains(r.Body, []byte(text)), "%s: a spec with %q reached a platform in %s", check, text, r)
	})
}
