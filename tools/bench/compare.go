//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

// phases are the workload, in order. target is the ratio to the peer's rate that each should reach.
var phases = []struct {
	name   string
	target float64
	calls  int
}{
	{"Create", 5, fleetSize},
	{"Get", 7, 10 * fleetSize},
	{"Get, then update", 5, fleetSize},
	{"List a page of 100", 10, 600},
}

const (
	fleetSize    = 3000
	warmUp       = 1000
	memoryTarget = 5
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

// contender is one way to run the workload.
type contender struct {
	name  string
	start func(context.Context, *site) (subject, error)
}

func (b *bench) ours() []contender {
	serve := func(connect func(*site, *gateway) (api, error), flags ...string) func(context.Context, *site) (subject, error) {
		return func(ctx context.Context, s *site) (subject, error) {
			g, err := b.startGateway(ctx, s, nowhere, append(flags, "--workers=0")...)
			if err != nil {
				return subject{}, err
			}
			a, err := connect(s, g)
			return subject{a, g.pid, g.db.pid}, err
		}
	}
	secure := []string{"--tls-cert", b.secrets.certFile, "--tls-key", b.secrets.keyFile}
	overREST := func(_ *site, g *gateway) (api, error) { return restAPI(g.user), nil }
	overGRPC := func(s *site, g *gateway) (api, error) { return b.newGRPCAPI(s, g.grpcAddress) }
	return []contender{{"REST", serve(overREST)}, {"REST with TLS", serve(overREST, secure...)}, {"gRPC with TLS", serve(overGRPC, secure...)}}
}

// compare runs the workload on each contender in turn, for some rounds, so that a slow minute decides nothing.
func compare(ctx context.Context, b *bench) error {
	contenders := b.ours()
	if b.peerDir != "" {
		versions, err := b.peerVersions(ctx)
		if err != nil {
			return err
		}
		contenders = append(contenders, contender{versions, b.startPeer})
	}
	runs := make([][]outcome, len(contenders))
	for range b.rounds {
		for i, c := range contenders {
			o, err := b.measure(ctx, c)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			runs[i] = append(runs[i], o)
		}
	}
	var outcomes []outcome
	for _, each := range runs {
		outcomes = append(outcomes, b.printMedians(each))
	}
	if b.peerDir == "" {
		return nil
	}
	ours, peer := outcomes[:len(outcomes)-1], outcomes[len(outcomes)-1]
	b.printRatios(peer, ours)
	if b.chart == "" {
		return nil
	}
	return os.WriteFile(b.chart, chart(ours[0], ours[1], peer), 0o644)
}

// measure starts a contender afresh, and runs the workload on it.
func (b *bench) measure(ctx context.Context, c contender) (outcome, error) {
	o := outcome{name: c.name}
	s, err := newSite()
	if err != nil {
		return o, err
	}
	defer s.close()
	on, err := c.start(ctx, s)
	if err != nil {
		return o, err
	}

	// Connections are opened and caches filled before the clock starts.
	if _, err := drive(ctx, b.size(warmUp), func(ctx context.Context, i int) error { return on.dryRunCreate(ctx, clusterID(i)) }); err != nil {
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
	for i, phase := range phases {
		count, server, database := b.size(phase.calls), on.server.cpu(), on.database.cpu()
		l, err := drive(ctx, count, calls[i])
		p := phaseOutcome{l, (on.server.cpu() - server) / time.Duration(count), (on.database.cpu() - database) / time.Duration(count)}
		// Anew each time, since a token of the peer's would go on showing the past.
		if err == nil {
			tokens, err = pageTokens(ctx, on, n)
		}
		if err != nil {
			return o, fmt.Errorf("%s: %w", phase.name, err)
		}
		o.phases = append(o.phases, p)
		if server, database := on.server.memory(), on.database.memory(); server+database > o.memory {
			o.memory, o.serverMemory = server+database, server
		}
	}
	return o, nil
}

// printMedians prints and returns the median round of each phase, and of memory.
func (b *bench) printMedians(rounds []outcome) outcome {
	slices.SortFunc(rounds, func(a, b outcome) int { return cmp.Compare(a.memory, b.memory) })
	median := rounds[len(rounds)/2]
	median.phases = nil
	rows := [][]string{row("", "Rate", "Range", "p50", "p99", "Server CPU", "Database CPU")}
	for i, phase := range phases {
		slices.SortFunc(rounds, func(a, b outcome) int { return cmp.Compare(a.phases[i].rate(), b.phases[i].rate()) })
		p := rounds[len(rounds)/2].phases[i]
		median.phases = append(median.phases, p)
		rows = append(rows, row(phase.name, perSecond(p.rate()), fmt.Sprintf("%.0f–%.0f", rounds[0].phases[i].rate(), rounds[len(rounds)-1].phases[i].rate()),
			millis(p.percentile(50)), millis(p.percentile(99)), millis(p.serverCPU), millis(p.databaseCPU)))
	}
	b.table(median.name, rows...)
	b.line("Memory: %s, of which the server has %s", mebibytes(median.memory), mebibytes(median.serverMemory))
	return median
}

// printRatios judges the first of ours.
func (b *bench) printRatios(peer outcome, ours []outcome) {
	header, memory := row(""), row("Less memory")
	for _, o := range ours {
		header, memory = append(header, o.name), append(memory, times(peer.memory/o.memory))
	}
	rows := [][]string{append(header, "Target for "+ours[0].name, "")}
	for i, phase := range phases {
		theirs, first, cells := peer.phases[i], ours[0].phases[i], row(phase.name)
		for _, o := range ours {
			cells = append(cells, times(o.phases[i].rate()/theirs.rate()))
		}
		rows = append(rows, append(cells,
			b.verdict(fmt.Sprintf("%.0f×", phase.target), first.rate() >= phase.target*theirs.rate()),
			b.verdict("a lower p99", first.percentile(99) < theirs.percentile(99))))
	}
	whole := ours[0].memory > ours[0].serverMemory
	memory = append(memory, b.verdict(fmt.Sprintf("%d×", memoryTarget), whole && peer.memory >= memoryTarget*ours[0].memory))
	b.table("Ratios to the peer", append(rows, memory)...)
	if !whole {
		b.line("Postgres's memory could not be read, and is left out. Under root, that takes CAP_SYS_PTRACE.")
	}
}
