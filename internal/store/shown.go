package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

var objectFilter = filter.Fields{
	"labels":         filter.Labels("labels"),
	"kind":           filter.Enum("kind", v1.Kind(0).Descriptor()),
	"state":          filter.Enum("CASE WHEN deleting THEN 'DELETING' ELSE standing END", v1.State(0).Descriptor()),
	"provider":       filter.Text("provider"),
	"location":       filter.Text("location"),
	"status.version": filter.Version("version_key"),
}

// Shown is an object as the API shows it.
type Shown struct {
	Name   resource.Name
	Labels map[string]string
	// Message is only to be sent. What the row holds encoded stays so, as unknown
	// fields: marshalling puts them in their places, but their getters find nothing.
	Message resource.Doc
}

// Shown returns an object for a client.
func (s *Store) Shown(ctx context.Context, name resource.Name) (Shown, error) {
	return readNamed(ctx, s, name, scanShown, selectFull+` WHERE type = $1 AND name = $2`, resource.TypeOf(name).Segment, name)
}

// ShownPage is Shown for a page, by name. It has status.observed only if full is set.
func (s *Store) ShownPage(ctx context.Context, t *resource.Type, page Page, full bool) ([]Shown, error) {
	q := query{sql: selectBasic}
	if full {
		q.sql = selectFull
	}
	q.where("type = %s", t.Segment)
	q.under("name", t.Name(page.Parent, ""), resource.Name(page.After))
	q.within(page.Scopes, "name", "labels")
	return list(ctx, s, q, objectFilter, page, "name", scanShown)
}

func scanShown(row pgx.CollectableRow) (Shown, error) {
	var r objectRow
	if err := r.scan(row); err != nil {
		return Shown{}, err
	}
	var (
		fields             = r.Type.Descriptor().Fields()
		labels, upstreamID = fields.ByName("labels").Number(), fields.ByName("upstream_id").Number()
		shown              = Shown{Name: r.Name, Labels: map[string]string{}}
		passed             = make([]byte, 0, len(r.fields))
		decoded            []byte
	)
	for number, field := range wireFields(r.fields) {
		switch number {
		case upstreamID, malformed: // Describe needs the one, and decoding reports the other.
			decoded = append(decoded, field...)
			continue
		case labels:
			key, value := mapEntry(field)
			shown.Labels[key] = value
		}
		passed = append(passed, field...)
	}
	observed := r.observed
	r.fields, r.observed = decoded, nil
	o, err := r.decode()
	if err != nil {
		return Shown{}, err
	}
	shown.Message = o.Describe(o.Fields)
	shown.Message.ProtoReflect().SetUnknown(passed)
	if observed != nil {
		into := child(child(shown.Message.ProtoReflect(), "status"), "observed")
		into.SetUnknown(renumber(observed, fields, into.Descriptor().Fields()))
	}
	return shown, nil
}

func child(m protoreflect.Message, name protoreflect.Name) protoreflect.Message {
	return m.Mutable(m.Descriptor().Fields().ByName(name)).Message()
}
