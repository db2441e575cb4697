package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// GuardrailRevisions identify the guardrails that cover a cluster. Each changes with
// any write to its parent's guardrails, and is empty if there have been none for a while.
type GuardrailRevisions struct{ Root, Project string }

// guardrailRevisions returns the two columns of GuardrailRevisions, given the SQL for the project's name.
func guardrailRevisions(project string) string {
	const of = `coalesce((SELECT revision::text FROM guardrail_sets WHERE parent = `
	return of + `''), ''), ` + of + project + `), '')`
}

// GuardrailsIn returns the guardrails of the root or of a project by name, with their revision.
func GuardrailsIn(ctx context.Context, from Reader, parent resource.Name) (guardrails []*v1.Guardrail, revision string, err error) {
	_, err = readAll(ctx, from, func(row pgx.CollectableRow) (any, error) {
		var body []byte
		if err := row.Scan(&revision, &body); err != nil || body == nil {
			return nil, err
		}
		guardrails = append(guardrails, &v1.Guardrail{})
		return nil, proto.Unmarshal(body, guardrails[len(guardrails)-1])
	}, `SELECT revision::text, body FROM guardrail_sets LEFT JOIN (
			SELECT name, body FROM guardrails WHERE project = $1
			UNION ALL SELECT name, body FROM guardrails WHERE project IS NULL AND $1 = '') own ON true
		WHERE parent = $1 ORDER BY name`, parent)
	return guardrails, revision, err
}

// GuardrailSet says when the guardrails of the root or of a project last changed.
type GuardrailSet struct {
	Parent resource.Name
	// Revision is as in GuardrailRevisions.
	Revision   string
	ChangeTime time.Time
}

// GuardrailSet returns a parent's set.
func (s *Store) GuardrailSet(ctx context.Context, parent resource.Name) (GuardrailSet, error) {
	sets, err := readAll(ctx, s, pgx.RowToStructByPos[GuardrailSet], `SELECT parent, revision::text, change_time FROM guardrail_sets WHERE parent = $1`, parent)
	if len(sets) == 0 {
		return GuardrailSet{Parent: parent}, err
	}
	return sets[0], err
}

// ScheduleAudits adds a task of a kind for each parent whose audit is due.
func (s *Store) ScheduleAudits(ctx context.Context, kind string) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO tasks (kind, name, due_time)
		SELECT $1, parent, audit_time FROM guardrail_sets WHERE audit_time <= now() ORDER BY parent
		ON CONFLICT DO NOTHING`, kind)
	return explain(err)
}

// FinishAudit sets when a set's next audit is due, or forgets the set if next is zero.
// If the set has changed since it was read, its audit stays due.
func (tx *Tx) FinishAudit(set GuardrailSet, next time.Time) {
	const unchanged = ` WHERE parent = $1 AND revision::text = $2`
	if next.IsZero() {
		tx.exec(nil, `DELETE FROM guardrail_sets`+unchanged, set.Parent, set.Revision)
		return
	}
	tx.exec(nil, `UPDATE guardrail_sets SET audit_time = $3`+unchanged, set.Parent, set.Revision, next)
}

// ClusterIdentity is what decides whether an exemption is a cluster's, and who may see it.
type ClusterIdentity struct {
	UID    string
	Labels map[string]string
}

// ClusterIdentities returns those of the named clusters that exist.
func ClusterIdentities(ctx context.Context, from Reader, names []string) (map[resource.Name]ClusterIdentity, error) {
	byName := map[resource.Name]ClusterIdentity{}
	_, err := readAll(ctx, from, func(row pgx.CollectableRow) (any, error) {
		var (
			name    string
			cluster ClusterIdentity
		)
		err := row.Scan(&name, &cluster.UID, &cluster.Labels)
		byName[resource.Name(name)] = cluster
		return nil, err
	}, `SELECT name, uid::text, labels FROM resources`+isAmongRoots, resource.Clusters.Segment, names)
	return byName, err
}
