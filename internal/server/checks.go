package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

// checkInput refuses a request that holds what no field may, or breaks a rule in its proto.
func checkInput(ctx context.Context, c *call, next step) error {
	var check inputCheck
	check.message(c.request.ProtoReflect())
	// Fields and map entries are visited in no particular order.
	slices.SortStableFunc(check.violations, func(a, b problem.Violation) int { return strings.Compare(a.Field, b.Field) })
	if err := check.rules(c.request); err != nil {
		return err
	}
	if err := check.violations.Err(); err != nil {
		return err
	}
	return next(ctx, c)
}

// inputCheck finds unknown fields and enum numbers, and text that Postgres cannot store.
type inputCheck struct {
	violations problem.Violations
	// at leads to the value that is being checked. Nearly every value is right, so it becomes text only for one that is not.
	at []pathStep
}

// pathStep is a field and, in a list or map, the index or key.
type pathStep struct {
	field protoreflect.FieldDescriptor
	index int
	key   string
}

func (c *inputCheck) add(format string, args ...any) {
	var path rpc.Path
	for _, step := range c.at {
		switch path = path.Field(step.field.Name()); {
		case step.field.IsMap():
			path = path.Key(step.key)
		case step.field.IsList():
			path = path.Index(step.index)
		}
	}
	c.violations.Add(path.String(), format, args...)
}

func (c *inputCheck) message(message protoreflect.Message) {
	for unknown := message.GetUnknown(); len(unknown) > 0; {
		number, _, size := protowire.ConsumeField(unknown)
		if size < 0 {
			break
		}
		c.add("%s has no field number %d of this type; the client may be newer than the server", message.Descriptor().FullName(), number)
		unknown = unknown[size:]
	}
	message.Range(c.field)
}

func (c *inputCheck) field(field protoreflect.FieldDescriptor, value protoreflect.Value) (more bool) {
	depth := len(c.at)
	c.at = append(c.at, pathStep{field: field})
	switch {
	case field.IsMap():
		for key, entry := range value.Map().Range {
			c.at[depth].key = key.String()
			if fault := textFault(key.String()); fault != "" {
				c.add("the key %s", fault)
			}
			c.value(field.MapValue(), entry)
		}
	case field.IsList():
		for i := range value.List().Len() {
			c.at[depth].index = i
			c.value(field, value.List().Get(i))
		}
	default:
		c.value(field, value)
	}
	c.at = c.at[:depth]
	return true
}

func (c *inputCheck) value(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch {
	case field.Message() != nil:
		c.message(value.Message())
	case field.Enum() != nil && field.Enum().Values().ByNumber(value.Enum()) == nil:
		c.add("%d is not one of %s", value.Enum(), rpc.EnumChoices(field.Enum()))
	case field.Kind() == protoreflect.StringKind:
		if fault := textFault(value.String()); fault != "" {
			c.add("%s", fault)
		}
	}
}

func textFault(text string) string {
	switch {
	case !utf8.ValidString(text):
		return problem.Quote(text) + " is not valid UTF-8"
	case strings.Contains(text, "\x00"):
		return problem.Quote(text) + " must not contain a NUL character"
	default:
		return ""
	}
}

// rules adds what protovalidate finds in fields that have no violation yet.
func (c *inputCheck) rules(request proto.Message) error {
	err := protovalidate.Validate(request)
	broken, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok {
		return err
	}
	earlier := c.violations
	for _, each := range broken.Violations {
		path := rpc.Path(protovalidate.FieldPathString(each.Proto.GetField()))
		if !slices.ContainsFunc(earlier, func(v problem.Violation) bool { return v.Field == path.String() }) {
			c.violations.Add(path.String(), "%s%s", each.Proto.GetMessage(), badValue(each.FieldValue))
		}
	}
	return nil
}

func badValue(value protoreflect.Value) string {
	switch value := value.Interface().(type) {
	case string:
		return ", got " + problem.Quote(value)
	case int32, int64, uint32, uint64, float32, float64:
		return fmt.Sprint(", got ", value)
	default:
		return ""
	}
}
