package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Webhooks is the table of webhooks.
var Webhooks = Table[*v1.Webhook]{Collection: resource.Webhooks}

// Webhook is a webhook with the state of its deliveries.
type Webhook struct {
	*v1.Webhook
	// Cursor is the place up to which every event has been sent or passed over.
	Cursor Cursor
	// Replays counts the times that Cursor was moved by something other than a delivery.
	Replays int64
	// Refusals is how often the receiver has refused the next event.
	Refusals int
	// PreviousSecretVersion also signs deliveries, until the time in the status.
	PreviousSecretVersion int32
	// KeyID tells which key its secret was last revealed under. It is empty if that never was.
	KeyID string

	// ParentCreateTime, Log and Now are read along with it. The first is zero at the root.
	ParentCreateTime time.Time
	Log              Log
	Now              time.Time
}

const selectWebhook = `
	SELECT body, status, log_epoch, position, replays, refusals, previous_secret_version, key_id,
		(SELECT since FROM projects WHERE name = w.project), epoch, head, horizon, clock_timestamp()
	FROM webhooks w, event_log WHERE name = $1`

// ReadWebhook returns a webhook and the log's range, as of one moment.
func ReadWebhook(ctx context.Context, from Reader, name resource.Name) (*Webhook, error) {
	return readNamed(ctx, from, name, scanWebhook, selectWebhook, name)
}

// LockWebhook is ReadWebhook, and keeps others from changing the webhook until the transaction ends.
func (tx *Tx) LockWebhook(ctx context.Context, name resource.Name) (*Webhook, error) {
	return readNamed(ctx, tx, name, scanWebhook, selectWebhook+` FOR NO KEY UPDATE OF w`, name)
}

func scanWebhook(row pgx.CollectableRow) (*Webhook, error) {
	var (
		w            Webhook
		body, status []byte
		parentSince  *time.Time
	)
	d := decoder{row.Scan(&body, &status, &w.Cursor.Epoch, &w.Cursor.Position, &w.Replays, &w.Refusals, &w.PreviousSecretVersion, &w.KeyID,
		&parentSince, &w.Log.Head.Epoch, &w.Log.Head.Position, &w.Log.Horizon, &w.Now)}
	if parentSince != nil {
		w.ParentCreateTime = *parentSince
	}
	w.Webhook = decode(&d, append(body, status...), &v1.Webhook{})
	return &w, d.err
}

// LogHead returns the end of the published log.
func (tx *Tx) LogHead(ctx context.Context) (Cursor, error) {
	return readNamed(ctx, tx, "the event log", pgx.RowToStructByPos[Cursor], `SELECT epoch, head FROM event_log`)
}

// SetWebhookState stores all of a webhook that clients cannot write. It first puts the cursor in w's status.
func (tx *Tx) SetWebhookState(w *Webhook) {
	w.Status.ResumeToken = w.Cursor.Token()
	var due *time.Time
	if !w.GetDisabled() {
		due = new(w.GetStatus().GetNextAttemptTime().AsTime()) // 1970, if there is none.
	}
	tx.exec(nil, `
		UPDATE webhooks SET status = $2, log_epoch = $3, position = $4, replays = $5, refusals = $6,
			previous_secret_version = $7, key_id = $8, due_time = $9, failing = $10, save_time = now()
		WHERE name = $1`, w.GetName(), tx.encode(&v1.Webhook{Status: w.GetStatus()}), w.Cursor.Epoch, w.Cursor.Position, w.Replays, w.Refusals,
		w.PreviousSecretVersion, w.KeyID, due, w.GetStatus().GetFailureCount() > 0)
}

// WebhookNames returns the name of every webhook.
func (s *Store) WebhookNames(ctx context.Context) ([]resource.Name, error) {
	return readAll(ctx, s, pgx.RowTo[resource.Name], `SELECT name FROM webhooks ORDER BY name`)
}

// nextEventTime is the time of the first event in the parent of the webhook w after its cursor, or NULL.
// The comparison of rows leaves Postgres only the index by project, in which a quiet project costs one probe.
const nextEventTime = `CASE WHEN w.project IS NULL
	THEN (SELECT time FROM events e WHERE e.position > w.position ORDER BY e.position LIMIT 1)
	ELSE (SELECT CASE WHEN e.project = w.project THEN time END FROM events e
		WHERE (e.project, e.position) > (w.project, w.position) ORDER BY e.project, e.position LIMIT 1) END`

// ScheduleWebhooks gives a task of a kind to each webhook that is due and has events to look at. One in a
// quiet project gets a task every hour too, so that its cursor keeps ahead of the pruning of the log.
func (s *Store) ScheduleWebhooks(ctx context.Context, kind string) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO tasks (kind, name, due_time)
		SELECT $1, w.name, now() FROM webhooks w, event_log
		WHERE w.due_time <= now() AND NOT EXISTS (SELECT FROM tasks t WHERE t.kind = $1 AND t.name = w.name) AND CASE
			WHEN w.log_epoch <> epoch OR w.position > head THEN true
			WHEN w.position = head THEN false
			ELSE w.save_time < now() - interval '1 hour' OR `+nextEventTime+` IS NOT NULL END
		ORDER BY w.name
		ON CONFLICT DO NOTHING`, kind)
	return explain(err)
}

// countFailingWebhooks returns the query of a gauge, which has a value for the root and one for all projects.
func countFailingWebhooks(condition string) string {
	return `
		SELECT count(name), ARRAY[scope] FROM unnest(ARRAY['root', 'project']) scope
		LEFT JOIN webhooks ON (project IS NULL) = (scope = 'root') AND failing AND ` + condition + ` GROUP BY scope`
}

// CheckEventFilter returns what is wrong with text as the filter of a list of events, or nil.
func CheckEventFilter(text string) error {
	_, err := eventColumns.Test(text)
	return err
}
