// Package service has the RPC handlers. They only convert: writes go to the
// engine, and reads to the store.
package service

import (
	"context"
	"crypto/sha256"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Register adds every service to a server.
func Register(server grpc.ServiceRegistrar, e *engine.Engine, s *store.Store) {
	v1.RegisterProviderServiceServer(server, &providers{entries: entries[*v1.Provider]{e.Providers(), s}, engine: e})
	v1.RegisterProjectServiceServer(server, &projects{entries: entries[*v1.Project]{e.Projects(), s}})
	v1.RegisterClusterServiceServer(server, &clusters{objects: objects[*v1.Cluster]{resource.Cluster, e, s}})
	v1.RegisterNodePoolServiceServer(server, &nodePools{objects: objects[*v1.NodePool]{resource.NodePool, e, s}})

	ops := &operations{engine: e, store: s}
	v1.RegisterOperationServiceServer(server, ops)
	longrunningpb.RegisterOperationsServer(server, ops)
}

type (
	writeRequest interface {
		proto.Message
		GetRequestId() string
		GetValidateOnly() bool
	}
	updateRequest interface {
		writeRequest
		GetUpdateMask() *fieldmaskpb.FieldMask
		GetAllowMissing() bool
	}
	// namedRequest is a write that names its resource instead of carrying it.
	namedRequest interface {
		writeRequest
		GetName() string
		GetEtag() string
	}
	deleteRequest interface {
		namedRequest
		GetAllowMissing() bool
	}
)

// request converts what all writes have in common.
func request(ctx context.Context, in writeRequest, etag string) engine.Request {
	req := engine.Request{Caller: iam.CallerFrom(ctx).Principal, ID: in.GetRequestId(), ValidateOnly: in.GetValidateOnly(), Etag: etag}
	if lenient, ok := in.(interface{ GetAllowMissing() bool }); ok {
		req.AllowMissing = lenient.GetAllowMissing()
	}
	if req.ID != "" {
		// Marshalling fails only on invalid UTF-8, which the server has refused by now.
		encoded, _ := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(proto.MessageName(in)), in)
		digest := sha256.Sum256(encoded)
		req.Digest = digest[:]
	}
	return req
}

func requireBody(c *resource.Collection, body proto.Message) error {
	if !body.ProtoReflect().IsValid() {
		return problem.Invalid(c.Field(), "is required")
	}
	return nil
}

// parseUpdate returns the name and the mask of an update.
func parseUpdate(c *resource.Collection, in updateRequest, body resource.Message) (resource.Name, resource.Mask, error) {
	name, err := c.Parse(c.Field()+".name", body.GetName())
	if err != nil {
		return "", resource.Mask{}, err
	}
	mask, err := resource.ParseMask(body.ProtoReflect().Descriptor(), in.GetUpdateMask().GetPaths())
	return name, mask, err
}
