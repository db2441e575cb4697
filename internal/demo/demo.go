// Package demo fills an empty development server with a made-up company's fleet. It uses only
// the public API and the simulated platforms' own. The fleet is in fleet/, as manifests.
package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetgate/fleetgate/api/client"
)

// pollInterval is the pause between two reads of something that has no operation to wait for.
const pollInterval = 200 * time.Millisecond

type demo struct {
	api    *client.Client
	simURL string
}

// Fill makes the fleet, and tells out what it is doing. The server must have dev's providers,
// accept Tokens, and take a caller without a token for an administrator.
func Fill(ctx context.Context, api *client.Client, simURL string, out io.Writer) error {
	d := &demo{api: api, simURL: simURL}
	for _, step := range []struct {
		doing string
		run   func(context.Context) error
	}{
		{"Creating teams, with their quotas, roles and blueprints", d.createTeams},
		{"Creating clusters on every platform", d.createClusters},
		{"Creating clusters behind fleetgate's back, for you to import", d.createUnmanaged},
		{"Adding guardrails", d.createGuardrails},
		{"Running rollouts, until one needs your approval", d.runRollouts},
		{"Causing drift and failures", d.causeTrouble},
	} {
		fmt.Fprintf(out, "%s...\n", step.doing)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("fill the demo: %w", err)
		}
	}
	return nil
}

// forEach calls f for all items at once, and stops at the first error.
func forEach[T any](ctx context.Context, items []T, f func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return f(ctx, item) })
	}
	return group.Wait()
}

// poll calls check until it reports that it is done, or fails.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
