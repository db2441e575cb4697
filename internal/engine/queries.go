package engine

import (
	"context"
	"errors"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Versions asks a provider's platform which releases it offers for a kind.
func (e *Engine) Versions(ctx context.Context, provider resource.Name, kind v1.Kind, location string) (*v1.QueryVersionsResponse, error) {
	row, err := e.rowAt(ctx, provider, kind, location)
	if err != nil {
		return nil, err
	}
	return ask(ctx, e, provider, row, "list versions", func(ctx context.Context, c platform.Versioner) (*v1.QueryVersionsResponse, error) {
		return c.Versions(ctx, kind, location)
	})
}

// rowAt checks the kind and location fields of a request to a provider, and returns the row of its clusters.
func (e *Engine) rowAt(ctx context.Context, name resource.Name, kind v1.Kind, location string) (platform.Served, error) {
	provider, err := store.Providers.Get(ctx, e.store, name)
	if err != nil {
		return platform.Served{}, err
	}
	var v problem.Violations
	row, ok := e.drivers.Find(resource.Cluster, kind)
	if !ok || row.Cloud != cloudOf(provider) {
		v.Add("kind", "must be one that %s offers: %s", name, e.drivers.KindsOn(cloudOf(provider)))
	} else {
		row.Locations.Check(&v, "location", location)
	}
	return row, v.Err()
}

// ask puts a question to a platform while the caller waits. C is the optional interface that answers it.
func ask[C, A any](ctx context.Context, e *Engine, provider resource.Name, row platform.Served, what string, question func(context.Context, C) (A, error)) (answer A, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.timing.Lease)
	defer cancel()
	c, err := e.accounts.connect(ctx, provider, row.Driver)
	if err == nil {
		able, ok := c.Client.(C)
		if !ok {
			return answer, problem.New(problem.NotSupported, "the kind %s cannot %s", row.Kind, what)
		}
		answer, err = question(ctx, able)
		err = c.result(ctx, err)
	}
	upstream, ok := errors.AsType[*platform.Error](err)
	switch {
	case !ok:
		return answer, err
	case upstream.Class == platform.Refused || upstream.Class == platform.NotFound:
		return answer, refusal(upstream)
	}
	unavailable := problem.New(problem.UpstreamUnavailable, "%s could not %s: %s", provider, what, upstream.Message)
	unavailable.RetryAfter = upstream.RetryAfter
	return answer, unavailable
}
