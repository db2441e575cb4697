package multicloud

import (
	"context"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
)

// methods are the calls about one resource. Only clusters have config, and only attached ones enroll and manifest.
type methods struct {
	get, list, create, update, remove method
	config, enroll, manifest          method
}

// A method is a call of an official gRPC client. The five resources' requests
// differ in type and hardly in shape, so they are filled in by field name.
type method func(ctx context.Context, request fields) (proto.Message, error)

// fields are scalars and messages by their path in a request.
type fields map[string]any

func bind[Request, Answer proto.Message](call func(context.Context, Request, ...grpc.CallOption) (Answer, error)) method {
	return func(ctx context.Context, values fields) (proto.Message, error) {
		var request Request
		request = request.ProtoReflect().New().Interface().(Request)
		for path, value := range values {
			set(request, path, value)
		}
		return call(metadata.AppendToOutgoingContext(ctx, "x-goog-request-params", routing(request)), request)
	}
}

// routing returns the header by which Google's front end places a call. A
// request's first field is the name that it is about, or the resource that has it.
func routing(request proto.Message) string {
	first := request.ProtoReflect().Descriptor().Fields().ByNumber(1)
	path := string(first.Name())
	if first.Message() != nil {
		path += ".name"
	}
	return path + "=" + url.QueryEscape(text(request, path))
}

func pathIn(m proto.Message, path string) fieldpath.Path {
	return fieldpath.MustParse(m.ProtoReflect().Descriptor(), path)
}

func get(m proto.Message, path string) protoreflect.Value {
	value, _ := pathIn(m, path).Get(m)
	return value
}

func text(m proto.Message, path string) string { return get(m, path).String() }

// each returns the messages of a list.
func each(m proto.Message, path string) (messages []proto.Message) {
	for i, list := 0, get(m, path).List(); i < list.Len(); i++ {
		messages = append(messages, list.Get(i).Message().Interface())
	}
	return messages
}

func set(m proto.Message, path string, value any) {
	if message, ok := value.(proto.Message); ok {
		value = message.ProtoReflect()
	}
	pathIn(m, path).Set(m, protoreflect.ValueOf(value))
}
