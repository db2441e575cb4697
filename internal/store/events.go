package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

// Event is a line of the log.
type Event struct {
	Message *v1.Event
	Cursor  Cursor
	Target  resource.Name
	// Labels are the target's: its current ones, or those at the time if it is gone.
	Labels map[string]string
	// Size is about how many bytes it takes, encoded.
	Size int
}

var selectEvent = `SELECT (SELECT epoch FROM event_log), position, body, ` + eventLabels() + ` AS labels FROM events`

var (
	eventColumns = filter.Columns[*v1.Event]{
		"type":      filter.EnumColumn("type", v1.Event_Type(0).Descriptor(), func(e *v1.Event) string { return e.GetType().String() }),
		"target":    filter.NameColumn("target", (*v1.Event).GetTarget),
		"actor":     filter.TextColumn("actor", (*v1.Event).GetActor),
		"operation": filter.NameColumn("operation", (*v1.Event).GetOperation),
		"time":      filter.TimeColumn("time", func(e *v1.Event) time.Time { return e.GetTime().AsTime() }),
		"failed":    filter.BoolColumn("failed", func(e *v1.Event) bool { return e.GetError() != nil }),
	}
	eventFilter = eventColumns.Fields()
)

// Emit writes an event, which Publish later adds to the log. labels are its target's own.
//
// A pool's event also stores what the pool inherits. Postgres adds that, so that the many
// events of a cluster's pools do not each hold a copy of its labels in memory.
func (tx *Tx) Emit(event *v1.Event, labels map[string]string) {
	stored := `$7`
	if resource.NodePools.Contains(resource.Name(event.GetTarget())) {
		stored = `coalesce((SELECT labels FROM resources WHERE type = 'clusters' AND name = split_part($3, '/nodePools/', 1)), '{}') || $7`
	}
	tx.exec(nil, `INSERT INTO new_events (`+eventRow+`) VALUES ($1, $2, $3, $4, $5, $6, `+stored+`, $8)`,
		event.GetTime().AsTime(), resource.Name(event.GetTarget()).Project(), event.GetTarget(), event.GetType().String(),
		event.GetActor(), event.GetOperation(), labelsColumn(labels), tx.encode(event))
}

// EmitNow is Emit for an event that takes its time from the database's clock.
func (tx *Tx) EmitNow(ctx context.Context, event *v1.Event, labels map[string]string) error {
	now, err := tx.Now(ctx)
	event.Time = timestamppb.New(now)
	tx.Emit(event, labels)
	return err
}

// EventTest returns a test for the events that a page's parent and filter would let through.
func EventTest(page Page) (func(Event) bool, error) {
	passes, err := eventColumns.Test(page.Filter)
	if err != nil {
		return nil, problem.Invalid("filter", "%v", err)
	}
	if page.Parent.ID() == resource.Any {
		return func(e Event) bool { return e.Target.Project() != "" && passes(e.Message) }, nil
	}
	return func(e Event) bool { return e.Target.Within(page.Parent) && passes(e.Message) }, nil
}

// Events returns a page of the log, newest first. Its key is the position.
func (s *Store) Events(ctx context.Context, page Page) (_ []Event, more bool, err error) {
	q := eventQuery(page)
	if err := q.before("position", page.After); err != nil {
		return nil, false, err
	}
	return list(ctx, s, q, eventFilter, page, "position DESC", scanEvent)
}

// Replay returns the oldest of a page's events after from, up to the position
// last, and the cursor to go on from. It fails if the log no longer reaches back to from.
func (s *Store) Replay(ctx context.Context, page Page, from Cursor, last int64) ([]Event, Cursor, error) {
	q := eventQuery(page)
	q.where("position > %s", from.Position)
	q.where("position <= %s", last)
	events, more, err := list(ctx, s, q, eventFilter, page, "position", scanEvent)
	if err != nil {
		return nil, from, err
	}
	// Only a check after the read proves that none of it was pruned meanwhile.
	log, err := s.LogRange(ctx)
	if err != nil {
		return nil, from, err
	}
	if more {
		last = events[len(events)-1].Cursor.Position
	}
	return events, Cursor{from.Epoch, last}, log.Check(from)
}

func eventQuery(page Page) query {
	q := query{sql: selectEvent, size: `octet_length(body) + ` + jsonbSize("labels")}
	switch {
	case page.Parent.ID() == resource.Any:
		q.where("project <> %s", resource.Root)
	case page.Parent != resource.Root:
		q.where("project = %s", page.Parent)
	}
	q.within(page.Scopes, "target", "")
	return q
}

func scanEvent(row pgx.CollectableRow) (Event, error) {
	var body []byte
	e := Event{Message: &v1.Event{}}
	if err := row.Scan(&e.Cursor.Epoch, &e.Cursor.Position, &body, &e.Labels); err != nil {
		return e, err
	}
	if err := proto.Unmarshal(body, e.Message); err != nil {
		return e, err
	}
	if failure := e.Message.GetError(); failure != nil {
		failure.Details = slices.DeleteFunc(failure.GetDetails(), isUnknownType) // They cannot be written as JSON.
	}
	e.Size = len(body)
	for key, value := range e.Labels {
		e.Size += len(key) + len(value)
	}
	if target := e.Message.GetTarget(); target != resource.Root.Display() {
		e.Target = resource.Name(target)
	}
	e.Message.Name = "events/" + strconv.FormatInt(e.Cursor.Position, 10)
	if project := e.Target.Project(); project != "" {
		e.Message.Name = string(project) + "/" + e.Message.GetName()
	}
	e.Message.ResumeToken = e.Cursor.Token()
	return e, nil
}
