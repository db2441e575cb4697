package wirejson

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func appendScalar(out []byte, v value) []byte {
	switch n := v.number; v.kind {
	case protoreflect.StringKind:
		return appendString(out, v.bytes)
	case protoreflect.BytesKind:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), v.bytes), '"')
	case protoreflect.BoolKind:
		return strconv.AppendBool(out, n != 0)
	case protoreflect.EnumKind:
		return appendEnum(out, v.enum, protoreflect.EnumNumber(n))
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return strconv.AppendInt(out, int64(int32(n)), 10)
	case protoreflect.Sint32Kind:
		return strconv.AppendInt(out, protowire.DecodeZigZag(n), 10)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return strconv.AppendUint(out, n, 10)
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return append(strconv.AppendInt(append(out, '"'), int64(n), 10), '"')
	case protoreflect.Sint64Kind:
		return append(strconv.AppendInt(append(out, '"'), protowire.DecodeZigZag(n), 10), '"')
	case protoreflect.FloatKind:
		return appendFloat(out, math.Float32frombits(uint32(n)))
	case protoreflect.DoubleKind:
		return appendFloat(out, math.Float64frombits(n))
	default:
		return append(strconv.AppendUint(append(out, '"'), n, 10), '"')
	}
}

func appendEnum(out []byte, enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) []byte {
	switch known := enum.Values().ByNumber(number); {
	case enum.FullName() == "google.protobuf.NullValue":
		return append(out, "null"...)
	case known == nil:
		return strconv.AppendInt(out, int64(number), 10)
	default:
		return append(append(append(out, '"'), known.Name()...), '"')
	}
}

func appendFloat[F float32 | float64](out []byte, number F) []byte {
	switch encoded, err := json.Marshal(number); {
	case err == nil:
		return append(out, encoded...)
	case number > 0:
		return append(out, `"Infinity"`...)
	case number < 0:
		return append(out, `"-Infinity"`...)
	default:
		return append(out, `"NaN"`...)
	}
}

// appendTime gives a fraction of 0, 3, 6 or 9 digits.
func appendTime(out []byte, t time.Time) []byte {
	out = t.AppendFormat(append(out, '"'), time.RFC3339Nano)
	if fraction := len(out) - bytes.LastIndexAny(out, ".:") - len(".Z"); t.Nanosecond() != 0 {
		out = append(append(out[:len(out)-1], "00"[:(9-fraction)%3]...), 'Z')
	}
	return append(out, '"')
}

// appendString takes valid UTF-8, which marshalling has checked.
func appendString(out, text []byte) []byte {
	const special, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	plain := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, plain = append(out, text[plain:i]...), i+1
		if at := strings.IndexByte(special, c); at >= 0 {
			out = append(out, '\\', escapes[at])
		} else {
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(append(out, text[plain:]...), '"')
}
