package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// PostgreSQL's error codes.
const (
	readOnlyTransaction = "25006"
	tooManyConnections  = "53300"
	lockNotAvailable    = "55P03"
)

// ErrLocked is wrapped by the error of a transaction that gave up waiting for a row's lock.
var ErrLocked = errors.New("the row is locked")

// refusals maps the name of a constraint to the API error for violating it.
type refusals map[string]func() error

func (r refusals) explain(err error) error {
	if broken, ok := errors.AsType[*pgconn.PgError](err); ok && r[broken.ConstraintName] != nil {
		return r[broken.ConstraintName]()
	}
	return err
}

// explain turns a lock time-out or the loss of the database into UNAVAILABLE, keeping the cause for logs.
func explain(err error) error {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && server.Code == lockNotAvailable {
		return fmt.Errorf("%w: %w: %w", errContended(), ErrLocked, err)
	}
	if err == nil || !isOutage(err) {
		return err
	}
	unavailable := problem.New(problem.Unavailable, "the database is not available; retry with the same request_id")
	unavailable.RetryAfter = time.Second
	return fmt.Errorf("%w: %w", unavailable, err)
}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Classes: connection, transaction state (a standby, an idle time-out), rollback, resources, shutdown.
		return len(server.Code) > 2 && slices.Contains([]string{"08", "25", "40", "53", "57"}, server.Code[:2])
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}
