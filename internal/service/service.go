// Package service has the RPC handlers, and the guard that admits callers to them.
// Writes go to the engine. Reads go to the store, and show what the caller may see.
package service

import (
	"context"
	"crypto/sha256"

	"cloud.google.com/go/iam/apiv1/iampb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/catalog"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Register adds every service to a server whose guard is a Guard.
func Register(server grpc.ServiceRegistrar, b *Backend) {
	v1.RegisterProviderServiceServer(server, &providers{catalogHandlers: catalogHandlers[*v1.Provider]{b, catalog.Providers(b.Store, b.Engine.Drivers)}})
	v1.RegisterProjectServiceServer(server, &projects{catalogHandlers: catalogHandlers[*v1.Project]{b, catalog.Projects(b.Store)}})
	v1.RegisterGuardrailServiceServer(server, newGuardrails(b))
	v1.RegisterBlueprintServiceServer(server, newBlueprints(b))
	v1.RegisterRolloutServiceServer(server, newRollouts(b))
	v1.RegisterWebhookServiceServer(server, newWebhooks(b))
	v1.RegisterClusterServiceServer(server, &clusters{objects: objects[*v1.Cluster]{b, resource.Cluster}})
	v1.RegisterNodePoolServiceServer(server, &nodePools{objects: objects[*v1.NodePool]{b, resource.NodePool}})
	v1.RegisterClusterTemplateServiceServer(server, &clusterTemplates{objects: objects[*v1.ClusterTemplate]{b, resource.Template}})
	v1.RegisterEventServiceServer(server, newEvents(b))
	v1.RegisterCallerServiceServer(server, callers{})

	ops := &operations{Backend: b}
	v1.RegisterOperationServiceServer(server, ops)
	longrunningpb.RegisterOperationsServer(server, ops)

	policies := &policies{authorizer: b.Authorizer}
	v1.RegisterPolicyServiceServer(server, policies)
	iampb.RegisterIAMPolicyServer(server, policies)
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

func byCaller(ctx context.Context) txn.Request {
	access := iam.AccessFrom(ctx)
	return txn.Request{
		Caller: access.Caller.Principal,
		Groups: access.Caller.Groups,
		Reason: access.Caller.Reason,
		Allow: func(permission string, name resource.Name, labels, clusterLabels map[string]string) error {
			return access.Check(permission, iam.NewTarget(name, labels, clusterLabels))
		},
	}
}

// request converts what all writes have in common.
func request(ctx context.Context, in writeRequest, etag string) txn.Request {
	req := byCaller(ctx)
	req.ID, req.ValidateOnly, req.Preflight, req.Etag = in.GetRequestId(), in.GetValidateOnly(), wantsPreflight(in), etag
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

func wantsPreflight(in writeRequest) bool {
	checked, ok := in.(interface{ GetPreflight() bool })
	return ok && checked.GetPreflight()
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
