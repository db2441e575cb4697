//go:build linux

package main

import (
	"context"
	"strconv"
	"time"
)

// operationCost is the rate of one sort of operation, and what each uses.
type operationCost struct {
	name string
	rate float64
	spent
}

// spent is processor time, and the number of transactions that locked or wrote a row.
type spent struct {
	server, database, bench time.Duration
	transactions            float64
}

// spentBy returns what a database and its replicas have used so far.
func spentBy(ctx context.Context, replicas []*gateway) (s spent, err error) {
	for _, g := range replicas {
		s.server += g.pid.cpu()
	}
	db := replicas[0].db
	s.database, s.bench = db.pid.cpu(), ownCPU()
	next, err := db.sql(ctx, "SELECT pg_current_xact_id()")
	if err == nil {
		s.transactions, err = strconv.ParseFloat(next, 64)
	}
	return s, err
}

// each divides what was spent since before among n operations.
func (s spent) each(before spent, n int) spent {
	d := time.Duration(n)
	return spent{(s.server - before.server) / d, (s.database - before.database) / d, (s.bench - before.bench) / d, (s.transactions - before.transactions) / float64(n)}
}

// measureOperations creates n clusters and then updates them, through each of a database's replicas in turn.
func measureOperations(ctx context.Context, n int, replicas ...*gateway) (costs []operationCost, err error) {
	through := func(i int) api { return restAPI(replicas[i%len(replicas)].user) }
	for _, phase := range []struct {
		name string
		call func(context.Context, int) error
	}{
		{"Creates", func(ctx context.Context, i int) error { return through(i).create(ctx, clusterID(i)) }},
		{"Updates", func(ctx context.Context, i int) error { return getAndUpdate(ctx, through(i), clusterID(i)) }},
	} {
		before, err := spentBy(ctx, replicas)
		if err != nil {
			return nil, err
		}
		began := time.Now()
		if _, err := drive(ctx, n, phase.call); err != nil {
			return nil, err
		}
		if err := replicas[0].awaitIdle(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
		rate := float64(n) / time.Since(began).Seconds()
		after, err := spentBy(ctx, replicas)
		if err != nil {
			return nil, err
		}
		costs = append(costs, operationCost{phase.name, rate, after.each(before, n)})
	}
	return costs, nil
}
