// Package soak runs real servers on one Postgres through crashes and upstream
// faults, and then checks the promises. By default it is a short run.
package soak

import (
	"cmp"
	"context"
	"flag"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetgate/fleetgate/internal/cli"
)

var (
	seed       = flag.Uint64("soak.seed", 1, "picks the requests and the faults; the processes' timing still varies")
	operations = flag.Int("soak.operations", 400, "operations to have accepted")
	kills      = flag.Int("soak.kills", 6, "times that a replica is killed; the other faults follow in proportion")
	figures    = flag.Bool("soak.figures", false, "also measure recovery and isolation, and hold them to their targets")
	upgrade    = flag.Bool("soak.upgrade", false, "start on the released binary, and upgrade in the first half of the run")
)

const (
	asProgram = "TEST_AS_FLEETGATE"
	// faultGap is the time between kills. The requests are spread over them all.
	faultGap = 2200 * time.Millisecond
)

// The test binary stands in for the program, so that build tags change both.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func TestSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes over a minute, since leases and settling times have their real lengths")
	}
	released := ""
	if *upgrade {
		released = releasedBinary(t)
	}
	f := startFleet(t, released)
	w := newWorkload(f)
	faults := newFaults(f, *kills)
	stopProgress := w.logProgress(faults)
	defer stopProgress()

	var all sync.WaitGroup
	clientsDone := make(chan struct{})
	all.Go(func() {
		defer close(clientsDone)
		w.run(*operations, faults)
	})
	all.Go(func() { faults.run(w.count) })
	features := w.runFeatures(clientsDone)
	all.Wait()
	faults.end()
	f.drain()
	stopProgress()

	t.Logf("seed %d: %d operations accepted and %d requests refused in %s", *seed, len(w.accepted), w.refused, time.Since(w.began).Round(time.Second))
	t.Logf("faults: %v", faults.counts)
	checksBegan := time.Now()
	aborted := w.checkOperations()
	w.checkHistory()
	w.checkUpstream(aborted)
	w.checkLinearizable()
	w.checkFeatures(features)
	f.checkFence()
	f.checkSecrets()
	if *upgrade {
		f.checkHandovers()
	}
	t.Logf("the checks took %s", time.Since(checksBegan).Round(time.Second))
	f.sim.LagReads(0)
	if *figures && !t.Failed() {
		f.measureRecovery()
		f.measureIsolation()
	}
}

// logProgress writes a line each minute until stop is called.
func (w *workload) logProgress(faults *faults) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var logging sync.WaitGroup
	logging.Go(func() {
		for tick := time.Tick(time.Minute); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			unfinished, _ := w.query(`SELECT count(*) FROM operations WHERE end_time IS NULL`) // Postgres may be restarting.
			w.Logf("%s: %d of %d operations, %s unfinished; %d of %d kills; the test and the simulator hold %d MiB", time.Since(w.began).Round(time.Minute),
				w.count(), *operations, cmp.Or(strings.Join(unfinished, ""), "some"), faults.killed.Load(), faults.kills, memory.HeapAlloc>>20)
		}
	})
	return func() {
		cancel()
		logging.Wait()
	}
}
