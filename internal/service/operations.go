package service

import (
	"context"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	defaultWait = time.Minute
	maxWait     = 5 * time.Minute
	// waitMargin lets a wait answer just before the caller's own deadline.
	waitMargin = 100 * time.Millisecond
)

// operations serves both our OperationService and google.longrunning.Operations.
type operations struct {
	v1.UnsafeOperationServiceServer
	engine *engine.Engine
	store  *store.Store
}

func (h *operations) find(ctx context.Context, text string) (*resource.Operation, error) {
	name, err := resource.Operations.Parse("name", text)
	if err != nil {
		return nil, err
	}
	return h.store.Operation(ctx, name)
}

func (h *operations) GetOperation(ctx context.Context, in *longrunningpb.GetOperationRequest) (*longrunningpb.Operation, error) {
	op, err := h.find(ctx, in.GetName())
	if err != nil {
		return nil, err
	}
	return op.Message()
}

func (h *operations) ListOperations(ctx context.Context, in *longrunningpb.ListOperationsRequest) (*longrunningpb.ListOperationsResponse, error) {
	// Google's clients name the collection, and our route names its parent.
	project, err := resource.Projects.ParsePattern("name", in.GetName())
	if parent, ok := strings.CutSuffix(in.GetName(), "/operations"); ok && err != nil {
		project, err = resource.Projects.ParsePattern("name", parent)
	}
	if err != nil {
		return nil, err
	}
	found, next, err := paged(in, resource.Operations.Segment, project,
		func(page store.Page) ([]*resource.Operation, error) { return h.store.Operations(ctx, page) },
		func(op *resource.Operation) string { return strconv.FormatInt(op.Seq, 10) })
	if err == nil && len(found) == 0 {
		err = checkParent(ctx, h.store, project)
	}
	response := &longrunningpb.ListOperationsResponse{NextPageToken: next}
	for _, op := range found {
		message, err := op.Message()
		if err != nil {
			return nil, err
		}
		response.Operations = append(response.Operations, message)
	}
	return response, err
}

func (h *operations) WaitOperation(ctx context.Context, in *longrunningpb.WaitOperationRequest) (*longrunningpb.Operation, error) {
	timeout := defaultWait
	if in.GetTimeout() != nil {
		timeout = min(in.GetTimeout().AsDuration(), maxWait)
	}
	if timeout < 0 {
		return nil, problem.Invalid("timeout", "%s must be 0s or more", timeout)
	}
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)-waitMargin)
	}
	op, err := h.find(ctx, in.GetName())
	if err != nil {
		return nil, err
	}
	if op, err = h.engine.Wait(ctx, op, timeout); err != nil {
		return nil, err
	}
	return op.Message()
}

func (h *operations) CancelOperation(ctx context.Context, in *longrunningpb.CancelOperationRequest) (*emptypb.Empty, error) {
	op, err := h.find(ctx, in.GetName())
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, h.engine.Cancel(ctx, engine.Request{Caller: iam.CallerFrom(ctx).Principal}, op)
}

func (h *operations) DeleteOperation(ctx context.Context, in *longrunningpb.DeleteOperationRequest) (*emptypb.Empty, error) {
	op, err := h.find(ctx, in.GetName())
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, h.engine.Forget(ctx, engine.Request{Caller: iam.CallerFrom(ctx).Principal}, op)
}
