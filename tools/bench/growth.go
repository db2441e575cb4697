//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// teams each have every hundredth cluster, and a binding.
	teams = 100

	eventsPerCluster = 10
	// copyEvents fills the log up with copies of its own events, through the outbox that all events pass.
	copyEvents = `
		INSERT INTO new_events (time, project, target, type, actor, operation, labels, body)
		SELECT time, project, target, type, actor, operation, labels, body FROM events, generate_series(1, %[2]d)
		LIMIT greatest(0, %[1]d - (SELECT count(*) FROM events))`
)

// probe is one kind of call on a fleet, by a caller.
type probe struct {
	name  string
	calls int
	call  func(ctx context.Context, a jsonAPI, i int) error
}

// fleet is a project that grows.
type fleet struct {
	*gateway
	size int
	// lastPage is the token of the list's last page.
	lastPage string
}

// growth measures the same calls on a fleet, and on one ten times its size.
func growth(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	g, err := b.startGateway(ctx, s, nowhere, "--workers=0", "--project-queue-limit=1000000")
	if err != nil {
		return err
	}
	var conditions []string
	for team := range teams {
		conditions = append(conditions, fmt.Sprintf(`resource.labels.team == "team-%d"`, team))
	}
	if err := g.bind(ctx, conditions...); err != nil {
		return err
	}

	f, small := &fleet{gateway: g}, b.size(10_000)
	if err := f.grow(ctx, small); err != nil {
		return err
	}
	before, err := f.measure(ctx, b, g.user)
	if err != nil {
		return err
	}
	memoryBefore := g.pid.memory()
	if err := f.grow(ctx, 10*small); err != nil {
		return err
	}
	after, err := f.measure(ctx, b, g.user)
	if err != nil {
		return err
	}
	memoryAfter := g.pid.memory()

	rows := [][]string{row("", strconv.Itoa(small), strconv.Itoa(f.size), "Slower by", "")}
	for i, p := range f.probes() {
		slower := before[i][0] / after[i][0]
		rows = append(rows, row(p.name, perSecond(before[i][0]), perSecond(after[i][0]), times(slower), b.verdict("1.5×", slower < 1.5)))
	}
	b.table(fmt.Sprintf("Growth, with %d events a cluster", eventsPerCluster), append(rows, row("Server's memory",
		mebibytes(memoryBefore), mebibytes(memoryAfter), "", b.verdict("within a tenth", memoryAfter < 1.1*memoryBefore)))...)
	stored, err := g.db.sql(ctx, `SELECT string_agg(name || ' ' || pg_size_pretty(pg_total_relation_size(name)), ', ')
		FROM unnest(ARRAY['resources', 'operations', 'events']) name`)
	if err != nil {
		return err
	}
	b.line("On disk: %s", stored)

	rates, err := f.measure(ctx, b, g.admin, g.admin.as(b.secrets.conditional))
	if err != nil {
		return err
	}
	rows = [][]string{row("", "Administrator", "100 conditions", "Slower by", "")}
	for i, p := range f.probes() {
		slower := rates[i][0] / rates[i][1]
		rows = append(rows, row(p.name, perSecond(rates[i][0]), perSecond(rates[i][1]), times(slower), b.verdict("1.25×", slower <= 1.25)))
	}
	b.table("Access through conditional bindings", rows...)
	return nil
}

// grow adds clusters through the API, and events.
func (f *fleet) grow(ctx context.Context, size int) error {
	a := restAPI(f.user)
	if _, err := drive(ctx, size-f.size, func(ctx context.Context, i int) error {
		i += f.size
		labels := fmt.Sprintf(`"team":"team-%d","tenant":"tenant-%d"`, i%teams, i/3)
		return a.call(ctx, "POST", collection+"?clusterId="+clusterID(i), strings.Replace(cluster, `"team":"payments"`, labels, 1), nil)
	}); err != nil {
		return err
	}
	f.size = size
	if _, err := f.db.sql(ctx, fmt.Sprintf(copyEvents, size*eventsPerCluster, eventsPerCluster)); err != nil {
		return err
	}
	tokens, err := pageTokens(ctx, a, size) // A list also publishes the events.
	if err != nil {
		return err
	}
	f.lastPage = tokens[len(tokens)-1]
	return f.db.settle(ctx)
}

func (f *fleet) probes() []probe {
	// A prime stride visits every cluster, far from the one before.
	scattered := func(i int) int { return i * 7919 % f.size }
	page := func(ctx context.Context, a jsonAPI, filter, token string, want int) error {
		a.listQuery = "filter=" + filter + "&" + a.listQuery
		items, _, err := a.list(ctx, token)
		if err == nil && items != want {
			err = fmt.Errorf("a page of %q has %d clusters, and should have %d", filter, items, want)
		}
		return err
	}
	return []probe{
		{"Get", 8000, func(ctx context.Context, a jsonAPI, i int) error {
			_, err := a.get(ctx, clusterID(scattered(i)))
			return err
		}},
		{"Get, then update", 1000, func(ctx context.Context, a jsonAPI, i int) error {
			return getAndUpdate(ctx, a, clusterID(scattered(i)))
		}},
		{"A page of a label that 1% have", 200, func(ctx context.Context, a jsonAPI, i int) error {
			team := i % teams
			return page(ctx, a, fmt.Sprint("labels.team=team-", team), "", min(pageSize, (f.size-team+teams-1)/teams))
		}},
		{"A page of a label that 3 have", 2000, func(ctx context.Context, a jsonAPI, i int) error {
			tenant := scattered(i) / 3
			return page(ctx, a, fmt.Sprint("labels.tenant=tenant-", tenant), "", min(3, f.size-3*tenant))
		}},
		{"The last page", 200, func(ctx context.Context, a jsonAPI, _ int) error {
			return page(ctx, a, "", f.lastPage, (f.size-1)%pageSize+1)
		}},
	}
}

// measure returns the rate of each probe for each caller. Callers take turns, so that a slow moment costs all alike.
func (f *fleet) measure(ctx context.Context, b *bench, callers ...*client) (medians [][]float64, err error) {
	for _, p := range f.probes() {
		rates := make([][]float64, len(callers))
		for turn := range b.rounds * len(callers) {
			who, n := turn%len(callers), b.size(p.calls)
			l, err := drive(ctx, n, func(ctx context.Context, i int) error { return p.call(ctx, restAPI(callers[who]), turn*n+i) })
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.name, err)
			}
			rates[who] = append(rates[who], l.rate())
		}
		var median []float64
		for _, each := range rates {
			median = append(median, slices.Sorted(slices.Values(each))[b.rounds/2])
		}
		medians = append(medians, median)
	}
	return medians, nil
}
