package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/akssim"
)

// Where the simulator serves each platform's own API.
const (
	gkeLocations  = "/v1/projects/sim-project/locations/"
	eksClusters   = "/clusters"
	aksClusters   = "/subscriptions/" + akssim.Subscription + "/resourceGroups/" + akssim.ResourceGroup + "/providers/Microsoft.ContainerService/managedClusters/"
	aksAPIVersion = "?api-version=2026-01-01"
)

// platformCall is a request to the simulator, such as a cloud's own console would make.
type platformCall struct{ method, path, body string }

// unmanaged makes the clusters that fleetgate can discover and import.
var unmanaged = []platformCall{
	{http.MethodPost, gkeLocations + "europe-west1-b/clusters", `{"cluster": {"name": "build-farm", "initialNodeCount": 6}}`},
	{http.MethodPost, gkeLocations + "us-central1-a/clusters", `{"cluster": {"name": "marketing-site", "initialNodeCount": 2, "initialClusterVersion": "1.31"}}`},
	{http.MethodPost, eksClusters, `{"name": "support-tools", "version": "1.32", "roleArn": "arn:aws:iam::123456789012:role/eks",
		"resourcesVpcConfig": {"subnetIds": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]}}`},
	{http.MethodPut, aksClusters + "intranet" + aksAPIVersion, `{"location": "westeurope", "identity": {"type": "SystemAssigned"},
		"properties": {"dnsPrefix": "intranet", "agentPoolProfiles": [{"name": "system", "mode": "System", "count": 3, "vmSize": "Standard_D4s_v5"}]}}`},
}

func (d *demo) createUnmanaged(ctx context.Context) error {
	return forEach(ctx, unmanaged, d.callPlatform)
}

// rehearse is the call of the simulator's rehearsal API that causes one sort of trouble.
func rehearse(clusterID, verb string) platformCall {
	return platformCall{method: http.MethodPost, path: "/rehearsal/clusters/" + clusterID + ":" + verb}
}

func (d *demo) callPlatform(ctx context.Context, call platformCall) error {
	request, err := http.NewRequestWithContext(ctx, call.method, d.simURL+call.path, strings.NewReader(call.body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", call.method, call.path, response.Status, answer)
	}
	return err
}
