package query

import (
	"context"
	"time"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Kubeconfig returns a cluster's kubeconfig, after writing to the audit log that it was handed out.
func (q *Querier) Kubeconfig(ctx context.Context, req txn.Request, name resource.Name, admin bool) (string, error) {
	f, o, err := q.txns.ReadLocked(ctx, name)
	if err != nil {
		return "", err
	}
	message := "without credentials"
	if admin {
		message = "with an administrator's key"
		if err := req.Authorize(o.Type.Permission(resource.Administer), name, o.Fields); err != nil {
			return "", err
		}
	}
	config, err := queryObject(ctx, q, f, o, "make a kubeconfig",
		func(ctx context.Context, generator platform.KubeconfigGenerator, found *platform.Observation) (*platform.Kubeconfig, error) {
			return generator.Kubeconfig(ctx, f.Ref(o), found, admin)
		})
	if err != nil {
		return "", err
	}
	err = q.txns.Store.Write(ctx, name, func(tx *store.Tx) error {
		tx.Emit(&v1.Event{
			Time: timestamppb.New(f.Now), Type: v1.Event_KUBECONFIG_GENERATED, Target: string(name), Actor: req.Caller, Reason: req.Reason, Message: message,
		}, o.Fields.GetLabels())
		return nil
	})
	if err != nil {
		return "", err
	}
	return config.YAML("fleetgate_" + name.Project().ID() + "_" + name.ID())
}

// UpstreamPolicy reads the IAM policy that the platform keeps on a resource.
func (q *Querier) UpstreamPolicy(ctx context.Context, name resource.Name) (*iampb.Policy, error) {
	f, o, err := q.txns.ReadLocked(ctx, name)
	if err != nil {
		return nil, err
	}
	return queryObject(ctx, q, f, o, "keep IAM policies",
		func(ctx context.Context, policies platform.PolicyClient, _ *platform.Observation) (*iampb.Policy, error) {
			return policies.Policy(ctx, f.Ref(o))
		})
}

// queryObject is upstream.Query about one object, after checking that it exists and is ours.
func queryObject[C, T any](ctx context.Context, q *Querier, f *family.Family, o *resource.Object, action string, query func(context.Context, C, *platform.Observation) (T, error)) (none T, _ error) {
	if !family.WasCreated(o) {
		return none, problem.New(problem.WrongState, "%s is %s; it must exist to %s", o.Name, o.BaseState, action)
	}
	return upstream.Query(ctx, q.clients, o.Provider, f.KindInfo(o), action, func(ctx context.Context, client *upstream.Client, capable C) (T, error) {
		observed, err := upstream.NewReader(client, f, time.Now()).Observe(ctx, o)
		switch {
		case err != nil:
			return none, err
		case observed.Own == nil:
			return none, family.ErrMissing(o, observed)
		}
		return upstream.Call(ctx, client, "inspect", func(ctx context.Context) (T, error) { return query(ctx, capable, observed.Own) })
	})
}
