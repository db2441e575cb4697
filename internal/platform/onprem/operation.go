package onprem

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	gkeonprem "google.golang.org/api/gkeonprem/v1"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// Poll implements platform.Client.
func (c *client) Poll(ctx context.Context, _ platform.Ref, handle string) (platform.Progress, error) {
	operation, err := c.operations.Get(handle).Context(ctx).Do()
	switch {
	case err != nil:
		return platform.Progress{}, classify(err)
	case !operation.Done:
		return progress(operation), nil
	case operation.Error != nil:
		return platform.Progress{Done: true, Failure: failure(operation)}, nil
	}
	return platform.Progress{Done: true, Percent: 100}, nil
}

// Cancel implements platform.Canceller.
func (c *client) Cancel(ctx context.Context, _ platform.Ref, handle string) error {
	if _, err := c.operations.Cancel(handle, &gkeonprem.CancelOperationRequest{}).Context(ctx).Do(); err != nil {
		return classify(err)
	}
	return nil
}

// progress counts an operation's stages, and names the one that is running.
func progress(operation *gkeonprem.Operation) platform.Progress {
	var metadata gkeonprem.OperationMetadata
	_ = json.Unmarshal(operation.Metadata, &metadata) // It is only for show.

	stages := cmp.Or(metadata.Progress, &gkeonprem.OperationProgress{}).Stages
	done, message := 0, metadata.StatusMessage
	for _, stage := range stages {
		switch stage.State {
		case "SUCCEEDED":
			done++
		case "RUNNING":
			message = cmp.Or(message, "stage "+strings.ToLower(strings.ReplaceAll(stage.Stage, "_", " ")))
		}
	}
	if metadata.ControlPlaneDisconnected {
		message = "the control plane is disconnected from Google Cloud, as it may be for a while during an upgrade"
	}
	return platform.Progress{Percent: int32(100 * done / max(len(stages), 1)), Message: problem.Text(message)}
}
