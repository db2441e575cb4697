//go:build linux

package main

import (
	"context"
	"fmt"
	"time"
)

const starts = 5

// startUp times each command from its launch until /readyz answers.
func startUp(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	g, err := b.startGateway(ctx, s, nowhere)
	if err != nil {
		return err
	}
	serve := func() (*process, error) {
		replica, err := b.startReplica(ctx, s, g.db)
		if err != nil {
			return nil, err
		}
		return replica.process, nil
	}
	dev := func() (*process, error) {
		addresses, err := freeAddresses(ctx, 3)
		if err != nil {
			return nil, err
		}
		p, err := s.start(ctx, b.program, "dev", "--data-dir", s.path("dev"),
			"--http-listen", addresses[0], "--grpc-listen", addresses[1], "--sim-listen", addresses[2])
		if err != nil {
			return nil, err
		}
		return p, p.await(ctx, b.newClient("http://"+addresses[0], ""), "/readyz")
	}

	var rows [][]string
	for _, command := range []struct {
		name   string
		start  func() (*process, error)
		target time.Duration
	}{{"serve", serve, time.Second}, {"dev, after its first start", dev, 3 * time.Second}} {
		var took latencies
		for range 1 + starts {
			began := time.Now()
			p, err := command.start()
			if err != nil {
				return err
			}
			took = append(took, time.Since(began))
			p.stop()
		}
		slowest := took[1:].percentile(100)
		rows = append(rows, row(command.name, millis(slowest), b.verdict(command.target.String(), slowest < command.target)))
	}
	b.table(fmt.Sprintf("Ready: the slowest of %d starts", starts), rows...)
	return nil
}
