package manifest

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// Scalar reads n as the type of field, whatever it looks like.
func Scalar(field protoreflect.FieldDescriptor, n yamlfile.Node) (protoreflect.Value, error) {
	text, err := n.Text()
	if err != nil {
		return protoreflect.Value{}, err
	}
	value, ok, want := parse(field, text)
	if !ok {
		return value, n.Errorf("%s must be %s", problem.Quote(text), want)
	}
	return value, nil
}

// parse reads text as field's type. want completes "must be …".
func parse(field protoreflect.FieldDescriptor, text string) (value protoreflect.Value, ok bool, want string) {
	switch field.Kind() {
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(text), true, "text"
	case protoreflect.BoolKind:
		b, ok := booleans[strings.ToLower(text)]
		return protoreflect.ValueOfBool(b), ok, "true or false"
	case protoreflect.Int32Kind:
		i, err := strconv.ParseInt(wholePart(text), 10, 32)
		return protoreflect.ValueOfInt32(int32(i)), err == nil, "a whole number of at most 32 bits"
	case protoreflect.Int64Kind:
		i, err := strconv.ParseInt(wholePart(text), 10, 64)
		return protoreflect.ValueOfInt64(i), err == nil, "a whole number of at most 64 bits"
	case protoreflect.Uint32Kind:
		u, err := strconv.ParseUint(wholePart(text), 10, 32)
		return protoreflect.ValueOfUint32(uint32(u)), err == nil, "a whole number of at most 32 bits, without a sign"
	case protoreflect.Uint64Kind:
		u, err := strconv.ParseUint(wholePart(text), 10, 64)
		return protoreflect.ValueOfUint64(u), err == nil, "a whole number of at most 64 bits, without a sign"
	case protoreflect.FloatKind:
		f, ok := finite(text, 32)
		return protoreflect.ValueOfFloat32(float32(f)), ok, "a number"
	case protoreflect.DoubleKind:
		f, ok := finite(text, 64)
		return protoreflect.ValueOfFloat64(f), ok, "a number"
	case protoreflect.BytesKind:
		data, err := base64.StdEncoding.DecodeString(text)
		return protoreflect.ValueOfBytes(data), err == nil, "in base64"
	case protoreflect.EnumKind:
		return parseEnum(field.Enum().Values(), text)
	default:
		return value, false, "left out, since a manifest cannot hold a " + field.Kind().String()
	}
}

// wholePart lets 3.0 be 3, as it is over REST.
func wholePart(text string) string { return strings.TrimSuffix(text, ".0") }

func finite(text string, bits int) (float64, bool) {
	f, err := strconv.ParseFloat(text, bits)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

func parseEnum(values protoreflect.EnumValueDescriptors, text string) (value protoreflect.Value, ok bool, want string) {
	if found := values.ByName(protoreflect.Name(strings.ToUpper(text))); found != nil {
		return protoreflect.ValueOfEnum(found.Number()), true, ""
	}
	var names []string
	for i := 1; i < values.Len(); i++ { // The first is the unspecified one.
		names = append(names, string(values.Get(i).Name()))
	}
	return value, false, "one of " + strings.Join(names, ", ")
}
