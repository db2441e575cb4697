// Package webhook posts the event log to users' addresses, in order and at least once.
//
// Each webhook has a cursor in the log. While events lie beyond it the webhook has a task,
// which sends them one at a time and stores the cursor under its lease. Writers of events do nothing for webhooks.
package webhook

import (
	"cmp"
	"net"
	"net/http"
	"time"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
)

// Config configures a Manager.
type Config struct {
	// Key signs deliveries. Without one, a replica creates no webhook and delivers nothing.
	Key Key
	// Addresses says where deliveries may go.
	Addresses AddressRule
	// Interval is the time between two looks for new events, and the pause after a first failure. It defaults to a second.
	Interval time.Duration
}

// Manager serves webhooks, and delivers their events.
type Manager struct {
	store     *store.Store
	key       Key
	interval  time.Duration
	transport *http.Transport
	waker     task.Waker
	// readers has an entry for each run that is reading.
	readers chan struct{}
}

// NewManager returns a manager that has no key yet. Events are delivered while its Task is served on any replica.
func NewManager(s *store.Store) *Manager {
	return &Manager{store: s, waker: task.NewWaker(), readers: make(chan struct{}, maxReaders)}
}

// Configure must be called before the manager serves a request or a task.
func (m *Manager) Configure(config Config) {
	m.key, m.interval = config.Key, cmp.Or(config.Interval, time.Second)
	m.transport = newTransport(dialer{config.Addresses, net.DefaultResolver.LookupNetIP, new(net.Dialer).DialContext})
}

// HasKey reports whether this replica can sign deliveries.
func (m *Manager) HasKey() bool { return m.key != nil }

// signsFor reports whether this replica's key gives the secret that the webhook's receiver holds, if it holds one.
func (m *Manager) signsFor(w *store.Webhook) bool { return w.KeyID == "" || w.KeyID == m.key.id() }

func (m *Manager) requireKey() error {
	if !m.HasKey() {
		return problem.New(problem.NotSupported, "this server has no key to sign webhooks with; start it with --webhook-key-file")
	}
	return nil
}
