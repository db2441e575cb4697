// Package rpc is what the gRPC and REST transports have in common: the shape of
// a call, its limits, and the way a field is named in an error.
package rpc

import (
	"context"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
)

const (
	// MaxRequestBytes limits a request's body or message. Responses have no limit.
	MaxRequestBytes = 4 << 20
	// MaxDepth limits how deep a request nests.
	MaxDepth = 64
	// MaxViolations is where the search for more faults in a request stops, so
	// that the answer to a huge bad request is still small and quick.
	MaxViolations = 100
)

// Input is a request that a transport has received and not yet read.
type Input interface {
	// Header returns the values of a header, whatever the letter case of name.
	Header(name string) []string
	// Decode reads the request into an empty message. Call it at most once.
	Decode(request proto.Message) error
}

// Handler answers a call. Its error is a *problem.Error.
type Handler func(ctx context.Context, input Input) (proto.Message, error)

// TooLarge returns the refusal of a request over MaxRequestBytes.
func TooLarge() error {
	return problem.New(problem.RequestTooLarge, "the request is over the limit of %d MiB", MaxRequestBytes>>20)
}

// Internal returns all that a caller learns of a fault of ours.
func Internal() *problem.Error {
	return problem.New(problem.Internal, "internal error; the server's log has the cause")
}

// HTTPRules returns the bindings in method's google.api.http option.
func HTTPRules(method protoreflect.MethodDescriptor) []*annotations.HttpRule {
	rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	if rule == nil {
		return nil
	}
	return append([]*annotations.HttpRule{rule}, rule.GetAdditionalBindings()...)
}
