package gatewaytest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// Delivery is one request that a Receiver got.
type Delivery struct {
	// Object is the body.
	simkit.Object
	Body    []byte
	Request *http.Request
}

// ID returns the delivery's webhook-id.
func (d Delivery) ID() string { return d.Request.Header.Get("webhook-id") }

// Receiver is the other end of a webhook, on loopback.
type Receiver struct {
	URL string

	tb       testing.TB
	mu       sync.Mutex
	answer   func(Delivery) int
	attempts []Delivery
	accepted []Delivery
}

// NewReceiver starts a receiver that accepts everything.
func NewReceiver(tb testing.TB) *Receiver {
	r := &Receiver{tb: tb, answer: func(Delivery) int { return http.StatusNoContent }}
	server := httptest.NewServer(r)
	tb.Cleanup(server.Close)
	tb.Cleanup(server.CloseClientConnections)
	r.URL = server.URL
	return r
}

// Answer sets the function that gives the HTTP status of each later delivery. It may block.
func (r *Receiver) Answer(answer func(Delivery) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// AnswerAll sets the HTTP status of all later deliveries.
func (r *Receiver) AnswerAll(status int) { r.Answer(func(Delivery) int { return status }) }

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	d := Delivery{Body: body, Request: request}
	assert.NoError(r.tb, json.Unmarshal(body, &d.Object))
	r.mu.Lock()
	answer := r.answer
	r.attempts = append(r.attempts, d)
	r.mu.Unlock()

	status := answer(d)
	if status/100 == 2 {
		r.mu.Lock()
		r.accepted = append(r.accepted, d)
		r.mu.Unlock()
	}
	w.WriteHeader(status)
}

// Attempts returns all deliveries so far, once there are at least n.
func (r *Receiver) Attempts(n int) []Delivery { return r.await(&r.attempts, n) }

// Accepted is Attempts for those that the receiver accepted.
func (r *Receiver) Accepted(n int) []Delivery { return r.await(&r.accepted, n) }

func (r *Receiver) await(list *[]Delivery, n int) (got []Delivery) {
	r.tb.Helper()
	require.Eventually(r.tb, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		got = slices.Clone(*list)
		return len(got) >= n
	}, time.Minute, 5*time.Millisecond, "waiting for %d deliveries", n)
	return got
}
