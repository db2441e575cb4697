package remote

import (
	"context"
	"encoding/json"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// jsonObject is a request in the API's JSON.
type jsonObject = map[string]any

// invoke calls a method that every type has in the same shape, such as Get in GetCluster.
func (s *session) invoke(ctx context.Context, t resourceType, verb string, request jsonObject) (proto.Message, error) {
	return s.invokeWithBody(ctx, t.of, verb, request, nil)
}

// invokeWithBody is invoke for a request that carries a whole resource, unless body is nil. The
// resource does not pass through JSON, which would drop the fields that only the server knows.
// paths are the mask of an update.
func (s *session) invokeWithBody(ctx context.Context, c *resource.Collection, verb string, request jsonObject, body proto.Message, paths ...string) (proto.Message, error) {
	service, method := string(c.Descriptor().FullName())+"Service", verb+string(c.Descriptor().Name())
	if verb == "List" {
		method += "s"
	}
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + method))
	if err != nil {
		return nil, err
	}
	in, err := protoregistry.GlobalTypes.FindMessageByName(found.(protoreflect.MethodDescriptor).Input().FullName())
	if err != nil {
		return nil, err
	}
	out, err := protoregistry.GlobalTypes.FindMessageByName(found.(protoreflect.MethodDescriptor).Output().FullName())
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	message, answer := in.New().Interface(), out.New().Interface()
	if err := protojson.Unmarshal(data, message); err != nil {
		return nil, err
	}
	if validateOnly := in.Descriptor().Fields().ByName("validate_only"); s.dryRun && validateOnly != nil {
		message.ProtoReflect().Set(validateOnly, protoreflect.ValueOfBool(true))
	}
	if body != nil {
		m, fields := message.ProtoReflect(), in.Descriptor().Fields()
		m.Set(fields.ByTextName(c.Field()), protoreflect.ValueOf(body.ProtoReflect()))
		if mask := fields.ByName("update_mask"); mask != nil {
			m.Set(mask, protoreflect.ValueOf((&fieldmaskpb.FieldMask{Paths: paths}).ProtoReflect()))
		}
	}
	return answer, s.client.Conn().Invoke(ctx, "/"+service+"/"+method, message, answer)
}

// each lists what is in the parents, and reads a page only when it is needed. The parent is ignored for the types that have none.
func (s *session) each(ctx context.Context, t resourceType, filter string, parents ...string) iter.Seq2[proto.Message, error] {
	return func(yield func(proto.Message, error) bool) {
		for _, parent := range parents {
			request := jsonObject{"filter": filter, "pageSize": pageSize}
			if t.inProject() {
				request["parent"] = parent
			}
			for request["pageToken"] != "" {
				answer, err := s.invoke(ctx, t, "List", request)
				if err != nil {
					yield(nil, err)
					return
				}
				page := answer.ProtoReflect()
				items := page.Get(page.Descriptor().Fields().ByJSONName(t.collection())).List()
				for i := range items.Len() {
					if !yield(items.Get(i).Message().Interface(), nil) {
						return
					}
				}
				request["pageToken"] = answer.(interface{ GetNextPageToken() string }).GetNextPageToken()
			}
		}
	}
}

// eachInScope lists what --project and --root select. What is at the root covers every project, so it is always among that.
func (s *session) eachInScope(ctx context.Context, t resourceType, filter string) iter.Seq2[proto.Message, error] {
	switch {
	case !t.of.RootOrProject:
		return s.each(ctx, t, filter, s.listParent(t.pattern))
	case s.root:
		return s.each(ctx, t, filter, "")
	}
	return s.each(ctx, t, filter, "", s.listParent(t.pattern))
}

func (s *session) listAll(ctx context.Context, t resourceType, parent, filter string) ([]proto.Message, error) {
	return firstOf(math.MaxUint, s.each(ctx, t, filter, parent))
}

func (s *session) listInScope(ctx context.Context, t resourceType, filter string) ([]proto.Message, error) {
	return firstOf(math.MaxUint, s.eachInScope(ctx, t, filter))
}

// clustersAndPools returns the cluster that args names and its pools, or without one all that are in scope.
func (s *session) clustersAndPools(ctx context.Context, args []string, clusterFilter, poolFilter string) (clusters, pools []proto.Message, err error) {
	parent := s.listParent(poolType.pattern)
	if len(args) == 0 {
		clusters, err = s.listInScope(ctx, clusterType, clusterFilter)
	} else if parent, err = s.fullName(clusterType.pattern, args[0]); err == nil {
		clusters = make([]proto.Message, 1)
		clusters[0], err = s.invoke(ctx, clusterType, "Get", jsonObject{"name": parent})
	}
	if err != nil {
		return nil, nil, err
	}
	pools, err = s.listAll(ctx, poolType, parent, poolFilter)
	return clusters, pools, err
}

const pageSize = 1000

// invokeAndFinish invokes a method that returns an operation, waits for that unless --no-wait, and prints it.
func (s *session) invokeAndFinish(ctx context.Context, t resourceType, verb string, request jsonObject) error {
	op, err := s.invoke(ctx, t, verb, request)
	if err != nil {
		return err
	}
	return s.finish(ctx, op.(*client.Operation))
}
