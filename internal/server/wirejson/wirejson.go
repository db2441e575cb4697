// Package wirejson writes messages as protojson does, without white space, in a fraction of the time.
//
// protojson asks every declared field through reflection whether it is set, and
// a platform spec declares hundreds. The wire format has only those that are, so
// this package marshals first and translates the bytes.
package wirejson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Append appends m, which must be proto3, as compact JSON. Unlike protojson, it
// also writes a declared field that m holds among its unknown ones.
func Append(out []byte, m proto.Message) ([]byte, error) {
	e := encoders.Get().(*encoder)
	e.out, e.err = out, nil
	e.whole(m, "")
	out, err := e.out, e.err
	e.out, e.wire = nil, e.wire[:0]
	if cap(e.wire) <= maxKept {
		encoders.Put(e)
	}
	return out, err
}

// maxKept keeps one huge answer from holding its buffer for good.
const maxKept = 1 << 20

var errMalformed = errors.New("a field that was left encoded is malformed")

var encoders = sync.Pool{New: func() any { return new(encoder) }}

type encoder struct {
	out []byte
	err error
	// wire has the messages that are being written, and values their fields, outermost first.
	wire   []byte
	values []value
}

// value is one occurrence of a field on the wire.
type value struct {
	*field
	number uint64
	bytes  []byte
}

// whole writes m, as the content of an Any if typeURL is set.
func (e *encoder) whole(m proto.Message, typeURL string) {
	start := len(e.wire)
	// It sorts maps by key, as protojson does.
	wire, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(e.wire, m)
	if err != nil {
		e.err = err
		return
	}
	e.wire = wire
	e.message(layoutOf(m.ProtoReflect().Descriptor()), wire[start:], typeURL)
}

func (e *encoder) message(l *layout, wire []byte, typeURL string) {
	if l.wellKnown != nil {
		e.wellKnown(l, wire)
		return
	}
	e.out = append(e.out, '{')
	if typeURL != "" {
		e.out = append(appendString(append(e.out, `"@type":`...), []byte(typeURL)), ',')
	}
	start := len(e.values)
	e.values = e.read(e.values, l, wire)
	values := e.values[start:]
	// The wire is in the order of numbers, and JSON in that of declaration.
	for i := 1; i < len(values); i++ {
		if values[i-1].index > values[i].index {
			slices.SortStableFunc(values, func(a, b value) int { return a.index - b.index })
			break
		}
	}
	for i, v := range values {
		if i == 0 || values[i-1].field != v.field {
			e.out = append(e.out, v.opening...)
		}
		e.value(v)
		if i == len(values)-1 || values[i+1].field != v.field {
			e.out = append(e.out, v.closing...)
		}
		e.out = append(e.out, ',')
	}
	e.values = e.values[:start]
	if last := len(e.out) - 1; e.out[last] == ',' {
		e.out = e.out[:last]
	}
	e.out = append(e.out, '}')
}

func (e *encoder) value(v value) {
	switch {
	case v.isMap:
		e.entry(v.layout(), v.bytes)
	case v.layout != nil:
		e.message(v.layout(), v.bytes, "")
	default:
		e.out = appendScalar(e.out, v)
	}
}

// entry writes a map's key and value, both of which Go always marshals.
func (e *encoder) entry(l *layout, wire []byte) {
	pair := e.read(make([]value, 0, 2), l, wire)
	if len(pair) != 2 {
		e.err = errMalformed
		return
	}
	start := len(e.out)
	if e.value(pair[0]); e.out[start] != '"' {
		e.out = append(slices.Insert(e.out, start, '"'), '"')
	}
	e.out = append(e.out, ':')
	e.value(pair[1])
}

// wellKnown writes a type that has its own JSON form. It handles Timestamp and Any, which
// nearly every answer has, and leaves the others to protojson.
func (e *encoder) wellKnown(l *layout, wire []byte) {
	if l.wellKnown.Descriptor().Name() == "Timestamp" {
		if t, valid := e.timestamp(l, wire); valid {
			e.out = appendTime(e.out, t)
			return
		}
	}
	m := l.wellKnown.New().Interface()
	if err := proto.Unmarshal(wire, m); err != nil {
		e.err = err
		return
	}
	if packed, ok := m.(*anypb.Any); ok {
		if inner, err := packed.UnmarshalNew(); err == nil && layoutOf(inner.ProtoReflect().Descriptor()).wellKnown == nil {
			e.whole(inner, packed.GetTypeUrl())
			return
		}
	}
	encoded, err := protojson.Marshal(m)
	out := bytes.NewBuffer(e.out)
	e.err = cmp.Or(e.err, err, json.Compact(out, encoded))
	e.out = out.Bytes()
}

func (e *encoder) timestamp(l *layout, wire []byte) (_ time.Time, valid bool) {
	var stamp timestamppb.Timestamp
	for _, v := range e.read(make([]value, 0, 2), l, wire) {
		if v.index == 0 {
			stamp.Seconds = int64(v.number)
		} else {
			stamp.Nanos = int32(v.number)
		}
	}
	return stamp.AsTime(), stamp.IsValid()
}

// read appends the values of a message's known fields. A packed list gives one for each item.
func (e *encoder) read(values []value, l *layout, wire []byte) []value {
	for len(wire) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(wire)
		v, size := consume(number, kind, wire[max(tagSize, 0):])
		if tagSize < 0 || size < 0 {
			e.err = errMalformed
			break
		}
		wire = wire[tagSize+size:]
		switch v.field = l.field(number); {
		case v.field == nil:
		case kind == v.wireType:
			values = append(values, v)
		case kind == protowire.BytesType && v.isList:
			for packed := v.bytes; len(packed) > 0; packed = packed[size:] {
				var item value
				if item, size = consume(number, v.wireType, packed); size < 0 {
					e.err = errMalformed
					break
				}
				item.field = v.field
				values = append(values, item)
			}
		}
	}
	return values
}

func consume(number protowire.Number, kind protowire.Type, wire []byte) (v value, size int) {
	switch kind {
	case protowire.BytesType:
		v.bytes, size = protowire.ConsumeBytes(wire)
	case protowire.VarintType:
		v.number, size = protowire.ConsumeVarint(wire)
	case protowire.Fixed64Type:
		v.number, size = protowire.ConsumeFixed64(wire)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(wire)
		v.number = uint64(bits)
	default:
		size = protowire.ConsumeFieldValue(number, kind, wire)
	}
	return v, size
}
