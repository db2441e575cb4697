package soak

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// measureRecovery stops a replica in the middle of an upstream call, and times
// how long another takes to make the operation's next one.
func (f *fleet) measureRecovery() {
	for _, c := range []struct {
		signal syscall.Signal
		target time.Duration
	}{{syscall.SIGKILL, 5 * time.Second}, {syscall.SIGTERM, 5 * time.Second}} {
		victim, others := f.replicas[0], f.replicas[1:]
		for _, r := range others {
			assert.NoError(f, r.stop(syscall.SIGTERM), "a drain exits 0")
		}
		id := fmt.Sprint("recovery-", int(c.signal))
		reads := simkit.On("GET", "/clusters/"+id+"$")
		hang := f.sim.Inject(simkit.Fault{Match: reads, Hang: simkit.HangAfter})
		f.must("POST", clusters+"?clusterId="+id, gkeCluster("demo"))
		<-hang.Struck()
		resumed := f.sim.Inject(simkit.Fault{Match: reads, Hang: simkit.HangAfter})
		for _, r := range others {
			f.start(r)
		}

		began := time.Now()
		var stopping sync.WaitGroup
		stopping.Go(func() {
			if err := victim.stop(c.signal); c.signal == syscall.SIGTERM {
				assert.NoError(f, err, "a drain exits 0")
			}
		})
		select {
		case <-resumed.Struck():
		case <-time.After(patience):
		}
		took := time.Since(began)
		f.Logf("after the signal %q another replica resumed in %s (target %s)", c.signal, took.Round(100*time.Millisecond), c.target)
		assert.Less(f, took, c.target)

		hang.Release()
		resumed.Release()
		stopping.Wait()
		f.start(victim)
		f.drain()
	}
}

// measureIsolation compares a provider's rate of finished operations before and while another hangs.
func (f *fleet) measureIsolation() {
	const writers, stuckClusters, window = 32, 500, 15 * time.Second
	f.addTenant("healthy", "healthy-project")
	f.addTenant("stuck", "stuck-project")
	for i := range writers {
		f.must("POST", fmt.Sprint("projects/healthy/clusters?clusterId=c", i), gkeCluster("healthy"))
	}
	f.drain()

	var changes atomic.Int64
	rate := func() float64 {
		var all sync.WaitGroup
		began, before := time.Now(), changes.Load()
		for i := range writers {
			all.Go(func() {
				for time.Since(began) < window {
					op := f.must("PATCH", fmt.Sprint("projects/healthy/clusters/c", i), fmt.Sprintf(`{"gke": {"resourceLabels": {"n": "%d"}}}`, changes.Add(1)))
					op = f.await(op)
					assert.False(f, op.Has("error"), "a quick failure is no speed: %s", op.JSON())
				}
			})
		}
		all.Wait()
		return float64(changes.Load()-before) / time.Since(began).Seconds()
	}
	alone := rate()
	hang := f.sim.Inject(simkit.Fault{
		Match: func(r simkit.Request) bool { return strings.Contains(r.Path, "stuck-project") }, Hang: simkit.HangAfter, Times: simkit.Always,
	})
	defer hang.Release()
	for i := range stuckClusters {
		f.must("POST", fmt.Sprint("projects/stuck/clusters?clusterId=c", i), gkeCluster("stuck"))
	}
	beside := rate()
	assert.Positive(f, hang.Hits(), "the other provider never hung")
	f.Logf("%.1f operations a second alone, and %.1f beside a provider that hangs with %d queued: %.0f%% (target 80%%)", alone, beside, stuckClusters, 100*beside/alone)
	assert.GreaterOrEqual(f, beside, 0.8*alone)
}
