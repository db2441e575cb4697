// Package simtest starts a simulator for a test.
package simtest

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// patience only bounds how long a broken test hangs.
const patience = time.Minute

// Sim is a running simulator with its controls.
type Sim struct {
	*sim.Simulator

	// URL is the endpoint, without a trailing slash.
	URL string
	// Stop ends the simulator before the test does.
	Stop func()
}

// Start runs a simulator on loopback until the test ends. It logs requests, and its operations
// are done at the next request unless they are held.
func Start(tb testing.TB) *Sim {
	tb.Helper()
	return StartWith(tb, sim.Options{LogRequests: true})
}

// StartWith is Start with other options.
func StartWith(tb testing.TB, opts sim.Options) *Sim {
	tb.Helper()
	simulator, err := sim.New(opts)
	require.NoError(tb, err)
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)

	// The test's context ends before its clean-ups, which may still need the simulator.
	ctx, cancel := context.WithCancel(context.WithoutCancel(tb.Context()))
	served := make(chan error, 1)
	go func() { served <- simulator.Serve(ctx, listener) }()
	stop := sync.OnceFunc(func() {
		cancel()
		simulator.Close()
		assert.NoError(tb, <-served)
	})
	tb.Cleanup(stop)
	return &Sim{Simulator: simulator, URL: "http://" + listener.Addr().String(), Stop: stop}
}

// Await returns the first matching request, and fails the test if none comes.
func (s *Sim) Await(tb testing.TB, match simkit.Match) simkit.Request {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	request, err := s.WaitFor(ctx, match)
	require.NoError(tb, err)
	return request
}

// Writes returns the requests that asked to change something.
func (s *Sim) Writes() []simkit.Request { return s.Requests(simkit.Writes) }
