package wirejson_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"cel.dev/expr/conformance/proto3"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/server/wirejson"
)

func requireAsProtojson(t *testing.T, m proto.Message) {
	t.Helper()
	spaced, err := protojson.Marshal(m)
	require.NoError(t, err)
	want := bytes.NewBufferString("before ")
	require.NoError(t, json.Compact(want, spaced))
	got, err := wirejson.Append([]byte("before "), m)
	require.NoError(t, err)
	require.Equal(t, want.String(), string(got))
}

func TestEveryMessageOfTheAPIComesOutAsProtojsonWritesIt(t *testing.T) {
	t.Parallel()
	count := 0
	for each := range protoregistry.GlobalTypes.RangeMessages {
		if !strings.HasPrefix(string(each.Descriptor().FullName()), "fleetgate.") {
			continue
		}
		count++
		for seed := range uint64(8) {
			requireAsProtojson(t, dice{rand.New(rand.NewPCG(seed, 0))}.fill(each.New(), 3).Interface())
		}
	}
	require.Greater(t, count, 400)
}

// CEL's test message has every kind of field, in lists and maps too.
func TestEveryKindOfFieldComesOutAsProtojsonWritesIt(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		requireAsProtojson(t, d.fill(new(proto3.TestAllTypes).ProtoReflect(), 1).Interface())
		requireAsProtojson(t, d.fill(new(longrunningpb.Operation).ProtoReflect(), 3).Interface())
	}
	requireAsProtojson(t, &emptypb.Empty{})
	requireAsProtojson(t, (*v1.Cluster)(nil))
}

func TestUnknownFieldsAreLeftOut(t *testing.T) {
	t.Parallel()
	cluster := &v1.Cluster{Name: "web"}
	newer := protowire.AppendString(protowire.AppendTag(nil, 9999, protowire.BytesType), "newer")
	ofAnotherType := protowire.AppendVarint(protowire.AppendTag(newer, 1, protowire.VarintType), 7)
	cluster.ProtoReflect().SetUnknown(ofAnotherType)
	requireAsProtojson(t, cluster)
}

func TestAFieldThatIsLeftEncodedComesOutInItsPlace(t *testing.T) {
	t.Parallel()
	encoded, err := proto.Marshal(&v1.Cluster{Uid: "u"})
	require.NoError(t, err)
	cluster := &v1.Cluster{Name: "web", Etag: "e"}
	cluster.ProtoReflect().SetUnknown(encoded)
	got, err := wirejson.Append(nil, cluster)
	require.NoError(t, err)
	require.Equal(t, `{"name":"web","uid":"u","etag":"e"}`, string(got))

	cluster.ProtoReflect().SetUnknown(encoded[:len(encoded)-1])
	_, err = wirejson.Append(nil, cluster)
	require.ErrorContains(t, err, "malformed")
}

func TestWhatJSONCannotHoldIsAnError(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]proto.Message{
		"invalid UTF-8":   &v1.Cluster{Name: "\xff"},
		"a time too late": &v1.Cluster{CreateTime: &timestamppb.Timestamp{Seconds: math.MaxInt64}},
		"an unknown type": &longrunningpb.Operation{Metadata: &anypb.Any{TypeUrl: "type.googleapis.com/nobody.Knows"}},
	} {
		_, err := wirejson.Append(nil, m)
		require.Error(t, err, name)
	}
}

// dice fill messages with awkward values.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) fill(m protoreflect.Message, depth int) protoreflect.Message {
	if special := d.wellKnown(m.Interface(), depth); special != nil {
		return special.ProtoReflect()
	}
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len() && depth >= 0; i++ {
		switch field := fields.Get(i); {
		case d.IntN(2) == 0:
		case field.IsList():
			for list := m.Mutable(field).List(); d.IntN(3) > 0; {
				list.Append(d.value(field, list.NewElement(), depth))
			}
		case field.IsMap():
			for entries := m.Mutable(field).Map(); d.IntN(3) > 0; {
				entries.Set(d.value(field.MapKey(), protoreflect.Value{}, 0).MapKey(), d.value(field.MapValue(), entries.NewValue(), depth))
			}
		default:
			m.Set(field, d.value(field, m.NewField(field), depth))
		}
	}
	return m
}

func (d dice) wellKnown(m proto.Message, depth int) proto.Message {
	switch m.(type) {
	case *timestamppb.Timestamp:
		return &timestamppb.Timestamp{Seconds: pick[int64](d, 0, -62135596800, 253402300799, 1798211000), Nanos: pick[int32](d, 0, 1, 120_000, 5e8, 999_999_999)}
	case *durationpb.Duration:
		return &durationpb.Duration{Seconds: d.Int64N(100), Nanos: pick[int32](d, 0, 5e8)}
	case *fieldmaskpb.FieldMask:
		return &fieldmaskpb.FieldMask{Paths: []string{"node_count", "labels"}}
	case *structpb.Value:
		value, _ := structpb.NewValue(pick[any](d, nil, 1.5, "a, b", []any{true, map[string]any{"b": 1, "a": ""}}))
		return value
	case *anypb.Any:
		inner := pick[proto.Message](d, &v1.OperationMetadata{}, &v1.NodePool{}, &emptypb.Empty{}, &durationpb.Duration{})
		packed, _ := anypb.New(d.fill(inner.ProtoReflect(), depth-1).Interface())
		return pick(d, packed, packed, &anypb.Any{})
	}
	return nil
}

func (d dice) value(field protoreflect.FieldDescriptor, blank protoreflect.Value, depth int) protoreflect.Value {
	whole := pick[int64](d, 0, 1, -1, 300, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64)
	fraction := pick(d, 0, math.Copysign(0, -1), 0.1, -2.5, 1e21, 1e-7, 123456789.125, math.Inf(1), math.Inf(-1), math.NaN())
	text := pick(d, "", "a", "b,", `"quoted" \ slash`, "\x00\x1f\b\f\n\r\t\x7f", "<é&\u2028😀\uFFFD>")
	switch field.Kind() {
	case protoreflect.MessageKind:
		return protoreflect.ValueOfMessage(d.fill(blank.Message(), depth-1))
	case protoreflect.StringKind:
		return protoreflect.ValueOf(text)
	case protoreflect.BytesKind:
		return protoreflect.ValueOf([]byte(text))
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(whole > 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(protoreflect.EnumNumber(whole))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOf(int32(whole))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(uint32(whole))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOf(uint64(whole))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(fraction))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(fraction)
	default:
		return protoreflect.ValueOf(whole)
	}
}
