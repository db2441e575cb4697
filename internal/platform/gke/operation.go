package gke

import (
	"cmp"
	"context"
	"strings"

	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// Poll implements platform.Client.
func (c *client) Poll(ctx context.Context, ref platform.Ref, handle string) (platform.Progress, error) {
	operation, err := c.api.Operations.Get(c.operationName(ref, handle)).Context(ctx).Do()
	if err != nil {
		return platform.Progress{}, classify(err)
	}
	if operation.Status != "DONE" {
		return platform.Progress{Percent: percent(operation.Progress), Message: problem.Text(operation.Detail)}, nil
	}
	return platform.Progress{Done: true, Percent: 100, Failure: failure(operation)}, nil
}

// Cancel implements platform.Canceller. GKE can stop only node upgrades.
func (c *client) Cancel(ctx context.Context, ref platform.Ref, handle string) error {
	_, err := c.api.Operations.Cancel(c.operationName(ref, handle), &container.CancelOperationRequest{}).Context(ctx).Do()
	if err != nil {
		return classify(err)
	}
	return nil
}

func (c *client) operationName(ref platform.Ref, handle string) string {
	return c.session.Location(cmp.Or(ref.Cluster, &ref).Location) + "/operations/" + handle
}

// failure reads a finished operation's error, or the older statusMessage.
func failure(operation *container.Operation) *platform.Error {
	status := cmp.Or(operation.Error, &container.Status{})
	message := cmp.Or(status.Message, operation.StatusMessage)
	if message == "" && status.Code == 0 {
		return nil
	}
	return &platform.Error{
		Class:   platform.Refused,
		Code:    codes.Code(status.Code),
		Message: problem.Text(cmp.Or(message, operation.Name+" failed without a message")),
	}
}

// percent adds up the metrics that come in pairs: X or X_DONE, and X_TOTAL.
func percent(progress *container.OperationProgress) int32 {
	if progress == nil {
		return 0
	}
	metrics := map[string]int64{}
	for _, metric := range progress.Metrics {
		metrics[strings.ToUpper(strings.ReplaceAll(metric.Name, " ", "_"))] = metric.IntValue
	}
	var done, total int64
	for name, value := range metrics {
		if stem, ok := strings.CutSuffix(name, "_TOTAL"); ok {
			done += min(value, max(metrics[stem], metrics[stem+"_DONE"]))
			total += value
		}
	}
	return int32(100 * done / max(total, 1))
}
