package server

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// Guard decides whether a caller may make a request. The request may be only partly decoded.
type Guard interface {
	// Authorize returns a context that carries the caller's iam.Access.
	Authorize(ctx context.Context, method protoreflect.MethodDescriptor, request proto.Message) (context.Context, error)
	// Refused is told of each write that was denied, by Authorize or by its handler.
	Refused(ctx context.Context, method protoreflect.MethodDescriptor, request proto.Message, why error)
}

// twins are our services that declare the routes and permissions of Google's.
var twins = map[protoreflect.FullName]protoreflect.ServiceDescriptor{
	"google.longrunning.Operations": v1.File_fleetgate_v1_operation_proto.Services().ByName("OperationService"),
	"google.iam.v1.IAMPolicy":       v1.File_fleetgate_v1_policy_service_proto.Services().ByName("PolicyService"),
}

// declared returns the method whose options govern the given one.
func declared(method protoreflect.MethodDescriptor) protoreflect.MethodDescriptor {
	if twin := twins[method.Parent().FullName()]; twin != nil {
		return cmp.Or(twin.Methods().ByName(method.Name()), method)
	}
	return method
}

// authorize decodes the request, since only that says what it is about, and
// reports its faults only to a caller who has the permission.
func (s *Server) authorize(ctx context.Context, c *call, next step) error {
	undecodable := c.input.Decode(ctx, c.request, c.reserve)
	if undecodable != nil && proto.Size(c.request) == 0 {
		// None of it was read, as when it is too large, so it is about no resource.
		return undecodable
	}
	// The reason is read here, so that the record of a refusal has it too.
	reason, badReason := reasonOf(c)
	if reason != "" {
		caller := iam.CallerFrom(ctx)
		caller.Reason = reason
		ctx = iam.WithCaller(ctx, caller)
	}
	admitted, err := s.config.Guard.Authorize(ctx, c.method, c.request)
	switch {
	case err != nil:
	case undecodable != nil:
		err = undecodable
	case badReason != nil:
		err = badReason
	default:
		err = next(admitted, c)
	}
	denied := problem.Is(err, problem.PermissionDenied) || problem.Is(err, problem.ProjectNotAllowed)
	if denied && !isRead(c.method) {
		s.config.Guard.Refused(ctx, c.method, c.request, err)
	}
	return err
}
