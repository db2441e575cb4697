package soak

import (
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// longPause outlasts a lease, so that the replica wakes as a stale worker.
const longPause = 27 * time.Second

// maxReadLag is below the settling time, which is as far as the promises allow reads to lag.
const maxReadLag = 3 * time.Second

type namedFault struct {
	name  string
	fault simkit.Fault
}

// garbledAnswers are injected in turn, so that the short run meets each of them too.
var garbledAnswers = []namedFault{
	{"proxy's HTML 400", simkit.Fault{Status: http.StatusBadRequest, Body: simkit.ProxyHTML}},
	{"proxy's HTML 403", simkit.Fault{Status: http.StatusForbidden, Body: simkit.ProxyHTML}},
	{"proxy's HTML 404", simkit.Fault{Status: http.StatusNotFound, Body: simkit.ProxyHTML}},
	{"proxy's HTML 502", simkit.Fault{Status: http.StatusBadGateway, Body: simkit.ProxyHTML}},
	{"proxy's HTML 200", simkit.Fault{Status: http.StatusOK, Body: simkit.ProxyHTML}},
	{"empty answer", simkit.Fault{Status: http.StatusOK, Body: simkit.Empty}},
	{"null answer", simkit.Fault{Status: http.StatusOK, Body: simkit.Null}},
	{"endless answer", simkit.Fault{Status: http.StatusOK, Body: simkit.Endless}},
	{"echo from a proxy", simkit.Fault{Status: http.StatusUnauthorized, Body: simkit.ProxyText, Echo: true}},
	{"echo from the platform", simkit.Fault{Status: http.StatusServiceUnavailable, Echo: true}},
}

const repeatedPage = "repeated page"

// faults injects failures into a fleet and its platforms. Its sleeps set the pace; nothing is ordered by them.
type faults struct {
	*fleet
	random   *rand.Rand
	counts   map[string]int
	injected map[*simkit.Injection]string
	later    sync.WaitGroup
	kills    int
	killed   atomic.Int64
	// garbled counts the garbledAnswers that were injected.
	garbled int
}

func newFaults(f *fleet, kills int) *faults {
	return &faults{fleet: f, kills: kills, random: rand.New(rand.NewPCG(*seed, 0)), counts: map[string]int{}, injected: map[*simkit.Injection]string{}}
}

// progress returns the part of the run that has passed. It is never more than a kill ahead of the faults.
func (f *faults) progress(elapsed time.Duration) float64 {
	if f.kills == 0 {
		return 1
	}
	return min(elapsed.Seconds()/faultGap.Seconds(), float64(f.killed.Load()+1)) / float64(f.kills)
}

// run kills replicas at a steady pace. It waits for clients that are behind, so that the kills span their whole run.
func (f *faults) run(accepted func() int) {
	defer f.later.Wait()
	tick := time.Tick(faultGap)
	for i := 0; i < f.kills && !f.Failed(); i++ {
		f.until("the clients have caught up", func() bool { return accepted()*f.kills >= i**operations || f.Failed() })
		<-tick
		f.disturbUpstream()
		// The run has hours of changes in minutes, and at one PUT a minute it would take those hours.
		f.sim.AKS.RefillPUTs()
		f.sim.AKS.SetEtags(i%2 == 0)
		if f.isUpgraded() {
			f.mislead()
		} else {
			f.upgrade(i)
		}
		switch {
		case i%20 == 1:
			f.pausePastLease()
		case i%10 == 4:
			f.restartPostgres(i%20 == 4)
		case i%5 == 3:
			f.pause(f.victim(), time.Duration(500+f.random.IntN(1500))*time.Millisecond, func() {})
			f.counts["short pause"]++
		}
		r := f.victim()
		assert.EqualError(f, r.stop(syscall.SIGKILL), "signal: killed", "the replica had died by itself")
		f.start(r)
		f.counts["kill -9"] = int(f.killed.Add(1))
	}
}

// end takes the faults away, and checks that each sort has struck.
func (f *faults) end() {
	for injection, name := range f.injected {
		injection.Release()
		f.counts[name] += injection.Hits()
	}
	f.sim.AKS.SetEtags(false)
	if f.kills == 0 {
		return
	}
	expected := []string{"upstream 503", "lost answer", "upstream hang", repeatedPage}
	for _, answer := range garbledAnswers[:min(f.garbled, len(garbledAnswers))] {
		expected = append(expected, answer.name)
	}
	for _, name := range expected {
		assert.Positive(f, f.counts[name], "no %s ever struck", name)
	}
}

// mislead has the platforms give answers that are stale or not theirs, which the released binary does not withstand.
func (f *faults) mislead() {
	// Only sync and Magnum's search for a marker read pages, so this may wait long to strike.
	f.injected[f.sim.Inject(simkit.Fault{RepeatPage: true})] = repeatedPage
	f.garble(garbledAnswers[f.garbled%len(garbledAnswers):][:2])
	f.garbled += 2
	f.sim.LagReads(time.Duration(1 + f.random.Int64N(int64(maxReadLag))))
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

// garble gives each answer to a read, and to a write that may or may not be carried out.
func (f *faults) garble(answers []namedFault) {
	for _, answer := range answers {
		fault := answer.fault
		fault.Match = simkit.Reads
		f.inject(answer.name, fault)
		fault.Match, fault.CarryOut = simkit.Writes, true
		if f.random.IntN(4) == 0 {
			// A write that is not carried out holds up its cluster for the settling time, which is minutes on Magnum.
			fault.Match, fault.CarryOut = gkeWrites, false
		}
		f.inject(answer.name, fault)
	}
}

func gkeWrites(r simkit.Request) bool { return r.Write && strings.HasPrefix(r.Path, "/v1beta1/") }

// restartPostgres may first have it quit without a checkpoint, which it recovers from as from a crash.
func (f *faults) restartPostgres(crash bool) {
	port := f.postgres.Port()
	if crash {
		process, err := os.FindProcess(f.postgres.PID())
		require.NoError(f, err)
		assert.NoError(f, process.Signal(syscall.SIGQUIT))
		f.counts["Postgres crash"]++
	}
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

var clusterInPath = regexp.MustCompile(`(?i)clusters/[a-z0-9-]+`)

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
