package google

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Object is a JSON object on its way to becoming a request.
type Object = map[string]any

// ToObject returns a platform spec as the platform spells it.
func ToObject(spec proto.Message) (Object, error) {
	encoded, err := protojson.Marshal(spec)
	if err != nil {
		return nil, err
	}
	var object Object
	err = json.Unmarshal(encoded, &object)
	return object, err
}

// Put stores value at a dotted path, making the objects on the way.
func Put(object Object, path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		object[key] = value
		return
	}
	if object[key] == nil {
		object[key] = Object{}
	}
	Put(object[key].(Object), rest, value)
}

// ToSpec reads a platform's answer into a spec. It drops what the spec has no
// field for: secrets, and whatever the platform has added since.
func ToSpec(answer []byte, spec proto.Message) error {
	if (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(answer, spec) != nil {
		// The decoder's error may quote the answer.
		return fmt.Errorf("the platform's answer is not a %s", spec.ProtoReflect().Descriptor().Name())
	}
	return nil
}

// ToStruct returns the official struct that goes on the wire as object, with
// each false, zero and empty value that object holds.
func ToStruct[T any](object Object) (*T, error) {
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	result := new(T)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(result); err != nil {
		return nil, err
	}
	forceSend(reflect.ValueOf(result), object)
	return result, nil
}

// forceSend lists in ForceSendFields, at any depth, each field that source has.
func forceSend(value reflect.Value, source any) {
	value = reflect.Indirect(value)
	object, _ := source.(Object)
	switch value.Kind() {
	case reflect.Slice:
		if elements := reflect.ValueOf(source); elements.Kind() == reflect.Slice {
			for i := range elements.Len() {
				forceSend(value.Index(i), elements.Index(i).Interface())
			}
		}
	case reflect.Map:
		for key, entry := range object {
			// A map's entries cannot be changed in place.
			key, copied := reflect.ValueOf(key), reflect.New(value.Type().Elem()).Elem()
			copied.Set(value.MapIndex(key))
			forceSend(copied, entry)
			value.SetMapIndex(key, copied)
		}
	case reflect.Struct:
		forced := value.FieldByName("ForceSendFields")
		for field, inner := range value.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if object[key] != nil {
				forced.Set(reflect.Append(forced, reflect.ValueOf(field.Name)))
				forceSend(inner, object[key])
			}
		}
	}
}
