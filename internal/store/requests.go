package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Answer is the first answer to a request id.
type Answer struct {
	// Digest tells the request from another with the same id.
	Digest []byte
	// Response is the encoded message. For an operation, it holds only the name.
	Response []byte
}

// Answer returns what a caller's request id was first answered with, or nil.
func (s *Store) Answer(ctx context.Context, caller, id string) (*Answer, error) {
	rows, _ := s.pool.Query(ctx, `SELECT digest, response FROM requests WHERE caller = $1 AND id = $2`, caller, id)
	answer, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Answer])
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return answer, explain(err)
}

// Remember keeps the answer to a request id. The transaction fails if the id has one.
func (tx *Tx) Remember(caller, id string, digest []byte, response proto.Message) {
	taken := func() error {
		return problem.New(problem.RequestIDReused, "request_id %s is in use", problem.Quote(id))
	}
	tx.exec(refusals{"requests_id": taken}, `INSERT INTO requests (caller, id, digest, response) VALUES ($1, $2, $3, $4)`,
		caller, id, digest, tx.encode(response))
}
