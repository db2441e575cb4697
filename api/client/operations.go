package client

import (
	"context"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// Operation is what a write to a cluster, pool or template returns.
type Operation = longrunningpb.Operation

// Metadata returns an operation's phase, changes and steps.
func Metadata(op *Operation) *v1.OperationMetadata {
	metadata := &v1.OperationMetadata{}
	_ = op.GetMetadata().UnmarshalTo(metadata) // It stays empty if op is not fleetgate's.
	return metadata
}

// Wait returns op once it is done, and its error if it failed. It outlasts
// restarts of the server. If ctx ends first, the operation goes on.
//
// progress, unless nil, is called at the start and whenever the metadata changes.
func (c *Client) Wait(ctx context.Context, op *Operation, progress func(*v1.OperationMetadata)) (*Operation, error) {
	request := &longrunningpb.WaitOperationRequest{Name: op.GetName(), Timeout: durationpb.New(30 * time.Second)}
	if progress != nil {
		request.Timeout = durationpb.New(500 * time.Millisecond)
	}
	var shown *v1.OperationMetadata
	for outages := 0; ; {
		if metadata := Metadata(op); progress != nil && op.GetMetadata() != nil && !proto.Equal(metadata, shown) {
			shown = metadata
			progress(metadata)
		}
		if op.GetDone() {
			return op, status.ErrorProto(op.GetError())
		}
		switch latest, err := c.Operations.WaitOperation(ctx, request); {
		case err == nil:
			op, outages = latest, 0
		case !isOutage(err):
			return op, err
		default:
			if outages++; pause(ctx, outages, err) != nil {
				return op, ctx.Err()
			}
		}
	}
}

// Result waits for op, and returns its response, such as a *v1.Cluster.
func Result[M proto.Message](ctx context.Context, c *Client, op *Operation) (response M, err error) {
	if op, err = c.Wait(ctx, op, nil); err != nil {
		return response, err
	}
	response = response.ProtoReflect().New().Interface().(M)
	return response, op.GetResponse().UnmarshalTo(response)
}
