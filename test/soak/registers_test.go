package soak

import (
	"fmt"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
)

const registers = 4

// access is a read of a cluster's etag, or a write that depends on one.
type access struct {
	register int
	// expect is empty for a read.
	expect string
}

// useRegister reads a cluster and writes it back under its etag, and keeps both for the check.
func (w *workload) useRegister(client, register int) {
	name := fmt.Sprint(clusters, "/register-", register)
	keep := func(in access, do func() (etag string)) string {
		call := time.Since(w.began)
		etag := do()
		op := porcupine.Operation{ClientId: client, Input: in, Call: int64(call), Output: etag, Return: int64(time.Since(w.began))}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.history = append(w.history, op)
		return etag
	}
	read := keep(access{register, ""}, func() string { return w.must("GET", name, "").Text("etag") })
	keep(access{register, read}, func() string {
		return w.write("PATCH", name, fmt.Sprintf(`{"etag": %q, "description": "%d"}`, read, w.requests.Add(1))).Text("response.etag")
	})
}

// checkLinearizable checks that reads and etag-guarded writes behave as if each cluster were one register.
func (w *workload) checkLinearizable() {
	model := porcupine.Model{
		Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
			parts := make([][]porcupine.Operation, registers)
			for _, op := range history {
				register := op.Input.(access).register
				parts[register] = append(parts[register], op)
			}
			return parts
		},
		Init: func() any { return "" },
		Step: func(state, input, output any) (bool, any) {
			switch expect := input.(access).expect; {
			case expect == "":
				return state == "" || state == output, output
			case output == "":
				return state != expect, state
			default:
				return state == expect, output
			}
		},
	}
	assert.NotEmpty(w, w.history)
	assert.Equal(w, porcupine.Ok, porcupine.CheckOperationsTimeout(model, w.history, time.Minute))
	w.Logf("%d etag reads and writes checked for linearizability", len(w.history))
}
