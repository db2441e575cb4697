package soak

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const (
	clients   = 16
	clusters  = "projects/demo/clusters"
	labelKeys = 4
)

// workload is clients that all work on the same clusters, without waiting for their operations.
type workload struct {
	*fleet
	names int
	// foreign has, by id, a check that someone else's cluster is as it was.
	foreign map[string]func()
	began   time.Time

	mu sync.Mutex
	// accepted maps request ids to their operations.
	accepted map[string]string
	// cancelled has the operations that a client has asked to cancel.
	cancelled sync.Map
	refused   int
	history   []porcupine.Operation
	// seen counts what shows that the run has exercised the features' checks.
	seen map[string]int
}

func newWorkload(f *fleet) *workload {
	// With fewer clusters, their queues grow behind the steps in doubt, and deletes cancel most of what is in them.
	names := min(max(*operations/6, 3*len(clouds)), 1000)
	w := &workload{fleet: f, names: names, foreign: map[string]func(){}, accepted: map[string]string{}, seen: map[string]int{}}
	// Someone else has the first name of each kind, and clients try to use that too.
	for i := range clouds {
		if id, on := clusterNumbered(i); on.createForeign != nil {
			read, err := on.createForeign(f.sim.Simulator, id)
			require.NoError(f, err)
			was := read()
			w.foreign[id] = func() { assert.Equal(f, was, read(), "ownership: %s is not ours, and was changed", id) }
		}
	}
	f.watchers.Store("admin clusters", f.wipeUnenrolled)
	f.must("POST", "projects/demo/clusterTemplates?clusterTemplateId=base", magnumTemplate)
	for i := range registers {
		f.must("POST", fmt.Sprint(clusters, "?clusterId=register-", i), gkeCluster("demo"))
	}
	f.drain()
	w.began = time.Now()
	return w
}

// run has the given number of operations accepted, spread over the kills however long those take.
func (w *workload) run(operations int, faults *faults) {
	var all sync.WaitGroup
	for client := range clients {
		random := rand.New(rand.NewPCG(*seed, uint64(client+1)))
		all.Go(func() {
			for done := w.count(); done < operations && !w.Failed(); done = w.count() {
				switch {
				case float64(done)/float64(operations) > faults.progress(time.Since(w.began)):
					time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
				case random.IntN(8) == 0:
					w.useRegister(client, random.IntN(registers))
				default:
					w.act(random)
				}
			}
		})
	}
	all.Wait()
}

func (w *workload) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.accepted)
}

func (w *workload) act(random *rand.Rand) {
	id, on := clusterNumbered(random.IntN(w.names))
	if on.unreleased && !w.isUpgraded() {
		return
	}
	name := clusters + "/" + id
	var op simkit.Object
	switch status, cluster := w.call("GET", name, ""); {
	case status == http.StatusNotFound:
		op = w.write("POST", clusters+"?clusterId="+id, on.cluster)
	case cluster.Bool("reconciling") && random.IntN(4) > 0:
		// Mostly leaving a busy cluster alone keeps its queue short, also on a machine that cannot keep the pace.
		time.Sleep(50 * time.Millisecond)
	case cluster.Text("state") == "FAILED" && random.IntN(2) == 0:
		op = w.write("POST", name+":reconcile", `{"mode": "APPLY"}`)
	case cluster.Text("state") == "FAILED" || random.IntN(12) == 0:
		op = w.write("DELETE", name+"?force=true", "")
	default:
		op = w.change(random, name, on)
	}
	// A repeat would be a second cancel, which abandons the step, so this is sent once.
	if op != nil && random.IntN(25) == 0 {
		w.cancelled.Store(op.Text("name"), true)
		w.send(w.anyReplica(), "POST", op.Text("name")+":cancel", "")
	}
}

func (w *workload) change(random *rand.Rand, name string, on *cloud) simkit.Object {
	switch choice := random.IntN(10); {
	case choice < labelKeys && !on.fixedLabels, choice < 9 && on.pool == "":
		return w.write("PATCH", name, with("{}", fmt.Sprint(on.labels, ".key-", choice%labelKeys), fmt.Sprint("v", random.Uint32())))
	case choice < 7 && on == bareMetal:
		return w.write("PATCH", name+"/nodePools/"+on.pool, machines(1, 1+random.IntN(9)))
	case choice < 7:
		return w.write("PATCH", name+"/nodePools/"+on.pool, fmt.Sprintf(`{"nodeCount": %d}`, 1+random.IntN(9)))
	case choice < 8:
		return w.write("POST", name+"/nodePools?nodePoolId=extra", on.extraPool)
	case choice < 9:
		return w.write("DELETE", name+"/nodePools/extra", "")
	}
	return w.write("POST", name+":reconcile", `{"mode": "REFRESH"}`)
}

// try sends a request until it is accepted or refused. It returns the operation or the refusal.
func (w *workload) try(method, path, body string) (answer simkit.Object, accepted bool) {
	id, status, answer := w.once(method, path, body)
	w.mu.Lock()
	defer w.mu.Unlock()
	if status != http.StatusOK {
		// A body that is always refused would leave a part of the workload out.
		if !isSizeUnknown(answer) {
			assert.NotEqual(w, "INVALID_ARGUMENT", reasonOf(answer), "%s %s: %s", method, path, answer.Text("error.message"))
		}
		w.refused++
		return answer, false
	}
	w.accepted[id] = answer.Text("name")
	return answer, true
}

// write is try for a caller that does not ask why. It returns the operation, or nil.
func (w *workload) write(method, path, body string) simkit.Object {
	if op, accepted := w.try(method, path, body); accepted {
		return op
	}
	return nil
}

// begin is try for a request that must be accepted.
func (w *workload) begin(method, path, body string) simkit.Object {
	op, accepted := w.try(method, path, body)
	require.True(w, accepted, "%s %s: %s", method, path, op.JSON())
	return op
}

// succeed waits for operations that must succeed.
func (w *workload) succeed(ops ...simkit.Object) {
	for _, op := range ops {
		op = w.await(op)
		require.Equal(w, "OK", reasonOf(op), "%s", op.JSON())
	}
}
