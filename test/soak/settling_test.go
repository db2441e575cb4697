package soak

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// lateCreates holds a create back on its way to the platform, and checks that it is not sent again meanwhile.
func (w *workload) lateCreates() feature {
	const (
		// delay is more than a takeover and the settling time together, and less than a lease and the settling time.
		delay = 35 * time.Second

		waited = "settling: a create that arrived late was waited for"
	)
	project := w.addProject("late", `{}`)
	arriveLate := func(round int) {
		id := fmt.Sprint("late-", round)
		isCreate := func(r simkit.Request) bool {
			return r.Write && strings.HasSuffix(r.Path, "/clusters") && bytes.Contains(r.Body, []byte(`"`+id+`"`))
		}
		hang := w.sim.Inject(simkit.Fault{Match: isCreate, Hang: simkit.HangBefore})
		defer hang.Release()
		var heldSince atomic.Pointer[time.Time]
		w.watchers.Store("settling", func(r simkit.Request) {
			switch {
			case !isCreate(r):
			case hang.Hits() == 0:
				heldSince.Store(new(time.Now()))
			default:
				assert.Greater(w, time.Since(*heldSince.Load()), delay, "settling: the create of %s was sent again while the first could still arrive", id)
			}
		})
		op := w.begin("POST", project+"/clusters?clusterId="+id, gke.cluster)
		// Another fault may strike the create first, and carry it out.
		w.until(id+" is sent", func() bool { return hang.Hits() > 0 || w.must("GET", op.Text("name"), "").Bool("done") })
		if hang.Hits() > 0 {
			time.Sleep(delay)
			hang.Release()
			w.saw(waited)
		}
		w.succeed(op)
		w.begin("DELETE", project+"/clusters/"+id+"?force=true", "")
	}
	return feature{lanes: []func(int){arriveLate}, proofs: []string{waited}}
}
