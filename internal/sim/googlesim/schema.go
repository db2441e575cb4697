package googlesim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// Schema is the shape of a JSON value. It is read from the structs of Google's Go client,
// which are generated from the API's discovery document.
type Schema struct {
	kind   reflect.Kind
	quoted bool               // an int64, which travels as a string
	fields map[string]*Schema // of a message
	elem   *Schema            // of a list or map
}

// SchemaOf describes the client's struct T, which must not be recursive.
func SchemaOf[T any]() *Schema { return describe(reflect.TypeFor[T]()) }

func describe(t reflect.Type) *Schema {
	s := &Schema{kind: t.Kind()}
	switch s.kind {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Slice, reflect.Map:
		s.elem = describe(t.Elem())
	case reflect.Struct:
		s.fields = map[string]*Schema{}
		for field := range t.Fields() {
			if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
				s.fields[name] = describe(field.Type)
				s.fields[name].quoted = strings.HasSuffix(options, "string")
			}
		}
	default:
	}
	return s
}

// Decode reads a request's body as Google's front end does. It refuses unknown fields and wrong
// types, takes snake_case names and quoted numbers, drops nulls, and quotes int64 values.
func (s *Schema) Decode(body io.Reader) (simkit.Object, error) {
	data, err := io.ReadAll(body)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return simkit.Object{}, err
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&value) != nil {
		return nil, simkit.Errorf(codes.InvalidArgument, "Invalid JSON payload received.")
	}
	value, err = s.read("", value)
	return simkit.AsObject(value), err
}

func (s *Schema) read(path string, value any) (any, error) {
	switch v := value.(type) {
	case map[string]any:
		if s.kind == reflect.Struct || s.kind == reflect.Map {
			return s.readObject(path, v)
		}
	case []any:
		if s.kind == reflect.Slice {
			return s.readList(path, v)
		}
	default:
		if scalar, ok := s.readScalar(v); ok {
			return scalar, nil
		}
	}
	return nil, simkit.Errorf(codes.InvalidArgument, "Invalid value at '%s': %v", path, value)
}

var snakeJoint = regexp.MustCompile(`_[a-z0-9]`)

// CamelCase respells a field's name, or a dotted path, as JSON has it.
func CamelCase(name string) string {
	return snakeJoint.ReplaceAllStringFunc(name, func(joint string) string { return strings.ToUpper(joint[1:]) })
}

func (s *Schema) readObject(path string, object map[string]any) (any, error) {
	read := make(map[string]any, len(object))
	for key, value := range object {
		if s.kind == reflect.Struct && strings.Contains(key, "_") {
			key = CamelCase(key)
		}
		child := s.child(key)
		if child == nil {
			return nil, simkit.Errorf(codes.InvalidArgument,
				"Invalid JSON payload received. Unknown name %q at '%s': Cannot find field.", key, path)
		}
		if value == nil {
			continue
		}
		var err error
		if read[key], err = child.read(strings.TrimPrefix(path+"."+key, "."), value); err != nil {
			return nil, err
		}
	}
	return read, nil
}

func (s *Schema) readList(path string, list []any) (_ any, err error) {
	for i, item := range list {
		if list[i], err = s.elem.read(fmt.Sprintf("%s[%d]", path, i), item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s *Schema) readScalar(value any) (any, bool) {
	switch {
	case s.quoted:
		n, err := strconv.ParseInt(fmt.Sprint(value), 10, 64)
		return strconv.FormatInt(n, 10), err == nil
	case s.kind == reflect.Int64:
		n, err := strconv.ParseInt(fmt.Sprint(value), 10, 32)
		return float64(n), err == nil
	case s.kind == reflect.Float64:
		n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
		return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	}
	return value, reflect.TypeOf(value) == reflect.TypeFor[bool]() && s.kind == reflect.Bool ||
		reflect.TypeOf(value) == reflect.TypeFor[string]() && s.kind == reflect.String
}

func (s *Schema) child(key string) *Schema {
	if s.kind == reflect.Map {
		return s.elem
	}
	return s.fields[key]
}

// Prune removes what proto3 does not send: false, zero, and empty strings, lists and maps.
// Empty messages and unknown fields stay, and so do the fields for which keep is true.
func (s *Schema) Prune(object simkit.Object, keep func(parent, field string) bool) {
	s.prune("", object, keep)
}

func (s *Schema) prune(name string, value any, keep func(parent, field string) bool) {
	if list, ok := value.([]any); ok && s.kind == reflect.Slice {
		for _, item := range list {
			s.elem.prune(name, item, keep)
		}
	}
	object := simkit.AsObject(value)
	for key, value := range object {
		child := s.child(key)
		if child == nil {
			continue
		}
		child.prune(key, value, keep)
		if s.kind == reflect.Struct && child.isZero(value) && !keep(name, key) {
			delete(object, key)
		}
	}
}

func (s *Schema) isZero(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return s.kind == reflect.Map && len(v) == 0
	case []any:
		return len(v) == 0
	case string:
		return v == "" || s.quoted && v == "0"
	}
	return value == nil || reflect.ValueOf(value).IsZero()
}
