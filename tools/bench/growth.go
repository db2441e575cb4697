//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// teams each have every hundredth cluster, and a binding.
const teams = 100

// copyClusters multiplies the first %[1]d clusters, with their operations and events, until there are %[2]d.
// Ids and labels have a fixed width, so they can be replaced inside the encoded messages.
const copyClusters = `
	CREATE FUNCTION pg_temp.swap(message bytea, old text, new text) RETURNS bytea
		RETURN overlay(message PLACING new::bytea FROM position(old::bytea IN message));
	CREATE TEMPORARY TABLE copies AS SELECT gen_random_uuid() AS copy_uid, gen_random_uuid() AS operation_uid,
		'c-' || to_char(i %% %[1]d, 'FM000000') AS old_id, 'c-' || to_char(i, 'FM000000') AS id, 'tenant-' || to_char(i / 3, 'FM000000') AS tenant
	FROM generate_series(%[1]d, %[2]d - 1) i;

	INSERT INTO resources (type, project, provider, location, kind, standing, deleting, reconciling, drifted, etag, generation,
		create_time, update_time, status, mode, version, max_nodes, name, uid, upstream_key, labels, fields)
	SELECT type, project, provider, location, kind, standing, deleting, reconciling, drifted, etag, generation,
		create_time, update_time, status, mode, version, max_nodes, replace(name, old_id, id), copy_uid, replace(upstream_key, old_id, id),
		labels || jsonb_build_object('tenant', tenant), pg_temp.swap(pg_temp.swap(fields, old_id, id), labels->>'tenant', tenant)
	FROM copies JOIN resources ON type = 'clusters' AND name = '` + project + `/clusters/' || old_id ORDER BY id;

	INSERT INTO operations (project, provider, verb, labels, phase, create_time, due_time, epoch, lease_time, work, requester,
		uid, target, target_uid, root_uid, metadata)
	SELECT project, provider, verb, labels, phase, create_time, due_time, epoch, lease_time, work, requester,
		operation_uid, replace(target, old_id, id), copy_uid, copy_uid, pg_temp.swap(metadata, old_id, id)
	FROM copies JOIN operations ON target = '` + project + `/clusters/' || old_id ORDER BY id;

	INSERT INTO new_events (time, project, type, actor, labels, body, target, operation)
	SELECT time, project, type, actor, labels, body, replace(target, old_id, id), project || '/operations/' || operation_uid
	FROM copies JOIN events ON target = '` + project + `/clusters/' || old_id ORDER BY id`

// fleet is a gateway with one large project.
type fleet struct {
	*gateway
	size int
	// lastPage is the token of the list's last page.
	lastPage string
}

// caller is somebody's view of a fleet.
type caller struct {
	fleet *fleet
	jsonAPI
}

// growth measures the same calls on a fleet, and on another a hundred times its size.
func growth(ctx context.Context, b *bench) error {
	var fleets []*fleet
	originals := max(teams, b.size(10_000)/teams*teams)
	for _, size := range []int{originals, 100 * originals} {
		s, err := newSite()
		if err != nil {
			return err
		}
		defer s.close()
		f, err := b.startFleet(ctx, s, originals, size)
		if err != nil {
			return err
		}
		fleets = append(fleets, f)
	}
	small, large := fleets[0], fleets[1]

	rows, err := b.compareCallers(ctx, small.as(small.user), large.as(large.user), 1.5)
	if err != nil {
		return err
	}
	before, after := small.pid.memory(), large.pid.memory()
	b.table("Growth, with an operation and an event for each cluster", slices.Concat(
		[][]string{row("", strconv.Itoa(small.size), strconv.Itoa(large.size), "Slower by", "")}, rows,
		[][]string{row("Server's memory", mebibytes(before), mebibytes(after), "", b.verdict("within a tenth", after < 1.1*before))})...)
	stored, err := large.db.sql(ctx, `SELECT string_agg(name || ' ' || pg_size_pretty(pg_total_relation_size(name)), ', ')
		FROM unnest(ARRAY['resources', 'resource_labels', 'operations', 'events']) name`)
	if err != nil {
		return err
	}
	b.line("On disk: %s", stored)

	if rows, err = b.compareCallers(ctx, large.as(large.admin), large.as(large.admin.as(b.secrets.conditional)), 1.25); err != nil {
		return err
	}
	b.table("Access through conditional bindings", slices.Insert(rows, 0, row("", "Administrator", "100 conditions", "Slower by", ""))...)
	return nil
}

// startFleet adds the originals through the API, and copies them until there are size clusters.
func (b *bench) startFleet(ctx context.Context, s *site, originals, size int) (*fleet, error) {
	g, err := b.startGateway(ctx, s, nowhere, "--workers=0", "--project-queue-limit=10000000")
	if err != nil {
		return nil, err
	}
	var conditions []string
	for team := range teams {
		conditions = append(conditions, fmt.Sprintf(`resource.labels.team == "team-%d"`, team))
	}
	if err := g.bind(ctx, conditions...); err != nil {
		return nil, err
	}
	a := restAPI(g.user)
	if _, err := drive(ctx, originals, func(ctx context.Context, i int) error {
		labels := fmt.Sprintf(`"team":"team-%d","tenant":"tenant-%06d"`, i%teams, i/3)
		return a.call(ctx, "POST", collection+"?clusterId="+clusterID(i), strings.Replace(cluster, `"team":"payments"`, labels, 1), nil)
	}); err != nil {
		return nil, err
	}
	if _, err := pageTokens(ctx, a, originals); err != nil { // A list also publishes the events.
		return nil, err
	}
	if _, err := g.db.sql(ctx, fmt.Sprintf(copyClusters, originals, size)); err != nil {
		return nil, err
	}
	tokens, err := pageTokens(ctx, a, size)
	if err != nil {
		return nil, err
	}
	return &fleet{g, size, tokens[len(tokens)-1]}, g.db.settle(ctx)
}

func (f *fleet) as(c *client) caller { return caller{f, restAPI(c)} }

// scattered has a prime stride, and so visits every cluster, far from the one before.
func (f *fleet) scattered(i int) int { return i * 7919 % f.size }

// probes are the kinds of call that are compared.
var probes = []struct {
	name  string
	calls int
	call  func(ctx context.Context, c caller, i int) error
}{
	{"Get", 8000, func(ctx context.Context, c caller, i int) error {
		_, err := c.get(ctx, clusterID(c.fleet.scattered(i)))
		return err
	}},
	{"Get, then update", 1000, func(ctx context.Context, c caller, i int) error {
		return getAndUpdate(ctx, c, clusterID(c.fleet.scattered(i)))
	}},
	{"A page of a label that 1% have", 600, func(ctx context.Context, c caller, i int) error {
		team := i % teams
		return c.page(ctx, fmt.Sprint("labels.team=team-", team), "", min(pageSize, (c.fleet.size-team+teams-1)/teams))
	}},
	{"A page of a label that 3 have", 2000, func(ctx context.Context, c caller, i int) error {
		tenant := c.fleet.scattered(i) / 3
		return c.page(ctx, fmt.Sprintf("labels.tenant=tenant-%06d", tenant), "", min(3, c.fleet.size-3*tenant))
	}},
	{"The last page", 600, func(ctx context.Context, c caller, _ int) error {
		return c.page(ctx, "", c.fleet.lastPage, (c.fleet.size-1)%pageSize+1)
	}},
}

// page reads a page, and checks its length.
func (c caller) page(ctx context.Context, filter, token string, want int) error {
	c.listQuery = "filter=" + filter + "&" + c.listQuery
	items, _, err := c.list(ctx, token)
	if err == nil && items != want {
		err = fmt.Errorf("a page of %q has %d clusters, and should have %d", filter, items, want)
	}
	return err
}

// compareCallers returns a row for each probe, with how much slower it is for the second caller.
// They take turns, so that a slow minute costs both alike.
func (b *bench) compareCallers(ctx context.Context, first, second caller, limit float64) (rows [][]string, err error) {
	median := func(rates []float64) float64 { return slices.Sorted(slices.Values(rates))[len(rates)/2] }
	for _, p := range probes {
		var rates [2][]float64
		for turn := range 2 * b.rounds {
			c, n := []caller{first, second}[turn%2], b.size(p.calls)
			l, err := drive(ctx, n, func(ctx context.Context, i int) error { return p.call(ctx, c, turn*n+i) })
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.name, err)
			}
			rates[turn%2] = append(rates[turn%2], l.rate())
		}
		fast, slow := median(rates[0]), median(rates[1])
		rows = append(rows, row(p.name, perSecond(fast), perSecond(slow), times(fast/slow), b.verdict(fmt.Sprintf("%g×", limit), fast/slow < limit)))
	}
	return rows, nil
}
