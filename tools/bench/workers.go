//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// workers measures operations from end to end, on a platform that answers at once.
func workers(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	g, platform, err := b.startWithWorkers(ctx, s)
	if err != nil {
		return err
	}

	costs, err := measureOperations(ctx, b.size(fleetSize), g)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, cost := range costs {
		rows = append(rows, row(cost.name+" finished", perSecond(cost.rate), b.verdict("300/s", cost.rate >= 300),
			fmt.Sprintf("Each: %.1f transactions; CPU: server %s, database %s, simulator and clients %s",
				cost.transactions, millis(cost.server), millis(cost.database), millis(cost.bench))))
	}

	front, err := b.startReplica(ctx, s, g.db, "--workers=0")
	if err != nil {
		return err
	}
	if err := g.db.settle(ctx); err != nil {
		return err
	}
	for _, through := range []struct {
		name string
		*gateway
	}{{"the same replica", g}, {"another replica", front}} {
		waits, err := through.timeFirstCalls(ctx, platform, b.size(200))
		if err != nil {
			return err
		}
		p99 := waits.percentile(99)
		rows = append(rows, row("To the first call, accepted by "+through.name, "p99 "+millis(p99), b.verdict("100 ms", p99 < 100*time.Millisecond)))
	}
	b.table("Workers", rows...)
	return g.checkNoneFailed(ctx)
}

// timeFirstCalls times updates, one at a time, from before each is sent to the first upstream call for it.
func (g *gateway) timeFirstCalls(ctx context.Context, platform *upstream, n int) (waits latencies, err error) {
	a := restAPI(g.user)
	for i := range n {
		// At any point in the workers' own rhythm.
		if err := pause(ctx, rand.N(100*time.Millisecond)); err != nil {
			return nil, err
		}
		sent := time.Now()
		if err := getAndUpdate(ctx, a, clusterID(i)); err != nil {
			return nil, err
		}
		if err := g.awaitIdle(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
		calls := platform.since(sent)
		if len(calls) == 0 {
			return nil, fmt.Errorf("an update of %s finished without an upstream call", clusterID(i))
		}
		waits = append(waits, calls[0].Sub(sent))
	}
	return waits, nil
}

// awaitIdle waits until every operation has finished.
func (g *gateway) awaitIdle(ctx context.Context, every time.Duration) error {
	return until(ctx, every, func() (idle bool, err error) {
		err = g.admin.call(ctx, "GET", "/v1/"+project+"/operations?pageSize=1&filter=done=false", "", func(answer []byte) error {
			idle = member(answer, "name") == ""
			return nil
		})
		return idle, err
	})
}

// checkNoneFailed keeps quick failures from passing for speed.
func (g *gateway) checkNoneFailed(ctx context.Context) (err error) {
	for token, more := "", true; more && err == nil; more = token != "" {
		err = g.admin.call(ctx, "GET", "/v1/projects/-/operations?pageSize=1000&pageToken="+token, "", func(answer []byte) error {
			if token = member(answer, "nextPageToken"); member(answer, "message") != "" {
				return fmt.Errorf("an operation failed: %s", member(answer, "message"))
			}
			return nil
		})
	}
	return err
}
