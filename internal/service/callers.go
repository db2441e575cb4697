package service

import (
	"context"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
)

type callers struct{ v1.UnsafeCallerServiceServer }

func (callers) GetCaller(ctx context.Context, _ *v1.GetCallerRequest) (*v1.Caller, error) {
	caller := iam.CallerFrom(ctx)
	return &v1.Caller{Principal: caller.Principal, Groups: caller.Groups}, nil
}
