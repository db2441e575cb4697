package demo

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// incident is something that happens to a cluster on its platform.
type incident struct {
	cluster string
	cause   []platformCall
	noticed func(*v1.Cluster) bool
}

var incidents = []incident{
	{"projects/data/clusters/warehouse-prod", []platformCall{
		{http.MethodPut, gkeLocations + "europe-west4-a/clusters/warehouse-prod", `{"update": {"desiredVerticalPodAutoscaling": {"enabled": false}}}`},
		{http.MethodPost, gkeLocations + "europe-west4-a/clusters/warehouse-prod/nodePools/general:setSize", `{"nodeCount": 7}`},
	}, hasDrift},
	{"projects/payments/clusters/checkout-staging", []platformCall{
		{http.MethodPost, eksClusters + "/checkout-staging/update-config", `{"resourcesVpcConfig": {"endpointPublicAccess": true}}`},
	}, hasDrift},
	{"projects/data/clusters/reports-prod", []platformCall{
		{http.MethodPatch, aksClusters + "reports-prod" + aksAPIVersion, `{"tags": {"team": "finance"}}`},
	}, hasDrift},
	{"projects/data/clusters/inference", []platformCall{rehearse("inference", "degrade")}, isDegraded},
}

func hasDrift(c *v1.Cluster) bool   { return len(c.GetStatus().GetDrift()) > 0 }
func isDegraded(c *v1.Cluster) bool { return c.GetState() == v1.State_DEGRADED }

func (d *demo) causeTrouble(ctx context.Context) error {
	if err := forEach(as(ctx, onCall, ""), incidents, d.causeIncident); err != nil {
		return err
	}

	failing, err := d.upgrade(as(ctx, onCall, "Catch up with staging"), "projects/data/clusters/streams-prod", "1.34", rehearse("streams-prod", "fail"))
	if err != nil {
		return err
	}
	if _, err = d.api.Wait(ctx, failing); !errors.As(err, new(*client.OperationError)) {
		return errors.Join(fmt.Errorf("%s did not fail as rehearsed", failing.GetName()), err)
	}

	// The simulator holds this one, so that there is always an operation to look at.
	_, err = d.upgrade(as(ctx, onCall, "Try 1.34 before production"), "projects/data/clusters/warehouse-staging", "1.34", rehearse("warehouse-staging", "hold"))
	return err
}

// causeIncident has fleetgate read the cluster until it notices: it does not believe a read that contradicts a recent write.
func (d *demo) causeIncident(ctx context.Context, i incident) error {
	for _, call := range i.cause {
		if err := d.callPlatform(ctx, call); err != nil {
			return err
		}
	}
	return poll(ctx, func() (bool, error) {
		op, err := d.api.Clusters.ReconcileCluster(ctx, &v1.ReconcileClusterRequest{Name: i.cluster, Mode: v1.ReconcileMode_REFRESH})
		if err != nil {
			return false, err
		}
		cluster, err := client.Result[*v1.Cluster](ctx, d.api, op)
		return i.noticed(cluster), err
	})
}

// upgrade starts an upgrade that will meet the rehearsed trouble.
func (d *demo) upgrade(ctx context.Context, cluster, version string, trouble platformCall) (*client.Operation, error) {
	if err := d.callPlatform(ctx, trouble); err != nil {
		return nil, err
	}
	return d.api.Clusters.UpdateCluster(ctx, &v1.UpdateClusterRequest{Cluster: &v1.Cluster{Name: cluster, Version: &version}})
}
