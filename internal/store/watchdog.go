package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/time/rate"
)

const (
	pingInterval = 500 * time.Millisecond
	// pingTimeout can be short, since a missed ping only leads to a new connection.
	pingTimeout = time.Second
)

// watchdog notices a database that has stopped answering, which TCP takes
// minutes to do. It then cuts the pool's connections and refuses new ones, so
// that every query fails at once, as it does when the database is stopped.
type watchdog struct {
	config *pgconn.Config
	logger *slog.Logger
	// conn is outside the pool, so that a busy pool is not taken for an outage.
	conn      *pgconn.PgConn
	heartbeat heartbeat

	// refusals limits how often a failing heartbeat is logged.
	refusals rate.Sometimes

	mu sync.Mutex
	// uptime ends when an outage begins, and is replaced when that is over.
	uptime    context.Context
	endUptime context.CancelCauseFunc
}

func newWatchdog(config *pgconn.Config, logger *slog.Logger) *watchdog {
	w := &watchdog{config: config, logger: logger, refusals: rate.Sometimes{Interval: time.Minute}}
	w.uptime, w.endUptime = context.WithCancelCause(context.Background())
	return w
}

// up returns a context that has ended if the database is down, and else ends when it goes down.
func (w *watchdog) up() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.uptime
}

func (w *watchdog) run(ctx context.Context) {
	for tick := time.Tick(pingInterval); ctx.Err() == nil; {
		if err := w.probe(ctx); ctx.Err() == nil {
			w.record(ctx, err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
	w.hangUp(ctx)
}

// probe fails only if a new connection does: one slow ping or lost session is no outage.
func (w *watchdog) probe(ctx context.Context) (err error) {
	if w.conn != nil {
		ping, cancel := context.WithTimeout(ctx, pingTimeout)
		defer cancel()
		err := w.heartbeat.beat(ping, w.conn)
		if err == nil {
			return nil
		}
		if _, refused := errors.AsType[*pgconn.PgError](err); refused {
			w.refusals.Do(func() { w.logger.WarnContext(ctx, "the heartbeat failed", "error", err) })
		}
		w.hangUp(ping)
	}
	w.conn, err = pgconn.ConnectConfig(ctx, w.config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == tooManyConnections {
		return nil
	}
	return err
}

func (w *watchdog) hangUp(ctx context.Context) {
	if w.conn != nil {
		_ = w.conn.Close(ctx) // The socket is closed either way.
		w.conn = nil
	}
}

func (w *watchdog) record(ctx context.Context, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch wasUp := w.uptime.Err() == nil; {
	case wasUp && err != nil:
		w.logger.ErrorContext(ctx, "the database is down", "error", err)
		// As text, so that the probe's time-out is not taken for a caller's.
		w.endUptime(fmt.Errorf("the database is down: %s", err.Error()))
	case !wasUp && err == nil:
		w.logger.InfoContext(ctx, "the database is back")
		w.uptime, w.endUptime = context.WithCancelCause(context.Background())
	}
}

// dial makes a connection that lasts until the next outage.
func (w *watchdog) dial(ctx context.Context, network, address string) (net.Conn, error) {
	up := w.up()
	if err := context.Cause(up); err != nil {
		return nil, err
	}
	conn, err := w.config.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, context.AfterFunc(up, func() { conn.Close() })}, nil
}

type watchedConn struct {
	net.Conn
	unwatch func() bool
}

func (c watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}
