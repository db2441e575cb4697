package service

import (
	"context"
	"log/slog"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Guard checks each request against the permission that its RPC declares. The
// engine checks writes again under the lock, for what they turn out to change.
type Guard struct {
	Authorizer *iam.Authorizer
	Store      *store.Store
	Logger     *slog.Logger
}

// Authorize implements server.Guard.
func (g Guard) Authorize(ctx context.Context, method protoreflect.MethodDescriptor, request proto.Message) (context.Context, error) {
	r, err := ruleFor(method)
	if err != nil {
		return nil, err
	}
	access, err := g.Authorizer.Access(ctx, iam.CallerFrom(ctx))
	if err != nil {
		return nil, err
	}
	if isPlan(request) {
		access = access.ForPlan()
	}
	switch about := r.subjectOf(request); {
	case r.check == checkInHandler:
	case r.check == checkList:
		err = admitList(access, r.permission, about.name)
	case r.check == checkProvider:
		err = g.Authorizer.AuthorizeProvider(ctx, access, r.permission, about.name.ValidPrefix())
	case r.check == checkGet && r.collection.Contains(about.name):
		ctx, err = g.admitGet(ctx, access, r.permission, about.name)
	case about.creates && !r.collection.RootOrProject:
		err = g.admitCreate(ctx, access, r, about)
	default:
		err = g.Authorizer.Authorize(ctx, access, r.permission, about.name.ValidPrefix())
	}
	return iam.WithAccess(ctx, access), err
}

// isPlan reports whether a request stores nothing. A preflight calls the platform, and stores an operation.
func isPlan(request proto.Message) bool {
	write, ok := request.(writeRequest)
	return ok && write.GetValidateOnly() && !wantsPreflight(write)
}

// admitList refuses a list in a project where the caller can see nothing. A list
// across projects is never refused: it shows what the caller can get, which may be nothing.
func admitList(access iam.Access, permission string, pattern resource.Name) error {
	fixed, _, _ := strings.Cut(string(pattern)+"/", "/"+resource.Any+"/")
	parent := resource.Name(strings.TrimSuffix(fixed, "/"))
	if parent.Project() != "" && !access.Reaches(permission, parent.ValidPrefix()) {
		return access.Denied(permission, parent.ValidPrefix())
	}
	return nil
}

// encodedKey holds the resource that admitGet read, if it read one.
type encodedKey struct{}

// admitGet reads the whole object if a condition needs its labels, and so spares the handler a second read.
func (g Guard) admitGet(ctx context.Context, access iam.Access, permission string, name resource.Name) (context.Context, error) {
	err := access.Authorize(permission, name, func() (iam.Target, error) {
		encoded, err := g.Store.EncodedResource(ctx, name)
		if err != nil {
			return iam.Target{}, err
		}
		ctx = context.WithValue(ctx, encodedKey{}, encoded)
		return iam.Target{Name: name, Labels: encoded.Labels}, nil
	})
	return ctx, err
}

// Refused implements server.Guard.
func (g Guard) Refused(ctx context.Context, method protoreflect.MethodDescriptor, request proto.Message, why error) {
	var name resource.Name
	if r, err := ruleFor(method); err == nil {
		name = r.subjectOf(request).name.ValidPrefix()
	}
	what := string(method.Name())
	if write, ok := request.(writeRequest); ok && write.GetValidateOnly() {
		what += " (only a plan, with validateOnly)"
	}
	err := g.Authorizer.RecordRefusal(context.WithoutCancel(ctx), iam.CallerFrom(ctx), name, what+": "+why.Error())
	if err != nil {
		g.Logger.ErrorContext(ctx, "could not audit a refusal", "method", method.Name(), "refusal", why, "error", err)
	}
}
