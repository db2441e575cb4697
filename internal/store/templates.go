package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// HoldTemplate returns a template for reading, and keeps a delete of it from
// being accepted until the transaction ends.
func (tx *Tx) HoldTemplate(ctx context.Context, name resource.Name) (*resource.Object, error) {
	rows, _ := tx.query(ctx, selectBasic+` WHERE type = $1 AND name = $2 FOR SHARE OF resources`, resource.Template.Segment, name)
	o, err := pgx.CollectOneRow(rows, scanObject)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, name.NotFound()
	}
	return o, explain(err)
}

// TemplateUsers counts the resources that name a template.
func (tx *Tx) TemplateUsers(ctx context.Context, name resource.Name) (count int, err error) {
	err = tx.tx.QueryRow(ctx, `SELECT count(*) FROM resources WHERE templates @> ARRAY[$1]`, string(name)).Scan(&count)
	return count, explain(err)
}
