package gke

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"

	"google.golang.org/api/googleapi"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// conditionSizeUnknown is the type of the condition on a pool whose size could not be read.
const conditionSizeUnknown = "NodeCountUnknown"

// Only the path of a group's URL is used, so that the token goes to no host that an answer names.
var groupPath = regexp.MustCompile(`/projects/[\w.:-]+/zones/[\w-]+/instanceGroupManagers/[\w-]+$`)

// addSize gives a pool's observation its live size, which only Compute Engine
// knows, or else a condition.
func (c *client) addSize(ctx context.Context, observation *platform.Observation) error {
	pool := asPool(observation.Spec)
	var total int32
	for _, url := range pool.GetGke().GetInstanceGroupUrls() {
		size, err := c.groupSize(ctx, url)
		if err == nil {
			total += size
			continue
		}
		cause := google.Classify(err)
		if cause.Class == platform.RateLimited || ctx.Err() != nil {
			return cause
		}
		observation.Conditions = append(observation.Conditions, &v1.Condition{
			Type:    conditionSizeUnknown,
			Message: "the pool's size could not be read from Compute Engine (it takes compute.instanceGroupManagers.get): " + cause.Message,
		})
		return nil
	}
	pool.NodeCount = &total
	return nil
}

// groupSize makes the one Compute call that we need by hand, as the official
// package is very large and slow to build.
func (c *client) groupSize(ctx context.Context, url string) (int32, error) {
	path := groupPath.FindString(url)
	if path == "" {
		return 0, fmt.Errorf("%s is not an instance group", problem.Quote(url))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.session.URL("compute")+"compute/v1"+path, nil)
	if err != nil {
		return 0, err
	}
	response, err := c.session.HTTP.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return 0, err
	}
	var group struct {
		TargetSize int32 `json:"targetSize"`
	}
	err = json.NewDecoder(response.Body).Decode(&group)
	return group.TargetSize, err
}
