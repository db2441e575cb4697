package service

import (
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	optionsv1 "github.com/fleetgate/fleetgate/api/fleetgate/options/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// check is how the guard authorizes an RPC.
type check int

const (
	// checkNamed authorizes against the resource that the request names.
	checkNamed check = iota
	// checkGet is checkNamed for the Get of a resource on a platform, which reads it only once.
	checkGet
	// checkCreate authorizes against the resource that the request would create.
	checkCreate
	// checkUpdate authorizes against the resource in the body, which allow_missing may create.
	checkUpdate
	// checkList requires that the caller may see something in the parent.
	checkList
	// checkProvider also accepts a binding in a project that may use the provider.
	checkProvider
	// checkInHandler is for operations: only the handler knows their target. GetCaller has none.
	checkInHandler
)

// rule is what the guard needs to know of one RPC. It follows from the RPC's permission option.
type rule struct {
	permission string
	check      check
	// collection is the permission's. It is nil for policies, events and operations.
	collection *resource.Collection
	// The request's fields, or nil. name holds the name of the resource, or that of its parent.
	name, id, body protoreflect.FieldDescriptor
}

// rules has the rule of each of our RPCs, or nil for one that does not follow the conventions.
var rules = sync.OnceValue(func() map[protoreflect.FullName]*rule {
	all := map[protoreflect.FullName]*rule{}
	protoregistry.GlobalFiles.RangeFilesByPackage("fleetgate.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			methods := file.Services().Get(i).Methods()
			for j := range methods.Len() {
				all[methods.Get(j).FullName()] = newRule(methods.Get(j))
			}
		}
		return true
	})
	return all
})

func ruleFor(method protoreflect.MethodDescriptor) (*rule, error) {
	if r := rules()[method.FullName()]; r != nil {
		return r, nil
	}
	return nil, problem.New(problem.PermissionDenied, "%s declares no permission or names no resource, so nobody may call it", method.FullName())
}

func newRule(method protoreflect.MethodDescriptor) *rule {
	r := &rule{permission: proto.GetExtension(method.Options(), optionsv1.E_Permission).(string)}
	if !iam.IsPermission(r.permission) {
		return nil
	}
	segment, action := resource.SplitPermission(r.permission)
	fields := method.Input().Fields()
	for _, name := range []protoreflect.Name{"resource", "parent", "name"} {
		if field := fields.ByName(name); field != nil {
			r.name = field
		}
	}
	for _, c := range resource.Collections {
		if c.Segment == segment {
			r.collection, r.id = c, fields.ByTextName(c.Field()+"_id")
			if body := fields.ByTextName(c.Field()); body != nil && body.Message() == c.Descriptor() {
				r.body = body
			}
		}
	}

	switch {
	case action == resource.List:
		r.check = checkList
	case segment == resource.Operations.Segment || r.permission == iam.GetCaller:
		r.check = checkInHandler
	case action == resource.Create && r.body != nil:
		r.check = checkCreate
	case r.name == nil && r.body != nil:
		r.check = checkUpdate
	case r.name == nil:
		return nil
	case iam.IsShared(r.permission):
		r.check = checkProvider
	case r.collection != nil && r.collection.OnPlatform() && method.Output() == r.collection.Descriptor():
		r.check = checkGet
	}
	return r
}

// subject is what a request is about.
type subject struct {
	// name is the caller's text, and may be malformed.
	name resource.Name
	// creates says that the request creates the resource if it does not exist, from body.
	creates bool
	body    resource.Message
}

func (r *rule) subjectOf(request proto.Message) subject {
	m := request.ProtoReflect()
	text := func(field protoreflect.FieldDescriptor) string {
		if field == nil {
			return ""
		}
		return m.Get(field).String()
	}
	name := resource.Name(text(r.name))
	if r.check != checkCreate && r.check != checkUpdate {
		return subject{name: name}
	}
	body := m.Get(r.body).Message().Interface().(resource.Message)
	if r.check == checkUpdate {
		update, ok := request.(updateRequest)
		return subject{resource.Name(body.GetName()), ok && update.GetAllowMissing(), body}
	}
	id := text(r.id)
	if id == "" {
		id = r.collection.NewIDWithPrefix(idPrefix(request)) // The handler generates one of the same form.
	}
	return subject{r.collection.Name(name, id), true, body}
}
