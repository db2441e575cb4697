//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"time"
)

const portalPageSize = 50

// portalPages are the pages that a portal asks for. Each filter selects 1%.
var portalPages = []struct{ list, filter, order string }{
	{"clusters", `name = "*-7x"`, ""},
	{"clusters", `project = p70`, ""},
	{"clusters", `management.mode = PAUSED`, ""},
	{"clusters", `drifted = true`, ""},
	{"clusters", `reconciling = true`, ""},
	{"clusters", `violations:*`, ""},
	{"clusters", `violations:guardrails/private`, ""},
	{"clusters", `blueprint.name = blueprints/small`, ""},
	{"clusters", `expire_time:*`, ""},
	{"clusters", `state = DEGRADED OR state = MISSING OR state = FAILED`, ""},
	{"clusters", "", "name desc"},
	{"clusters", "", "create_time"},
	{"clusters", "", "create_time desc"},
	{"clusters", `labels.team = team-9`, "name desc"},
	{"clusters", `labels.team = team-9`, "create_time desc"},
	{"clusters", `project = p70`, "create_time desc"},
	{"clusters", `drifted = true`, "create_time desc"},
	{"nodePools", `project = p70`, ""},
	{"nodePools", `drifted = true`, ""},
	{"nodePools", `blueprint.name = blueprints/small`, ""},
	{"nodePools", "", "create_time desc"},
	{"operations", `failed = true`, ""},
	{"operations", `phase = WAITING`, ""},
	{"operations", `requester = "user:7"`, ""},
	{"operations", `create_time < "2020-01-01T01:00:00Z"`, ""},
	{"operations", `create_time >= "2020-01-05T03:00:00Z"`, ""},
	{"events", `failed = true`, ""},
}

// portal times the filters and orders on a fleet and on another ten times its size, and summaries of the larger.
func portal(ctx context.Context, b *bench) error {
	small := max(100, b.size(10_000)/100*100)
	sizes := [2]int{small, 10 * small}
	var fleets [2]*gateway
	for i, size := range sizes {
		s, err := newSite()
		if err != nil {
			return err
		}
		defer s.close()
		if fleets[i], err = b.startPortalFleet(ctx, s, size); err != nil {
			return err
		}
	}

	rows := [][]string{row("List", "Filter", "Order", strconv.Itoa(sizes[0]), strconv.Itoa(sizes[1]), "Slower by", "")}
	for _, page := range portalPages {
		path := "/v1/projects/-/" + page.list
		if page.list == "nodePools" {
			path = "/v1/projects/-/clusters/-/nodePools"
		}
		size := min(portalPageSize, small/100)
		query := url.Values{"filter": {page.filter}, "pageSize": {strconv.Itoa(size)}}
		if page.order != "" {
			query.Set("orderBy", page.order)
		}
		path += "?" + query.Encode()
		took, err := timeInTurns(ctx, 10*b.rounds, path, func(answer []byte) error {
			var members map[string]json.RawMessage
			var items []json.RawMessage
			if json.Unmarshal(answer, &members) != nil || json.Unmarshal(members[page.list], &items) != nil || len(items) != size {
				return fmt.Errorf("%s has %d items, and should have %d", path, len(items), size)
			}
			return nil
		}, fleets[0].admin, fleets[1].admin)
		if err != nil {
			return err
		}
		ratio := took[1].Seconds() / took[0].Seconds()
		rows = append(rows, row(page.list, page.filter, page.order, millis(took[0]), millis(took[1]), times(ratio), b.verdict("1.5×", ratio < 1.5)))
	}
	b.table("A page of a portal", rows...)
	return b.timeSummaries(ctx, fleets[1], sizes[1]+1)
}

func (b *bench) timeSummaries(ctx context.Context, g *gateway, clusters int) error {
	rows := [][]string{row("Grouped by", "Administrator", "A label's condition", "A condition with no index", "")}
	for _, fields := range []string{"kind,status.version", "project,state,labels.env", "violations,drifted,management.mode"} {
		took, err := timeInTurns(ctx, b.rounds, "/v1/projects/-/clusters:summarize?groupBy="+fields, func(answer []byte) error {
			var summary struct{ Groups []struct{ Clusters int } }
			err, total := json.Unmarshal(answer, &summary), 0
			for _, group := range summary.Groups {
				total += group.Clusters
			}
			if err == nil && total != clusters {
				err = fmt.Errorf("a summary by %s has %d clusters, and should have %d", fields, total, clusters)
			}
			return err
		}, g.admin, g.user, g.admin.as(b.secrets.conditional))
		if err != nil {
			return err
		}
		rows = append(rows, row(fields, millis(took[0]), millis(took[1]), millis(took[2]), b.verdict("1 s", max(took[0], took[1], took[2]) < time.Second)))
	}
	b.table(fmt.Sprintf("A summary of %d clusters", clusters), rows...)
	return nil
}

// timeInTurns returns the median time of a GET for each client. They take turns, so that a slow minute costs all alike.
// Only the first answer of each is checked, and it is not timed.
func timeInTurns(ctx context.Context, rounds int, path string, check func([]byte) error, callers ...*client) (medians []time.Duration, err error) {
	all := make([]latencies, len(callers))
	for _, c := range callers {
		if err := c.call(ctx, "GET", path, "", check); err != nil {
			return nil, err
		}
	}
	for turn := range rounds * len(callers) {
		i, sent := turn%len(callers), time.Now()
		if err := callers[i].call(ctx, "GET", path, "", nil); err != nil {
			return nil, err
		}
		all[i] = append(all[i], time.Since(sent))
	}
	for _, l := range all {
		medians = append(medians, l.percentile(50))
	}
	return medians, nil
}
