//go:build linux

package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// latencies are how long some calls took.
type latencies []time.Duration

func (l latencies) percentile(p int) time.Duration {
	slices.Sort(l)
	return l[(len(l)*p+99)/100-1]
}

// load is what came of a number of calls.
type load struct {
	latencies
	took time.Duration
}

func (l load) rate() float64 { return float64(len(l.latencies)) / l.took.Seconds() }

// drive makes n calls, each as soon as one of the clients is free. One failure ends it.
func drive(ctx context.Context, n int, call func(ctx context.Context, i int) error) (load, error) {
	var next atomic.Int64
	l, began := load{latencies: make(latencies, n)}, time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for range clients {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				sent := time.Now()
				if err := call(ctx, i); err != nil {
					return err
				}
				l.latencies[i] = time.Since(sent)
			}
			return nil
		})
	}
	err := group.Wait()
	l.took = time.Since(began)
	return l, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// until asks every so often, until the answer is yes or an error.
func until(ctx context.Context, every time.Duration, ask func() (bool, error)) error {
	for {
		if yes, err := ask(); yes || err != nil {
			return err
		}
		if err := pause(ctx, every); err != nil {
			return err
		}
	}
}
