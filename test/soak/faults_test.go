package soak

import (
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// longPause outlasts a lease, so that the replica wakes as a stale worker.
const longPause = 27 * time.Second

// faults is the misfortune that a fleet goes through. Its sleeps set the pace; nothing is ordered by them.
type faults struct {
	*fleet
	random   *rand.Rand
	counts   map[string]int
	injected map[*simkit.Injection]string
	later    sync.WaitGroup
}

func (f *faults) run(kills int) {
	f.random, f.injected = rand.New(rand.NewPCG(*seed, 0)), map[*simkit.Injection]string{}
	tick := time.Tick(faultGap)
	for i := range kills {
		<-tick
		f.disturbUpstream()
		switch {
		case i%20 == 1:
			f.pausePastLease()
		case i%10 == 4:
			f.restartPostgres()
		case i%5 == 3:
			f.pause(f.victim(), time.Duration(500+f.random.IntN(1500))*time.Millisecond, func() {})
			f.counts["short pause"]++
		}
		r := f.victim()
		assert.EqualError(f, r.stop(syscall.SIGKILL), "signal: killed", "the replica had died by itself")
		f.start(r)
		f.counts["kill -9"]++
	}
	f.later.Wait()
	for injection, name := range f.injected {
		injection.Release()
		f.counts[name] += injection.Hits()
	}
	for _, name := range []string{"upstream 503", "lost answer", "upstream hang"} {
		assert.Positive(f, f.counts[name], "no %s ever struck", name)
	}
}

// victim picks a replica that is not paused.
func (f *faults) victim() *replica {
	for {
		if r := f.replicas[f.random.IntN(len(f.replicas))]; r.up.Load() {
			return r
		}
	}
}

func (f *faults) inject(name string, fault simkit.Fault) *simkit.Injection {
	fault.Skip = f.random.IntN(20)
	injection := f.sim.Inject(fault)
	f.injected[injection] = name
	return injection
}

func (f *faults) disturbUpstream() {
	f.inject("upstream 503", simkit.Fault{Status: http.StatusServiceUnavailable, Times: 2})
	f.inject("lost answer", simkit.Fault{Match: simkit.Writes, LoseAnswer: true})
	if f.random.IntN(3) == 0 {
		f.inject("upstream 429", simkit.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second})
	}
	hang := f.inject("upstream hang", simkit.Fault{Hang: []simkit.Hang{simkit.HangBefore, simkit.HangAfter}[f.random.IntN(2)]})
	length := time.Duration(2+f.random.IntN(20)) * time.Second
	f.later.Go(func() {
		time.Sleep(length)
		hang.Release()
	})
}

func (f *faults) restartPostgres() {
	port := f.postgres.Port()
	assert.NoError(f, f.postgres.Stop())
	f.startPostgres(port)
	f.counts["Postgres restart"]++
}

func (f *faults) pause(r *replica, length time.Duration, then func()) {
	r.up.Store(false)
	assert.NoError(f, r.cmd.Process.Signal(syscall.SIGSTOP))
	f.later.Go(func() {
		time.Sleep(length)
		assert.NoError(f, r.cmd.Process.Signal(syscall.SIGCONT))
		r.up.Store(true)
		then()
	})
}

var clusterInPath = regexp.MustCompile(`/clusters/([a-z0-9-]+)`)

// pausePastLease freezes a replica that waits for the answers to its writes, and keeps
// those clusters' operations unfinished until it has woken to find them taken over.
func (f *faults) pausePastLease() {
	var caught sync.Map
	hang := f.sim.Inject(simkit.Fault{Hang: simkit.HangAfter, Times: simkit.Always, Match: func(r simkit.Request) bool {
		cluster := clusterInPath.FindString(r.Path)
		if cluster == "" || !simkit.Writes(r) {
			return false
		}
		caught.Store(cluster, true)
		return true
	}})
	release := f.sim.HoldWhere(func(task simkit.Task) bool {
		_, held := caught.Load(clusterInPath.FindString(task.Target))
		return held
	})
	time.Sleep(faultGap)
	busiest, leases := f.busiest()
	f.pause(busiest, longPause, func() {
		time.Sleep(faultGap)
		release()
	})
	hang.Release()
	f.counts["pause past the lease"]++
	f.counts["run frozen past its lease"] += leases
}

// busiest returns the running replica that holds the most leases.
func (f *faults) busiest() (busiest *replica, leases int) {
	held := map[string]int{}
	for _, process := range f.sql(leaseHolders) {
		held[process]++
	}
	busiest = f.victim()
	for _, r := range f.replicas {
		if r.up.Load() && held[r.process()] > held[busiest.process()] {
			busiest = r
		}
	}
	return busiest, held[busiest.process()]
}
