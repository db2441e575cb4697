package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

const maxGroupFields = 3

// groupValues has the SQL for the value of each field in objectFilter but labels, as a filter writes it.
var groupValues = map[string]string{
	"name": "name", "project": "project", "kind": "kind", "provider": "provider", "location": "location",
	"state": stateColumn, "status.version": "version", "management.mode": "mode", "blueprint.name": "blueprint",
	"drifted": "drifted::text", "reconciling": "reconciling::text", "violations": "violation",
	"expire_time": `btrim(to_json(expire_time AT TIME ZONE 'UTC')::text, '"') || 'Z'`,
}

// Summary asks for counts of the clusters that a list would show.
type Summary struct {
	// Page has the list's parent, filter and scopes. Its Limit is the most groups to return.
	Page
	// GroupBy has fields of the filter.
	GroupBy []string
	// Visible decides which of the clusters in Scopes count. If Scopes hold no others, ScopesAreExact spares the calls.
	Visible        func(resource.Name, map[string]string) bool
	ScopesAreExact bool
}

// Group is the clusters that have the same values.
type Group struct {
	// Values are in the order of Summary.GroupBy.
	Values          []string
	Clusters, Nodes int64
}

// Summarize returns the largest groups, in that order.
func (s *Store) Summarize(ctx context.Context, summary Summary) ([]Group, error) {
	q := query{sql: ` FROM resources`}
	values, err := q.groupValues(summary.GroupBy)
	if err != nil {
		return nil, problem.Invalid("group_by", "%v", err)
	}
	if slices.Contains(summary.GroupBy, "violations") {
		q.sql += ` LEFT JOIN unnest(violations) violation ON true`
	}
	q.onPage(resource.Cluster, summary.Page)
	q.within(summary.Scopes, "name", "labels")
	if err := q.filter(resource.Cluster, summary.Filter); err != nil {
		return nil, problem.Invalid("filter", "%v", err)
	}
	// The best plan depends on the values, so none is cached.
	args := append([]any{pgx.QueryExecModeCacheDescribe}, q.args...)

	if summary.Scopes == nil || summary.ScopesAreExact && len(summary.Scopes) <= maxScopes {
		sql := `SELECT ARRAY[` + strings.Join(values, ", ") + `]::text[], count(*), coalesce(sum(node_count), 0)` + q.String() +
			clause(` GROUP BY `, values) + ` HAVING count(*) > 0 ORDER BY 2 DESC, 1 LIMIT ` + strconv.Itoa(summary.Limit)
		return readAll(ctx, s, pgx.RowToStructByPos[Group], sql, args...)
	}
	var groups []Group
	sql := `SELECT name, labels, coalesce(node_count, 0)` + clause(`, `, values) + q.String() + clause(` ORDER BY `, values)
	err = s.read(ctx, func(rows pgx.Rows) (err error) {
		groups, err = summary.countVisible(ctx, rows)
		return err
	}, sql, args...)
	return groups, err
}

// clause returns the start of a clause and its terms, or "" if there are none.
func clause(start string, terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	return start + strings.Join(terms, ", ")
}

// countVisible asks about each cluster. The rows come group by group, so only the largest groups so far need be kept.
func (summary Summary) countVisible(ctx context.Context, rows pgx.Rows) (groups []Group, _ error) {
	var (
		name          string
		encodedLabels []byte
		nodes         int64
		labels        = map[string]string{}
		values        = make([]string, len(summary.GroupBy))
	)
	columns := []any{&name, &encodedLabels, &nodes}
	for i := range values {
		columns = append(columns, &values[i])
	}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		clear(labels)
		// Rows that have already arrived are read whatever the deadline, and a condition may be slow.
		if err := cmp.Or(ctx.Err(), json.Unmarshal(encodedLabels, &labels)); err != nil || !summary.Visible(resource.Name(name), labels) {
			return err
		}
		if len(groups) == 0 || !slices.Equal(groups[len(groups)-1].Values, values) {
			if len(groups) == 2*summary.Limit {
				groups = largest(groups, summary.Limit)
			}
			groups = append(groups, Group{Values: slices.Clone(values)})
		}
		group := &groups[len(groups)-1]
		group.Clusters, group.Nodes = group.Clusters+1, group.Nodes+nodes
		return nil
	})
	return largest(groups, summary.Limit), err
}

// largest returns the first groups in a summary's order.
func largest(groups []Group, limit int) []Group {
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Clusters, a.Clusters), slices.Compare(a.Values, b.Values))
	})
	return groups[:min(len(groups), limit)]
}

// groupValues returns the SQL for the values of fields. Its error completes a sentence that starts with "group_by".
func (q *query) groupValues(fields []string) (values []string, err error) {
	if len(fields) > maxGroupFields {
		return nil, fmt.Errorf("has %d fields, and the limit is %d", len(fields), maxGroupFields)
	}
	for i, field := range fields {
		value, known := filter.Lookup(groupValues, field)
		switch key, isLabel := filter.LabelKey(field); {
		case slices.Contains(fields[:i], field):
			return nil, fmt.Errorf("has %s twice", problem.Quote(field))
		case isLabel:
			value = "labels ->> " + q.bind(key) + "::text"
		case !known:
			return nil, fmt.Errorf("has no field %s; use labels.KEY, %s", problem.Quote(field), strings.Join(slices.Sorted(maps.Keys(groupValues)), ", "))
		}
		values = append(values, `coalesce(`+value+`, '') COLLATE "C"`)
	}
	return values, nil
}
