// Package fieldpath parses, merges and diffs field paths over protoreflect.
//
// A path names a field at any depth, or one key of a map. Lists are whole
// values: no path reaches inside one. So are times, durations and free-form JSON.
// Map keys must be strings.
package fieldpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Segment is one field, or one key of a map field.
type Segment struct {
	Field protoreflect.FieldDescriptor
	Key   string
	Keyed bool
}

// Path leads from a message to one of its values. It is never empty.
type Path []Segment

// Parse resolves text against a message. Field names may be in snake_case or
// camelCase. Map keys keep their spelling and may stand in backticks; the key
// of a map of scalars needs none, even if it holds dots. Errors leave keys out,
// since they may be of any length.
func Parse(message protoreflect.MessageDescriptor, text string) (Path, error) {
	var path Path
	for more := true; more; {
		if message == nil || len(path) > 0 && isWellKnown(message) {
			return nil, fmt.Errorf("%s has no fields of its own", path.Fields())
		}
		var name string
		name, text, more = strings.Cut(text, ".")
		segment := Segment{Field: fieldNamed(message, name)}
		switch {
		case segment.Field == nil:
			return nil, fmt.Errorf("%s has no field %.80q", message.Name(), name)
		case more && segment.Field.IsList():
			return nil, fmt.Errorf("%s is a list, which is replaced as a whole", path.Child(segment).Fields())
		case more && segment.Field.IsMap():
			var err error
			if segment.Key, text, more, err = cutKey(text, segment.Field); err != nil {
				return nil, fmt.Errorf("%s: %w", path.Child(segment).Fields(), err)
			}
			segment.Keyed = true
		}
		path = append(path, segment)
		message = segment.value().Message()
	}
	return path, nil
}

// MustParse is Parse for paths that are written in the source.
func MustParse(message protoreflect.MessageDescriptor, text string) Path {
	path, err := Parse(message, text)
	if err != nil {
		panic(fmt.Sprintf("fieldpath: %q: %v", text, err))
	}
	return path
}

// isWellKnown reports whether message is a type such as Timestamp or Struct, whose JSON does not show its fields.
func isWellKnown(message protoreflect.MessageDescriptor) bool {
	return message.FullName().Parent() == "google.protobuf"
}

// maxNameLength is above that of any field's name, in any spelling.
const maxNameLength = 200

func fieldNamed(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	if field := message.Fields().ByName(protoreflect.Name(name)); field != nil {
		return field
	}
	if field := message.Fields().ByJSONName(name); field != nil {
		return field
	}
	// Libraries that convert a mask go by the letters alone: osDiskSizeGB
	// becomes os_disk_size_g_b, and os_disk_size_gb becomes osDiskSizeGb.
	if len(name) > maxNameLength {
		return nil
	}
	converted := camelCase(name)
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if derived := camelCase(string(field.Name())); derived != field.JSONName() && (name == derived || converted == field.JSONName()) {
			return field
		}
	}
	return nil
}

// camelCase returns the JSON name that protobuf derives from a field's name.
func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

func cutKey(text string, field protoreflect.FieldDescriptor) (key, rest string, more bool, err error) {
	if quoted, ok := strings.CutPrefix(text, "`"); ok {
		return cutQuoted(quoted)
	}
	key = text
	if values := field.MapValue().Message(); values != nil && !isWellKnown(values) {
		key, rest, more = strings.Cut(text, ".")
	}
	if key == "" || key == "*" {
		return "", "", false, errors.New("name one key, or the map itself for all of them")
	}
	return key, rest, more, nil
}

// cutQuoted reads up to the closing backtick. A doubled backtick stands for one.
func cutQuoted(text string) (key, rest string, more bool, err error) {
	var b strings.Builder
	for {
		part, after, closed := strings.Cut(text, "`")
		if !closed {
			return "", "", false, errors.New("the key's backtick is not closed")
		}
		b.WriteString(part)
		var doubled bool
		if text, doubled = strings.CutPrefix(after, "`"); !doubled {
			break
		}
		b.WriteByte('`')
	}
	if rest, more = strings.CutPrefix(text, "."); !more && rest != "" {
		return "", "", false, errors.New("only a dot may follow the key's closing backtick")
	}
	return b.String(), rest, more, nil
}

// value describes what the segment leads to.
func (s Segment) value() protoreflect.FieldDescriptor {
	if s.Keyed {
		return s.Field.MapValue()
	}
	return s.Field
}

// String returns the canonical form, which Parse reads back.
func (p Path) String() string { return p.format(protoreflect.FieldDescriptor.TextName) }

// CamelCase returns the path as JSON and manifests spell it. Parse reads that back too.
func (p Path) CamelCase() string { return p.format(protoreflect.FieldDescriptor.JSONName) }

// ToCamelCase respells a path, which may have list indexes, as that of a violation does.
// Text that is no path in message stays as it is.
func ToCamelCase(message protoreflect.MessageDescriptor, text string) string {
	if path, err := Parse(message, text); err == nil {
		return path.CamelCase()
	}
	list, rest, _ := strings.Cut(text, "[")
	path, err := Parse(message, list)
	if err != nil || !path.Last().Field.IsList() {
		return text
	}
	if index, field, more := strings.Cut(rest, "]."); more {
		rest = index + "]." + ToCamelCase(path.Last().Field.Message(), field)
	}
	return path.CamelCase() + "[" + rest
}

func (p Path) format(name func(protoreflect.FieldDescriptor) string) string {
	var b strings.Builder
	for i, segment := range p {
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(name(segment.Field))
		if segment.Keyed {
			b.WriteByte('.')
			b.WriteString(QuoteKey(segment.Key))
		}
	}
	return b.String()
}

// QuoteKey formats a map key for a path, in backticks if it needs them.
func QuoteKey(key string) string {
	odd := func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if key != "" && !strings.ContainsFunc(key, odd) {
		return key
	}
	return "`" + strings.ReplaceAll(key, "`", "``") + "`"
}

// Fields returns the path without its map keys, as tables of rules spell it.
func (p Path) Fields() string {
	names := make([]string, len(p))
	for i, segment := range p {
		names[i] = string(segment.Field.Name())
	}
	return strings.Join(names, ".")
}

// In reports whether p is one of the given fields or lies beneath one. They are
// spelled as Fields spells them.
func (p Path) In(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool {
		for _, segment := range p {
			name, rest, more := strings.Cut(field, ".")
			if name != string(segment.Field.Name()) || !more {
				return name == string(segment.Field.Name())
			}
			field = rest
		}
		return false
	})
}

// Covers reports whether other is p or lies beneath it.
func (p Path) Covers(other Path) bool {
	if len(p) > len(other) {
		return false
	}
	for i, segment := range p {
		if segment.Field != other[i].Field || segment.Keyed && segment != other[i] {
			return false
		}
	}
	return true
}

// IsBlock reports whether p leads to one message that has fields of its own.
func (p Path) IsBlock() bool {
	value := p.Last().value()
	return !value.IsList() && !value.IsMap() && value.Message() != nil && !isWellKnown(value.Message())
}

// Last returns the segment that the path ends with.
func (p Path) Last() Segment { return p[len(p)-1] }

// Child returns a longer path that shares no memory with p.
func (p Path) Child(segment Segment) Path { return append(slices.Clip(p), segment) }

// Strings formats each path.
func Strings(paths []Path) []string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = path.String()
	}
	return texts
}
