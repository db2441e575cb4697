//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// writeGap gives about ten events a second, out of step with any round interval.
	writeGap = 97 * time.Millisecond
	// countLag is how long Postgres may take to count the transactions that opened the watches.
	countLag = 11 * time.Second
)

// watchers measures the delivery of events, and what it costs the database.
func watchers(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	g, err := b.startGateway(ctx, s, nowhere, "--workers=0")
	if err != nil {
		return err
	}
	var (
		loads []float64
		rows  = [][]string{row("Watchers", "p99 of delivery", "", "Database transactions", "")}
	)
	for _, count := range []int{1, b.size(1000)} {
		delays, load, err := g.watch(ctx, count, b.size(200), b.span(countLag))
		if err != nil {
			return err
		}
		p99 := delays.percentile(99)
		loads = append(loads, load)
		rows = append(rows, row(strconv.Itoa(count), millis(p99), b.verdict("250 ms", p99 < 250*time.Millisecond), perSecond(load)))
	}
	rows[2] = append(rows[2], b.verdict("within a tenth of one watcher's", loads[1] < 1.1*loads[0]))
	b.table("Watchers", rows...)
	return nil
}

// watch creates clusters while count watchers look on. It returns the time from
// before each create was sent to each delivery, and the database's transactions a second.
func (g *gateway) watch(ctx context.Context, count, events int, settle time.Duration) (delays latencies, load float64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var readers errgroup.Group
	arrivals := make([][]time.Time, count)
	for i := range count {
		response, err := g.user.stream(ctx, "/v1/"+project+"/events:watch")
		if err != nil {
			return nil, 0, err
		}
		readers.Go(func() (err error) {
			arrivals[i], err = readEvents(response.Body, events)
			return err
		})
	}

	if err := pause(ctx, settle); err != nil {
		return nil, 0, err
	}
	before, err := g.db.transactions(ctx)
	if err != nil {
		return nil, 0, err
	}
	began, sent := time.Now(), make([]time.Time, events)
	for i := range events {
		sent[i] = time.Now()
		if err := cmp.Or(restAPI(g.user).create(ctx, fmt.Sprintf("w%d-%d", count, i)), pause(ctx, time.Until(sent[i].Add(writeGap)))); err != nil {
			return nil, 0, err
		}
	}
	after, err := g.db.transactions(ctx)
	load = (after - before) / time.Since(began).Seconds()
	if err := cmp.Or(err, readers.Wait()); err != nil {
		return nil, 0, err
	}
	for i, arrival := range slices.Concat(arrivals...) {
		delays = append(delays, arrival.Sub(sent[i%events]))
	}
	return delays, load, nil
}

// readEvents returns when each of the next n events arrived.
func readEvents(watch io.Reader, n int) (arrivals []time.Time, err error) {
	lines := bufio.NewScanner(watch)
	for len(arrivals) < n {
		if !lines.Scan() {
			return nil, fmt.Errorf("a watch ended after %d of %d events: %w", len(arrivals), n, cmp.Or(lines.Err(), io.EOF))
		}
		if member(lines.Bytes(), "type") == "CREATED" {
			arrivals = append(arrivals, time.Now())
		}
	}
	return arrivals, nil
}

// transactions counts those so far.
func (d database) transactions(ctx context.Context) (float64, error) {
	count, err := d.sql(ctx, "SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(count, 64)
}
