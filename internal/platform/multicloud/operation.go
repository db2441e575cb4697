package multicloud

import (
	"cmp"
	"context"

	"cloud.google.com/go/gkemulticloud/apiv1/gkemulticloudpb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// Poll implements platform.Client.
func (c *client) Poll(ctx context.Context, ref platform.Ref, handle string) (platform.Progress, error) {
	answer, err := bind(c.operations(ref).GetOperation)(ctx, fields{"name": handle})
	if err != nil {
		return platform.Progress{}, err
	}
	operation := answer.(*longrunningpb.Operation)
	if !operation.GetDone() {
		return platform.Progress{Message: problem.Text(metadataOf(operation).GetStatusDetail())}, nil
	}
	return platform.Progress{Done: true, Percent: 100, Failure: failure(operation)}, nil
}

// Cancel implements platform.Canceller.
func (c *client) Cancel(ctx context.Context, ref platform.Ref, handle string) error {
	_, err := bind(c.operations(ref).CancelOperation)(ctx, fields{"name": handle})
	return err
}

func (c *client) operations(ref platform.Ref) longrunningpb.OperationsClient {
	return longrunningpb.NewOperationsClient(region{c, locationOf(ref)})
}

// failure returns nil unless the operation has failed.
func failure(operation *longrunningpb.Operation) *platform.Error {
	status := operation.GetError()
	if status == nil {
		return nil
	}
	message := cmp.Or(status.GetMessage(), metadataOf(operation).GetErrorDetail(), operation.GetName()+" failed without a message")
	return &platform.Error{Class: platform.Refused, Code: codes.Code(status.GetCode()), Message: problem.Text(message)}
}

func metadataOf(operation *longrunningpb.Operation) *gkemulticloudpb.OperationMetadata {
	metadata := new(gkemulticloudpb.OperationMetadata)
	_ = operation.GetMetadata().UnmarshalTo(metadata) // It only adds detail.
	return metadata
}
