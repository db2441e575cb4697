//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

// phases are the workload, in order. target is the ratio to the peer's rate that each should reach.
var phases = []struct {
	name   string
	target float64
	calls  int
}{
	{"Create", 4, fleetSize},
	{"Get", 5, 10 * fleetSize},
	{"Get, then update", 4, fleetSize},
	{"List a page of 100", 8, 600},
}

const (
	fleetSize    = 3000
	memoryTarget = 4
)

// subject is a server and its database, ready for the workload.
type subject struct {
	api
	server, database pid
}

// outcome is how a subject did.
type outcome struct {
	name   string
	phases []phaseOutcome
	// memory is the most that the server and the database had together at the end of a phase.
	memory, serverMemory float64
}

type phaseOutcome struct {
	load
	// serverCPU and databaseCPU are per call.
	serverCPU, databaseCPU time.Duration
}

func compare(ctx context.Context, b *bench) error {
	secure := []string{"--workers=0", "--tls-cert", b.secrets.certFile, "--tls-key", b.secrets.keyFile}
	overREST := func(_ *site, g *gateway) (api, error) { return restAPI(g.user), nil }
	overGRPC := func(s *site, g *gateway) (api, error) { return b.newGRPCAPI(s, g.grpcAddress) }
	var ours []outcome
	for _, way := range []struct {
		name    string
		flags   []string
		connect func(*site, *gateway) (api, error)
	}{
		{"REST with TLS", secure, overREST},
		{"REST", []string{"--workers=0"}, overREST},
		{"gRPC with TLS", secure, overGRPC},
	} {
		o, err := b.measure(ctx, way.name, func(ctx context.Context, s *site) (subject, error) {
			g, err := b.startGateway(ctx, s, nowhere, way.flags...)
			if err != nil {
				return subject{}, err
			}
			a, err := way.connect(s, g)
			return subject{a, g.pid, g.db.pid}, err
		})
		if err != nil {
			return err
		}
		ours = append(ours, o)
	}
	if b.peerDir == "" {
		return nil
	}

	versions, err := b.peerVersions(ctx)
	if err != nil {
		return err
	}
	peer, err := b.measure(ctx, versions, b.startPeer)
	if err != nil {
		return err
	}
	b.printRatios(peer, ours)
	if b.chart == "" {
		return nil
	}
	return os.WriteFile(b.chart, chart(peer, ours[0]), 0o644)
}

// measure starts a subject, runs the workload on it, and prints how it did.
func (b *bench) measure(ctx context.Context, name string, start func(context.Context, *site) (subject, error)) (outcome, error) {
	o := outcome{name: name}
	s, err := newSite()
	if err != nil {
		return o, err
	}
	defer s.close()
	on, err := start(ctx, s)
	if err != nil {
		return o, err
	}

	var tokens []string
	n := b.size(fleetSize)
	calls := []func(context.Context, int) error{
		func(ctx context.Context, i int) error { return on.create(ctx, clusterID(i)) },
		func(ctx context.Context, i int) error { _, err := on.get(ctx, clusterID(i%n)); return err },
		func(ctx context.Context, i int) error { return getAndUpdate(ctx, on, clusterID(i)) },
		func(ctx context.Context, i int) error { _, _, err := on.list(ctx, tokens[i%len(tokens)]); return err },
	}
	rows := [][]string{row("", "Rate", "p50", "p99", "Server CPU", "Database CPU")}
	for i, phase := range phases {
		count, server, database := b.size(phase.calls), on.server.cpu(), on.database.cpu()
		l, err := drive(ctx, count, calls[i])
		p := phaseOutcome{l, (on.server.cpu() - server) / time.Duration(count), (on.database.cpu() - database) / time.Duration(count)}
		if err == nil && tokens == nil {
			tokens, err = pageTokens(ctx, on, n)
		}
		if err != nil {
			return o, fmt.Errorf("%s: %s: %w", name, phase.name, err)
		}
		o.phases = append(o.phases, p)
		if server, database := on.server.memory(), on.database.memory(); server+database > o.memory {
			o.memory, o.serverMemory = server+database, server
		}
		rows = append(rows, row(phase.name, perSecond(p.rate()), millis(p.percentile(50)), millis(p.percentile(99)), millis(p.serverCPU), millis(p.databaseCPU)))
	}
	b.table(name, rows...)
	b.line("Memory: %s, of which the server has %s", mebibytes(o.memory), mebibytes(o.serverMemory))
	return o, nil
}

// printRatios judges the first of ours, which is the one on the peer's terms.
func (b *bench) printRatios(peer outcome, ours []outcome) {
	header, memory := row(""), row("Less memory")
	for _, o := range ours {
		header, memory = append(header, o.name), append(memory, times(peer.memory/o.memory))
	}
	rows := [][]string{append(header, "Target of the first", "")}
	for i, phase := range phases {
		theirs, first, cells := peer.phases[i], ours[0].phases[i], row(phase.name)
		for _, o := range ours {
			cells = append(cells, times(o.phases[i].rate()/theirs.rate()))
		}
		rows = append(rows, append(cells,
			b.verdict(fmt.Sprintf("%.0f×", phase.target), first.rate() >= phase.target*theirs.rate()),
			b.verdict("a lower p99", first.percentile(99) < theirs.percentile(99))))
	}
	memory = append(memory, b.verdict(fmt.Sprintf("%d×", memoryTarget), peer.memory >= memoryTarget*ours[0].memory))
	b.table("Ratios to the peer", append(rows, memory)...)
}
