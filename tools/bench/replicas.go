//go:build linux

package main

import (
	"context"
	"fmt"
)

// replicas measures what an operation costs the database as replicas are added. They share the
// cores, so their rate says little. If the cost stays flat, then Postgres's own limit is theirs together.
func replicas(ctx context.Context, b *bench) error {
	rows := [][]string{row("Replicas", "", "Database's CPU", "Against one replica", "Transactions", "Servers' CPU", "Rate")}
	var alone []operationCost
	for _, count := range []int{1, 2, 4} {
		costs, err := b.costsWith(ctx, count)
		if err != nil {
			return err
		}
		if count == 1 {
			alone = costs
		}
		for i, cost := range costs {
			rows = append(rows, row(fmt.Sprint(count), cost.name, millis(cost.database),
				times(float64(cost.database)/float64(alone[i].database)), fmt.Sprintf("%.1f", cost.transactions), millis(cost.server), perSecond(cost.rate)))
		}
	}
	b.table("Each operation, with more replicas", rows...)
	return nil
}

// costsWith measures operations on a new database with a number of replicas.
func (b *bench) costsWith(ctx context.Context, count int) ([]operationCost, error) {
	s, err := newSite()
	if err != nil {
		return nil, err
	}
	defer s.close()
	first, _, err := b.startWithWorkers(ctx, s)
	if err != nil {
		return nil, err
	}
	all := []*gateway{first}
	for len(all) < count {
		next, err := b.startReplica(ctx, s, first.db, "--sync-interval=0")
		if err != nil {
			return nil, err
		}
		all = append(all, next)
	}
	costs, err := measureOperations(ctx, b.size(fleetSize), all...)
	if err != nil {
		return nil, err
	}
	return costs, first.checkNoneFailed(ctx)
}
