package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

const (
	maxErrors = 100
	// maxKeyInPosition shortens long keys, since every value beneath a key has a copy of it in its position.
	maxKeyInPosition = 256
)

// decoder reads each value as the type of its proto field, so 1.30 stays text in a
// string field. It continues after an error, to report them all.
type decoder struct {
	manifests []*Manifest
	errs      []error
	current   *Manifest
	// name, if set, is that of a manifest which gives none.
	name resource.Name
}

// position is where in a resource a value goes.
type position struct {
	text string
	// path is not used inside a list, since a list is replaced as a whole.
	path   fieldpath.Path
	inList bool
}

func (p position) field(field protoreflect.FieldDescriptor) position {
	text := strings.TrimPrefix(p.text+"."+string(field.Name()), ".")
	return position{text, p.path.Child(fieldpath.Segment{Field: field}), p.inList}
}

func (p position) key(key string) position {
	segment := fieldpath.Segment{Field: p.path.Last().Field, Key: key, Keyed: true}
	return position{p.text + "." + fieldpath.QuoteKey(key[:min(len(key), maxKeyInPosition)]), p.path[:len(p.path)-1].Child(segment), p.inList}
}

func (p position) index(i int) position {
	return position{fmt.Sprintf("%s[%d]", p.text, i), p.path, true}
}

func (d *decoder) fail(err error) {
	switch {
	case err == nil:
	case len(d.errs) < maxErrors:
		d.errs = append(d.errs, err)
	case len(d.errs) == maxErrors:
		d.errs = append(d.errs, fmt.Errorf("there are more errors than these %d", maxErrors))
	}
}

func (d *decoder) entries(n yamlfile.Node) []yamlfile.Entry {
	entries, err := n.Entries()
	d.fail(err)
	return entries
}

func (d *decoder) manifest(n yamlfile.Node) {
	entries := d.entries(n)
	if !n.IsMapping() {
		return
	}
	i := slices.IndexFunc(entries, func(entry yamlfile.Entry) bool { return entry.Key == "name" })
	if i < 0 && d.name != "" {
		d.read(d.name, n, entries)
		return
	}
	if i < 0 {
		d.fail(n.Errorf("a manifest needs a name, such as projects/demo/clusters/web"))
		return
	}
	name, err := entries[i].Text()
	if err != nil {
		d.fail(err)
		return
	}
	switch c := resource.CollectionOf(resource.Name(name)); {
	case c != nil && c.NoManifest && resource.CollectionOf(d.name) != c:
		d.fail(entries[i].Errorf("%s is a %s, which cannot be a manifest; use `fleetgate %s create`", problem.Quote(name), c.Noun, c.Segment))
		return
	case c == nil:
		d.fail(entries[i].Errorf("%s must have the form %s, with ids of lowercase letters, digits and hyphens",
			problem.Quote(name), resource.NameForms()))
		return
	}
	d.read(resource.Name(name), n, entries)
}

func (d *decoder) read(name resource.Name, n yamlfile.Node, entries []yamlfile.Entry) {
	d.current = New(name)
	d.current.nodes = map[string]yamlfile.Node{"": n, "name": n}
	d.message(d.current.Resource.ProtoReflect(), entries, position{})
	d.current.ignoreOwnership()
	d.manifests = append(d.manifests, d.current)
}

func (d *decoder) message(m protoreflect.Message, entries []yamlfile.Entry, at position) {
	spelled := map[protoreflect.FieldDescriptor]string{}
	for _, entry := range entries {
		switch field := Field(m.Descriptor(), entry.Key); {
		case field == nil:
			d.fail(entry.Errorf("unknown field%s", suggestion(m.Descriptor(), entry.Key)))
		case spelled[field] != "":
			d.fail(entry.Errorf("is given twice, first as %s", spelled[field]))
		case resource.OutputOnly(field):
		case !entry.IsNull() && field.ContainingOneof() != nil && m.WhichOneof(field.ContainingOneof()) != nil:
			d.fail(entry.Errorf("cannot be given together with %s", m.WhichOneof(field.ContainingOneof()).JSONName()))
		default:
			spelled[field] = entry.Key
			d.field(m, field, entry.Node, at.field(field))
		}
	}
}

// Field returns the field that key names in camelCase or snake_case, or nil.
func Field(message protoreflect.MessageDescriptor, key string) protoreflect.FieldDescriptor {
	return cmp.Or(message.Fields().ByJSONName(key), message.Fields().ByName(protoreflect.Name(key)))
}

func (d *decoder) field(m protoreflect.Message, field protoreflect.FieldDescriptor, n yamlfile.Node, at position) {
	d.current.nodes[at.text] = n
	switch {
	case n.IsBlank() && (field.Message() != nil && !isSingleValue(field.Message()) || field.IsList()):
		// A key is left blank when the lines beneath it are commented out, so it must not
		// unset anything. A bare "gke:" still sets the cluster's kind.
		if oneof := field.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() && m.WhichOneof(oneof) == nil {
			m.Mutable(field)
		}
	case n.IsNull():
		d.null(n, at)
	case field.IsMap():
		d.mapping(m.Mutable(field).Map(), field.MapValue(), n, at)
	case field.IsList():
		d.list(m.Mutable(field).List(), field, n, at)
	default:
		if value, ok := d.value(m.NewField(field), field, n, at); ok {
			m.Set(field, value)
		}
	}
}

func (d *decoder) null(n yamlfile.Node, at position) {
	if n.IsBlank() {
		d.fail(n.Errorf("has no value; give one, or write null to unset it"))
	} else if !at.inList && at.text != "etag" { // Unsetting the etag would make the write unconditional.
		d.current.Unset = append(d.current.Unset, at.path)
	}
}

func (d *decoder) mapping(into protoreflect.Map, values protoreflect.FieldDescriptor, n yamlfile.Node, at position) {
	for _, entry := range d.entries(n) {
		at := at.key(entry.Key)
		d.current.nodes[at.text] = entry.Node
		if entry.IsNull() {
			d.null(entry.Node, at)
		} else if value, ok := d.value(into.NewValue(), values, entry.Node, at); ok {
			into.Set(protoreflect.ValueOfString(entry.Key).MapKey(), value)
		}
	}
}

func (d *decoder) list(into protoreflect.List, field protoreflect.FieldDescriptor, n yamlfile.Node, at position) {
	items, err := n.List()
	if err != nil {
		d.fail(err)
		return
	}
	if len(items) == 0 {
		d.null(n, at)
	}
	for i, item := range items {
		at := at.index(i)
		d.current.nodes[at.text] = item
		if value, ok := d.value(into.NewElement(), field, item, at); ok {
			into.Append(value)
		}
	}
}

// value reads a scalar, or a message into empty.
func (d *decoder) value(empty protoreflect.Value, field protoreflect.FieldDescriptor, n yamlfile.Node, at position) (protoreflect.Value, bool) {
	if field.Message() != nil {
		if whole := d.wellKnown(empty.Message().Interface(), n, at); whole != nil {
			return protoreflect.ValueOfMessage(whole.ProtoReflect()), true
		}
		d.message(empty.Message(), d.entries(n), at)
		return empty, true
	}
	value, err := Scalar(field, n)
	d.fail(err)
	return value, err == nil
}

// suggestion names the field that key most likely misspells, if one is close.
func suggestion(message protoreflect.MessageDescriptor, key string) string {
	names := make([]string, message.Fields().Len())
	for i := range names {
		names[i] = message.Fields().Get(i).JSONName()
	}
	if best := problem.Nearest(key, names); best != "" {
		return "; did you mean " + best + "?"
	}
	return ""
}
