package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

// Page asks for part of a list.
type Page struct {
	// Parent may hold resource.Any in place of ids.
	Parent resource.Name
	// Filter is in the syntax of AIP-160.
	Filter string
	// Scopes, unless nil, narrow the list to about what the caller may see.
	Scopes []Scope
	// After is the key of the last row of the page before, or "".
	After string
	Limit int
}

// query is a SELECT whose conditions are put together at run time. Values only ever travel as arguments.
type query struct {
	sql        string
	conditions []string
	args       []any
}

func (q *query) String() string { return q.sql + " WHERE " + strings.Join(q.conditions, " AND ") }

// bind returns the placeholder for value.
func (q *query) bind(value any) string {
	q.args = append(q.args, value)
	return "$" + strconv.Itoa(len(q.args))
}

// where adds a condition with one %s for value.
func (q *query) where(condition string, value any) {
	q.conditions = append(q.conditions, fmt.Sprintf(condition, q.bind(value)))
}

// under keeps the names in column that start with prefix and come after the given one.
func (q *query) under(column string, prefix, after resource.Name) {
	const wildcard = "/" + resource.Any + "/"
	fixed, rest, wild := strings.Cut(string(prefix), wildcard)
	if wild {
		fixed += "/"
		// Ids hold none of LIKE's special characters.
		q.where(column+" LIKE %s", fixed+"%/"+strings.ReplaceAll(rest, wildcard, "/%/")+"%")
	}
	q.where(column+" > %s", max(fixed, string(after)))
	q.where(column+" < %s", fixed+"\x7f")
}

// before keeps the numbers in column that are below a page's key.
func (q *query) before(column, key string) error {
	if key == "" {
		return nil
	}
	number, err := strconv.ParseInt(key, 10, 64)
	if err != nil {
		return problem.Invalid("page_token", "is not one that this list returned")
	}
	q.where(column+" < %s", number)
	return nil
}

func list[T any](ctx context.Context, s *Store, q query, fields filter.Fields, page Page, order string, scan pgx.RowToFunc[T]) ([]T, error) {
	filtered, err := fields.SQL(page.Filter, q.bind)
	if err != nil {
		return nil, problem.Invalid("filter", "%v", err)
	}
	q.conditions = append(q.conditions, filtered)
	sql := q.String() + " ORDER BY " + order + " LIMIT " + q.bind(page.Limit)
	// The best plan depends on the values, so none is cached.
	return readAll(ctx, s, scan, sql, append([]any{pgx.QueryExecModeCacheDescribe}, q.args...)...)
}
