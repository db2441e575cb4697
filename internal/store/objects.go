package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const selectObject = `SELECT name, uid::text, coalesce(cluster_uid, uid)::text, provider, location, kind, coalesce(upstream_key, ''),
	standing, deleting, reconciling, etag, generation, create_time, update_time, fields, status, applied, observed, coalesce(max_nodes, -1) FROM resources`

// Object returns an object, without a lock.
func (s *Store) Object(ctx context.Context, name resource.Name) (*resource.Object, error) {
	return readNamed(ctx, s, name, scanObject, selectObject+` WHERE type = $1 AND name = $2`, resource.TypeOf(name).Segment, name)
}

// ExistingUIDs returns those of the given texts that are the uid of an object.
func ExistingUIDs(ctx context.Context, from Reader, texts ...string) ([]string, error) {
	var uids []uuid.UUID
	for _, text := range texts {
		if uid, err := uuid.Parse(text); err == nil {
			uids = append(uids, uid)
		}
	}
	return readAll(ctx, from, pgx.RowTo[string], `SELECT uid::text FROM resources WHERE uid = ANY ($1)`, uids)
}

func scanObject(row pgx.CollectableRow) (*resource.Object, error) {
	var (
		o                                 resource.Object
		kind, standing                    string
		fields, status, applied, observed pgtype.DriverBytes
		d                                 decoder
	)
	err := row.Scan((*string)(&o.Name), &o.UID, &o.RootUID, (*string)(&o.Provider), &o.Location, &kind, &o.UpstreamKey,
		&standing, &o.Deleting, &o.Reconciling, &o.Etag, &o.Generation, &o.CreateTime, &o.UpdateTime,
		&fields, &status, &applied, &observed, &o.MaxNodes)
	if err != nil {
		return nil, err
	}
	if o.Type = resource.TypeOf(o.Name); o.Type == nil {
		return nil, o.Name.NeedsNewerRelease()
	}
	o.Kind, o.BaseState = v1.Kind(v1.Kind_value[kind]), v1.State(v1.State_value[standing])
	o.Fields, o.Status = decode(&d, fields, o.Type.New()), decode(&d, status, &record.Status{})
	if applied == nil {
		o.Applied = resource.SpecView(o.Fields)
	} else {
		o.Applied = decode(&d, applied, o.Type.New())
	}
	if observed != nil {
		o.Observed = decode(&d, observed, o.Type.New())
	}
	return &o, d.err
}

// InsertObject adds o, which keeps the given templates from being deleted.
func (tx *Tx) InsertObject(o *resource.Object, templates []string) {
	tx.exec(objectRefusals(o), `
		INSERT INTO resources (uid, upstream_key, standing, deleting, reconciling, labels, version_key, etag, generation,
			update_time, fields, status, applied, observed, drifted, blueprint, violations, max_nodes, mode, version, node_count,
			templates, type, name, cluster_uid, project, provider, location, kind, create_time)
		VALUES ($1, nullif($2, ''), $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, nullif($16, ''), $17, $18, $19,
			$20, $21, $22, $23, $24, nullif($25::uuid, $1), $26, $27, $28, $29, $30)`,
		append(tx.changingColumns(o, o.Observed), templates,
			o.Type.Segment, o.Name, o.RootUID, o.Name.Project(), o.Provider, o.Location, o.Kind.String(), o.CreateTime)...)
}

// UpdateObject rewrites o, which a locked Family had as was. An update that does not raise
// writes is taken for the first release's, and a trigger works out its newer columns.
func (tx *Tx) UpdateObject(was, o *resource.Object, templates []string) {
	// The observation is most of a row, and most changes keep it.
	observed, kept := o.Observed, o.Observed == was.Observed
	if kept {
		observed = nil
	}
	tx.exec(objectRefusals(o), `
		UPDATE resources SET upstream_key = nullif($2, ''), standing = $3, deleting = $4, reconciling = $5, labels = $6,
			version_key = $7, etag = $8, generation = $9, update_time = $10, fields = $11, status = $12, applied = $13,
			observed = CASE WHEN $23 THEN observed ELSE $14 END, drifted = $15, blueprint = nullif($16, ''), violations = $17,
			max_nodes = nullif($18, -1), mode = $19, version = $20, node_count = $21, writes = writes + 1, templates = $22
		WHERE uid = $1`,
		append(tx.changingColumns(o, observed), templates, kept)...)
}

// DeleteObject removes o, which must be of a locked Family.
func (tx *Tx) DeleteObject(o *resource.Object) {
	tx.exec(nil, `DELETE FROM resources WHERE uid = $1`, o.UID)
}

func (tx *Tx) changingColumns(o *resource.Object, observation resource.Doc) []any {
	var applied, observed []byte
	if !o.AllApplied() {
		applied = tx.encode(o.Applied)
	}
	if observation != nil {
		observed = tx.encode(observation)
	}
	return []any{
		o.UID, o.UpstreamKey, o.BaseState.String(), o.Deleting, o.Reconciling, labelsColumn(o.Fields.GetLabels()),
		resource.VersionKey(o.Status.GetVersion()), o.Etag, o.Generation, o.UpdateTime,
		tx.encode(o.Fields), tx.encode(o.Status), applied, observed, len(o.Status.GetDrift()) > 0,
		blueprintOf(o), violatedGuardrails(o), o.MaxNodes,
		o.Fields.GetManagement().GetMode().String(), problem.Text(o.Status.GetVersion()), o.Status.NodeCount,
	}
}

func objectRefusals(o *resource.Object) refusals {
	return refusals{
		"resources_name":      o.Name.AlreadyExists,
		"resources_project":   o.Name.Project().NotFound,
		"resources_provider":  o.Provider.NotFound,
		"resources_blueprint": resource.Name(blueprintOf(o)).NotFound,
		"resources_upstream_key": func() error {
			return problem.New(problem.UpstreamIDTaken, "upstream_id %s already has a record: one upstream %s cannot have two",
				problem.Quote(o.UpstreamID()), o.Type.Noun)
		},
	}
}
