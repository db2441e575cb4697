package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// This file has the queries for the types that live at the root or in a project.

// CountSiblings returns how many others live in the parent of name. Until the transaction
// ends, another that counts them there waits, so the count can be relied on for a limit.
func (t Table[M]) CountSiblings(ctx context.Context, tx *Tx, name resource.Name) (int, error) {
	return t.countSiblings(ctx, tx, name, "true")
}

func (t Table[M]) countSiblings(ctx context.Context, tx *Tx, name resource.Name, condition string) (int, error) {
	// The root has no row to lock, and a project's row is locked by writes that need not wait for this.
	prefix := string(t.Name(name.Parent(), ""))
	if _, err := readValue[bool](ctx, tx, `SELECT true FROM pg_advisory_xact_lock(hashtextextended($1, 0))`, prefix); err != nil {
		return 0, err
	}
	return readValue[int](ctx, tx, `SELECT count(*) FROM `+t.Segment+` WHERE name > $1 AND name < $2 AND name <> $3 AND `+condition, prefix, prefix+"\x7f", name)
}

// inParent keeps the rows in a page's parent. Its scopes apply to their projects.
func (q *query) inParent(page Page) {
	if page.Parent == resource.Root {
		q.conditions = append(q.conditions, "project IS NULL")
		return
	}
	if page.Parent.ID() != resource.Any {
		q.where("project = %s", page.Parent)
		return
	}
	projects := query{sql: `SELECT name FROM projects`, conditions: []string{"true"}, args: q.args}
	projects.within(page.Scopes, "name", "labels")
	q.args, q.conditions = projects.args, append(q.conditions, "project IN ("+projects.String()+")")
}

// ProjectLabels returns the labels of those of the named projects that exist.
func ProjectLabels(ctx context.Context, from Reader, names ...resource.Name) (map[resource.Name]map[string]string, error) {
	found := map[resource.Name]map[string]string{}
	_, err := readAll(ctx, from, func(row pgx.CollectableRow) (any, error) {
		var (
			name   string
			labels map[string]string
		)
		err := row.Scan(&name, &labels)
		found[resource.Name(name)] = labels
		return nil, err
	}, `SELECT name, labels FROM projects WHERE name = ANY ($1)`, names)
	return found, err
}
