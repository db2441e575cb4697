package adoption_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	// fleetVariable makes the test binary the benchmark's simulator, whose memory must not count as the gateway's.
	fleetVariable = "FLEETGATE_TEST_FLEET"
	fleetSize     = 3000
	importers     = 4
)

var fleetPools = []string{"a", "b", "c"}

func BenchmarkSync(b *testing.B) {
	g := gatewaytest.Start(b, gatewaytest.Options{NoWorkers: true})
	url, tell := startFleet(b)
	provider := addProvider(g, "fleet", "sim-project", url)
	var all sync.WaitGroup
	for first := range importers {
		all.Go(func() {
			for i := first; i < fleetSize; i += importers {
				g.Post(clusters+":import", importOf(provider, fmt.Sprint("c", i))).OK()
			}
		})
	}
	all.Wait()

	for _, round := range []struct {
		name      string
		rewritten int
	}{{"news", fleetSize * (1 + len(fleetPools))}, {"none", 0}} {
		b.Run(round.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				tell(round.name)
				before := rowVersions(b, g)
				b.StartTimer()
				g.Sync()
				b.StopTimer()
				rewritten := 0
				for i, version := range rowVersions(b, g) {
					if version != before[i] {
						rewritten++
					}
				}
				require.Equal(b, round.rewritten, rewritten)
				require.Empty(b, g.Get(provider).OK().Objects("status.conditions"))
				b.StartTimer()
			}
			b.ReportMetric(tell("none"), "calls/op")
			b.ReportMetric(peakMiB(b), "peak-MiB")
		})
	}
}

// startFleet runs serveFleet in a process of its own. tell returns the number of calls since it was last used.
func startFleet(b *testing.B) (url string, tell func(string) float64) {
	child := exec.CommandContext(b.Context(), os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), fleetVariable+"=1"), os.Stderr
	in, err := child.StdinPipe()
	require.NoError(b, err)
	out, err := child.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, child.Start())
	b.Cleanup(func() { _ = child.Wait() }) // The context has killed it.
	_, err = fmt.Fscanln(out, &url)
	require.NoError(b, err)
	return url, func(word string) (calls float64) {
		_, err := io.WriteString(in, word+"\n")
		require.NoError(b, err)
		_, err = fmt.Fscanln(out, &calls)
		require.NoError(b, err)
		return calls
	}
}

// serveFleet prints a simulator's URL, and answers each line of input with a
// count of calls. The line "news" first changes every cluster and pool.
func serveFleet() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	s, err := sim.New(sim.Options{LogRequests: true})
	check(err)
	for i := range fleetSize {
		var pools []simkit.Object
		for _, id := range fleetPools {
			pools = append(pools, simkit.Object{"name": id, "initialNodeCount": 1})
		}
		check(s.GKE.Create(fmt.Sprint(inZone, "c", i), simkit.Object{"nodePools": pools}))
	}
	server := httptest.NewServer(s)
	defer server.Close()
	fmt.Println(server.URL)
	for round, lines := 0, bufio.NewScanner(os.Stdin); lines.Scan(); round++ {
		for i := 0; i < fleetSize && lines.Text() == "news"; i++ {
			name, label := fmt.Sprint(inZone, "c", i), strconv.Itoa(round)
			check(s.GKE.Edit(name, func(o simkit.Object) { o.Set("resourceLabels.round", label) }))
			for _, id := range fleetPools {
				check(s.GKE.Edit(name+"/nodePools/"+id, func(o simkit.Object) { o.Set("config.labels.round", label) }))
			}
		}
		calls := len(s.Requests(nil))
		s.ClearRequests()
		fmt.Println(calls)
	}
}

// peakMiB returns the most memory that this process has held since it began.
func peakMiB(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Skip("peak memory is read from Linux's /proc")
	}
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kib / 1024
}
