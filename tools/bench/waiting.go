//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// providerRate leaves 10,000 operations a poll every 25 seconds.
const providerRate = 400

// waiting measures operations whose platform takes an hour.
func waiting(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	crowded, err := s.startUpstream(ctx, time.Hour)
	if err != nil {
		return err
	}
	// One operation has a platform to itself, so that only its own backoff spaces its polls.
	quiet, err := s.startUpstream(ctx, time.Hour)
	if err != nil {
		return err
	}
	g, err := b.startGateway(ctx, s, crowded.url, "--sync-interval=0")
	if err != nil {
		return err
	}
	if err := g.addProvider(ctx, "quiet", quiet.url); err != nil {
		return err
	}
	if err := g.admin.call(ctx, "PATCH", "/v1/providers/sim-gcp", fmt.Sprintf(`{"requestsPerSecond": %d}`, providerRate), nil); err != nil {
		return err
	}
	if err := g.admin.call(ctx, "POST", "/v1/projects?projectId=quiet", "{}", nil); err != nil {
		return err
	}
	began := time.Now()
	if err := g.admin.call(ctx, "POST", "/v1/projects/quiet/clusters", strings.Replace(cluster, "sim-gcp", "quiet", 1), nil); err != nil {
		return err
	}
	a, n := restAPI(g.user), b.size(10_000)
	if _, err := drive(ctx, n, func(ctx context.Context, i int) error { return a.create(ctx, clusterID(i)) }); err != nil {
		return err
	}
	if err := until(ctx, time.Second, func() (bool, error) {
		queued, err := g.db.sql(ctx, `SELECT count(*) FROM operations WHERE phase NOT IN ('RUNNING', 'DONE')`)
		return queued == "0", err
	}); err != nil {
		return err
	}
	if err := g.checkNoneFailed(ctx); err != nil {
		return err
	}

	var server, both float64
	from, window := time.Now(), b.span(time.Minute)
	if err := until(ctx, time.Second, func() (bool, error) {
		now := g.pid.memory()
		server, both = max(server, now), max(both, now+g.db.pid.memory())
		return time.Since(from) > window && len(quiet.since(began)) > 4, nil
	}); err != nil {
		return err
	}

	// Calls that were booked apart may arrive together, so single seconds say little.
	const span = 5 * time.Second
	busiest := float64(mostWithin(crowded.since(began), span)) / span.Seconds()
	// The first two calls are the read and the create.
	polls := quiet.since(began)[2:]
	first, last := polls[1].Sub(polls[0]), polls[len(polls)-1].Sub(polls[len(polls)-2])
	b.table(fmt.Sprintf("%d operations waiting on a slow platform", n),
		row("Server's memory", mebibytes(server), b.verdict("256 MiB", server < 256)),
		row("With the database", mebibytes(both)),
		row("Polls", perSecond(float64(len(crowded.since(from)))/time.Since(from).Seconds())),
		row("Calls in the busiest 5 seconds", perSecond(busiest), b.verdict(fmt.Sprintf("%d/s, within 1%%", providerRate), busiest <= providerRate*1.01)),
		row("One operation's polls", fmt.Sprintf("%.1f s apart, then %.1f s", first.Seconds(), last.Seconds()), b.verdict("back off", last > 10*first)))
	return g.checkNoneFailed(ctx)
}

// mostWithin returns the largest number of moments, which are in order, that one span holds.
func mostWithin(moments []time.Time, span time.Duration) (most int) {
	first := 0
	for i, moment := range moments {
		for moment.Sub(moments[first]) >= span {
			first++
		}
		most = max(most, i-first+1)
	}
	return most
}
