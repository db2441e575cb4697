package simkit

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Object is a JSON object, addressed by dotted paths. Platforms keep resources in this form so
// that fields which no client library knows yet survive. A nil Object reads as empty.
type Object map[string]any

// MustParse decodes JSON that the simulator wrote itself, and panics if it is invalid.
func MustParse[T ~string | ~[]byte](data T) Object {
	var o Object
	if err := json.Unmarshal([]byte(data), &o); err != nil {
		panic(fmt.Sprintf("simkit: %v", err))
	}
	return o
}

// JSON encodes the object, and panics if it holds something that JSON cannot.
func (o Object) JSON() json.RawMessage {
	data, err := json.Marshal(o)
	if err != nil {
		panic(fmt.Sprintf("simkit: %v", err))
	}
	return data
}

// Clone returns a deep copy, which is never nil.
func (o Object) Clone() Object { return AsObject(clone(o)) }

// Get returns the value at path, or nil.
func (o Object) Get(path string) any {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		return AsObject(o[key]).Get(rest)
	}
	return o[key]
}

// Has reports whether there is a value at path.
func (o Object) Has(path string) bool { return o.Get(path) != nil }

// Text returns the string at path, or "".
func (o Object) Text(path string) string {
	s, _ := o.Get(path).(string)
	return s
}

// Bool returns the boolean at path, or false.
func (o Object) Bool(path string) bool {
	b, _ := o.Get(path).(bool)
	return b
}

// Int returns the number at path, or 0.
func (o Object) Int(path string) int {
	n, _ := o.Get(path).(float64)
	return int(n)
}

// Object returns the object at path, not a copy, or nil.
func (o Object) Object(path string) Object { return AsObject(o.Get(path)) }

// Objects returns the objects of the list at path, not copies.
func (o Object) Objects(path string) []Object { return listOf(o.Get(path), AsObject) }

// Texts returns the strings of the list at path.
func (o Object) Texts(path string) []string {
	return listOf(o.Get(path), func(v any) string { return fmt.Sprint(v) })
}

// Set puts a deep copy of value at path, making parents as needed. Nil removes the value.
func (o Object) Set(path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	switch {
	case nested:
		if AsObject(o[key]) == nil && value != nil {
			o[key] = map[string]any{}
		}
		AsObject(o[key]).Set(rest, value)
	case value == nil:
		delete(o, key)
	default:
		o[key] = clone(value)
	}
}

// Default sets path unless it has a value.
func (o Object) Default(path string, value any) {
	if !o.Has(path) {
		o.Set(path, value)
	}
}

// AsObject returns v if it is a JSON object, or nil.
func AsObject(v any) Object {
	if o, ok := v.(Object); ok {
		return o
	}
	m, _ := v.(map[string]any)
	return m
}

// clone copies a value into the types that encoding/json decodes to.
func clone(value any) any {
	switch v := value.(type) {
	case Object:
		return clone(map[string]any(v))
	case map[string]any:
		copied := make(map[string]any, len(v))
		for key, child := range v {
			copied[key] = clone(child)
		}
		return copied
	case []any:
		return cloneList(v)
	case []Object:
		return cloneList(v)
	case []string:
		return cloneList(v)
	case int:
		return float64(v)
	}
	return value
}

func cloneList[T any](list []T) []any {
	copied := make([]any, len(list))
	for i, item := range list {
		copied[i] = clone(item)
	}
	return copied
}

func listOf[T any](value any, convert func(any) T) []T {
	items, _ := value.([]any)
	list := make([]T, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}
