//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// copyFleet multiplies the one real cluster, its pool, its operation and its last event, into 100 projects.
// Each thing that a filter asks for is true of every hundredth copy. Only the columns differ, which is all that a filter reads.
const copyFleet = `
	INSERT INTO projects (name, labels, body) SELECT 'projects/p' || p, '{}', '' FROM generate_series(0, 99) p;
	INSERT INTO blueprints (name, labels, body) VALUES ('blueprints/small', '{}', '');
	CREATE TEMPORARY TABLE copies AS SELECT i, i %% 100 AS k, gen_random_uuid() AS id, 'projects/p' || (i + i / 100) %% 100 AS home,
		'projects/p' || (i + i / 100) %% 100 || '/clusters/' || left(md5(i::text), 12) || '-' || i %% 100 || 'x' AS cluster,
		timestamptz '2020-01-01 00:00Z' + i * interval '1 hour' / %[1]d * 100 AS born
	FROM generate_series(0, %[1]d - 1) i;

	INSERT INTO resources (type, name, uid, cluster_uid, project, provider, location, kind, standing, deleting, etag, generation,
		create_time, update_time, fields, status, observed, version_key, version, node_count, max_nodes,
		labels, mode, drifted, reconciling, violations, blueprint, expire_time)
	SELECT type, replace(name, '` + project + `/clusters/original', cluster), CASE WHEN cluster_uid IS NULL THEN id ELSE gen_random_uuid() END,
		CASE WHEN cluster_uid IS NOT NULL THEN id END, home, provider, location, kind, CASE WHEN k = 0 THEN 'DEGRADED' ELSE standing END, deleting, etag, generation,
		born, born, fields, status, observed, version_key, '1.' || 30 + i %% 5, node_count, max_nodes,
		labels || jsonb_build_object('team', 'team-' || k), CASE WHEN k = 1 THEN 'PAUSED' ELSE mode END, k = 2, k = 3,
		CASE WHEN k = 4 THEN ARRAY['guardrails/private'] END, CASE WHEN k = 5 AND cluster_uid IS NULL THEN 'blueprints/small' END,
		CASE WHEN k = 6 AND cluster_uid IS NULL THEN now() + interval '1 day' END
	FROM copies, resources ORDER BY i;

	INSERT INTO operations (uid, project, target, target_uid, root_uid, provider, verb, labels, epoch, lease_time, metadata, work,
		create_time, end_time, phase, requester, outcome)
	SELECT gen_random_uuid(), home, cluster, id, id, provider, verb, labels, epoch, lease_time, metadata, work,
		born, end_time, CASE WHEN k = 1 THEN 'WAITING' ELSE phase END, 'user:' || k, CASE WHEN k = 0 THEN '\x22020809' ELSE outcome END
	FROM copies, operations ORDER BY i;

	INSERT INTO new_events (time, project, target, type, actor, operation, labels, body)
	SELECT time, home, cluster, type, actor, operation, labels, CASE WHEN k = 0 THEN body || '\x4206' || 'DONE: ' || '\x52020809' ELSE body END
	FROM copies, (SELECT * FROM events WHERE type = 'PHASE_CHANGED' ORDER BY position DESC LIMIT 1) last ORDER BY i`

// startPortalFleet runs a gateway with size clusters beside the original.
func (b *bench) startPortalFleet(ctx context.Context, s *site, size int) (*gateway, error) {
	g, _, err := b.startWithWorkers(ctx, s)
	if err != nil {
		return nil, err
	}
	withPool := `{"initialNodePools":{"main":{"nodeCount":2}},` + cluster[1:]
	if err := g.admin.call(ctx, "POST", collection+"?clusterId=original", withPool, nil); err != nil {
		return nil, err
	}
	// A list of events publishes them.
	if err := until(ctx, 100*time.Millisecond, func() (done bool, err error) {
		err = g.admin.call(ctx, "GET", "/v1/events", "", func(answer []byte) error {
			done = strings.Contains(string(answer), `"DONE`)
			return nil
		})
		return done, err
	}); err != nil {
		return nil, err
	}
	if _, err := g.db.sql(ctx, fmt.Sprintf(copyFleet, size)); err != nil {
		return nil, err
	}
	if err := g.admin.call(ctx, "GET", "/v1/events", "", nil); err != nil {
		return nil, err
	}
	// Both see every cluster. An index can find those of the first condition, and none those of the second.
	const policy = `{"policy": {"version": 3, "bindings": [
		{"role": "roles/fleetgate.viewer", "members": ["user:user"], "condition": {"expression": "resource.labels.env == 'prod'"}},
		{"role": "roles/fleetgate.viewer", "members": ["user:conditional"], "condition": {"expression": "resource.labels.env != 'dev'"}}]}}`
	if err := g.admin.call(ctx, "POST", "/v1/root:setIamPolicy", policy, nil); err != nil {
		return nil, err
	}
	return g, g.db.settle(ctx)
}
