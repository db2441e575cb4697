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
	// Order is for lists of clusters and pools.
	Order Order
	// After is the key of the last row of the page before, or "".
	After string
	Limit int
	// MaxBytes, unless zero, ends the page with the row that brings it to about this size.
	MaxBytes int
}

// query is a SELECT whose conditions are put together at run time. Values only ever travel as arguments.
type query struct {
	sql string
	// size is the SQL for a row's size in bytes, in terms of the columns that sql selects. Lists need it.
	size string
	// inKeyOrder says that walking an index in the list's order is the best plan, whatever the values are.
	inKeyOrder bool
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
// The query must also be limited to the type that prefix is for.
func (q *query) under(column string, prefix, after resource.Name) {
	const wildcard = "/" + resource.Any + "/"
	fixed, rest, wild := strings.Cut(string(prefix), wildcard)
	if wild {
		fixed += "/"
	}
	// Only an id after a wildcard needs a pattern. Postgres can badly underestimate how many rows one matches.
	if strings.Count(strings.ReplaceAll(rest, wildcard, ""), "/") > 1 {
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
		return errForeignToken()
	}
	q.where(column+" < %s", number)
	return nil
}

func errForeignToken() error {
	return problem.Invalid("page_token", "is not one that this list returned")
}

// list reads a page. more is false if the page is known to be the last.
func list[T any](ctx context.Context, s *Store, q query, fields filter.Fields, page Page, order string, scan pgx.RowToFunc[T]) (rows []T, more bool, err error) {
	filtered, err := fields.SQL(page.Filter, q.bind)
	if err != nil {
		return nil, false, problem.Invalid("filter", "%v", err)
	}
	q.conditions = append(q.conditions, filtered)
	sql := q.String() + " ORDER BY " + order + " LIMIT " + q.bind(page.Limit)
	var bytesRead int
	if page.MaxBytes > 0 {
		// Postgres knows the length of a large value without fetching it, so rows past the limit cost little.
		sql = fmt.Sprintf(`SELECT * FROM (SELECT *, sum(%[2]s) OVER (ORDER BY %[3]s ROWS UNBOUNDED PRECEDING) AS total FROM (%[1]s) page) page
			WHERE total - (%[2]s) < %[4]s ORDER BY %[3]s`, sql, q.size, order, q.bind(page.MaxBytes))
		scan = scanLastColumn(scan, &bytesRead)
	}
	if q.inKeyOrder {
		err = s.readWith(ctx, byIndexWithoutSorting, into(&rows, scan), sql, q.args...)
	} else {
		// The best plan depends on the values, so none is cached.
		rows, err = readAll(ctx, s, scan, sql, append([]any{pgx.QueryExecModeCacheDescribe}, q.args...)...)
	}
	return rows, len(rows) == page.Limit || page.MaxBytes > 0 && bytesRead >= page.MaxBytes, err
}

// jsonbSize estimates the size of a jsonb column. Only its compressed size is known without fetching it.
func jsonbSize(column string) string { return "8 * coalesce(pg_column_size(" + column + "), 0)" }

// scanLastColumn lets scan read rows that have one more column than it knows of, which goes to target.
func scanLastColumn[T any](scan pgx.RowToFunc[T], target any) pgx.RowToFunc[T] {
	wider := &widerRow{last: target}
	return func(row pgx.CollectableRow) (T, error) {
		wider.CollectableRow = row
		return scan(wider)
	}
}

type widerRow struct {
	pgx.CollectableRow
	last    any
	targets []any
}

func (r *widerRow) Scan(targets ...any) error {
	r.targets = append(append(r.targets[:0], targets...), r.last)
	return r.CollectableRow.Scan(r.targets...)
}
