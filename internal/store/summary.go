package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

const (
	maxGroupFields = 3
	// selectionBatch is how many clusters a summary reads at a time, when it has to ask about each.
	selectionBatch = 5000
)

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
	// Visible decides which of the clusters in Scopes count. If Scopes hold no others, ScopesAreExact spares most calls.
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
	var q query
	values, err := q.groupValues(summary.GroupBy)
	if err != nil {
		return nil, problem.Invalid("group_by", "%v", err)
	}
	q.sql = `SELECT ARRAY[` + strings.Join(values, ", ") + `]::text[], count(*), coalesce(sum(node_count), 0) FROM resources`
	if slices.Contains(summary.GroupBy, "violations") {
		q.sql += ` LEFT JOIN unnest(violations) violation ON true`
	}
	q.onPage(resource.Cluster, summary.Page)
	if err := q.filter(resource.Cluster, summary.Filter); err != nil {
		return nil, problem.Invalid("filter", "%v", err)
	}
	if summary.Scopes == nil || summary.ScopesAreExact && len(summary.Scopes) <= maxScopes {
		q.within(summary.Scopes, "name", "labels")
	} else {
		uids, err := s.visibleUIDs(ctx, summary)
		if err != nil {
			return nil, err
		}
		q.where("uid IN (SELECT unnest(%s::uuid[]))", uids)
	}
	sql := q.String()
	if len(values) > 0 {
		sql += ` GROUP BY ` + strings.Join(values, ", ")
	}
	sql += ` HAVING count(*) > 0 ORDER BY 2 DESC, 1 LIMIT ` + strconv.Itoa(summary.Limit)
	// The best plan depends on the values, so none is cached.
	return readAll(ctx, s, pgx.RowToStructByPos[Group], sql, append([]any{pgx.QueryExecModeCacheDescribe}, q.args...)...)
}

// visibleUIDs asks about each cluster that a summary may count. It keeps 16 bytes of each.
func (s *Store) visibleUIDs(ctx context.Context, summary Summary) (uids [][16]byte, err error) {
	page := summary.Page
	page.Limit = selectionBatch
	// Postgres goes on sending a batch that it has begun, so the deadline is checked for each row.
	visible := func(name resource.Name, labels map[string]string) bool {
		return ctx.Err() == nil && summary.Visible(name, labels)
	}
	for more := true; more; more = page.After != "" {
		var kept []Match
		if kept, page.After, err = SelectClusters(ctx, s, page, visible); err != nil {
			return nil, err
		}
		for _, cluster := range kept {
			uids = append(uids, uuid.MustParse(cluster.UID))
		}
	}
	return uids, ctx.Err()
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
