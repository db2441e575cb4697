package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/encoding/protowire"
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

// Shown returns an object as the API shows it, only to be sent to a client.
//
// Its platform specs, which are most of its size, stay encoded, as unknown
// fields. Marshalling puts them back in their places, but their getters find nothing.
func (s *Store) Shown(ctx context.Context, name resource.Name) (resource.Doc, error) {
	return readNamed(ctx, s, name, scanShown, selectFull+` WHERE type = $1 AND name = $2`, resource.TypeOf(name).Segment, name)
}

// ShownPage is Shown for a page, by name. It has status.observed only if full is set.
func (s *Store) ShownPage(ctx context.Context, t *resource.Type, page Page, full bool) ([]resource.Doc, error) {
	q := query{sql: selectBasic}
	if full {
		q.sql = selectFull
	}
	q.where("type = %s", t.Segment)
	q.under("name", t.Name(page.Parent, ""), resource.Name(page.After))
	q.within(page.Scopes, "name", "labels")
	return list(ctx, s, q, objectFilter, page, "name", scanShown)
}

func scanShown(row pgx.CollectableRow) (resource.Doc, error) {
	var r objectRow
	if err := r.scan(row); err != nil {
		return nil, err
	}
	var spec, observed []byte
	native := r.Type.Descriptor().Fields().ByName(protoreflect.Name(resource.SpecName(r.Kind)))
	if native != nil { // Else its kind is from a newer release.
		r.fields, spec = cut(r.fields, native.Number())
		r.observed, observed = cut(r.observed, native.Number())
	}
	o, err := r.decode()
	if err != nil {
		return nil, err
	}
	shown := o.Describe(o.Fields)
	attach(shown.ProtoReflect(), native, spec)
	if observed != nil {
		attach(child(child(shown.ProtoReflect(), "status"), "observed"), native, observed)
	}
	return shown, nil
}

// cut takes the content of a message field out of an encoded message.
func cut(message []byte, field protowire.Number) (rest, content []byte) {
	for at := 0; at < len(message); {
		number, kind, size := protowire.ConsumeField(message[at:])
		if size < 0 {
			break // Decoding will report it.
		}
		if number == field && kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(message[at+protowire.SizeTag(number):])
			return append(message[:at:at], message[at+size:]...), content
		}
		at += size
	}
	return message, nil
}

// attach gives m encoded content, unless that is nil, for its field that has like's name.
func attach(m protoreflect.Message, like protoreflect.FieldDescriptor, content []byte) {
	if content != nil {
		field := m.Descriptor().Fields().ByName(like.Name())
		m.SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, field.Number(), protowire.BytesType), content))
	}
}

func child(m protoreflect.Message, name protoreflect.Name) protoreflect.Message {
	return m.Mutable(m.Descriptor().Fields().ByName(name)).Message()
}
