package gke

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"sync"

	gkev1 "github.com/fleetgate/fleetgate/api/fleetgate/gke/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/platform/transport"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Compute's two calls are made by hand, as its official package is very large and slow to build.

// conditionSizeUnknown is the type of the condition on a pool whose size could not be read.
const conditionSizeUnknown = "NodeCountUnknown"

// Only the path of a group's URL is used, so that the token goes to no host that an answer names.
// The submatch identifies a group in a list, since a URL may have the project's id or its number.
var groupPath = regexp.MustCompile(`/projects/[\w.:-]+/(zones/[\w-]+/instanceGroupManagers/[\w-]+)$`)

// A group is an instance group manager, which holds a pool's nodes in one zone.
type group struct {
	SelfLink   string `json:"selfLink"`
	TargetSize int32  `json:"targetSize"`
}

// A groupSizeFunc returns the size of the group at a URL.
type groupSizeFunc func(ctx context.Context, link string) (int32, error)

// addSize gives a pool's observation its live size, which only Compute Engine
// knows. If it cannot be read, the pool gets a condition instead.
func addSize(ctx context.Context, observation *platform.Observation, sizeOf groupSizeFunc) error {
	pool := resource.AsPool(observation.Spec)
	var total int32
	for _, link := range countedGroups(pool.GetGke()) {
		size, err := sizeOf(ctx, link)
		if err == nil {
			total += size
			continue
		}
		// Compute's other classes are never passed on: its 404 would say that the pool is gone.
		cause := google.Classify(err)
		switch {
		case cause.Class == platform.RateLimited:
			return cause
		case ctx.Err() != nil:
			return ctx.Err()
		}
		observation.Conditions = append(observation.Conditions, &v1.Condition{
			Type:    conditionSizeUnknown,
			Message: "the pool's size could not be read from Compute Engine (it takes compute.instanceGroupManagers.get and .list): " + cause.Message,
		})
		return nil
	}
	pool.NodeCount = &total
	return nil
}

// countedGroups returns the URLs of the groups that make up a pool's size. During a blue-green
// upgrade a pool has two full sets. The old one counts until GKE starts to delete it.
func countedGroups(pool *gkev1.NodePool) []string {
	upgrade := pool.GetUpdateInfo().GetBlueGreenInfo()
	spare := upgrade.GetGreenInstanceGroupUrls()
	if upgrade.GetPhase() == "DELETING_BLUE_POOL" {
		spare = upgrade.GetBlueInstanceGroupUrls()
	}
	if counted := without(pool.GetInstanceGroupUrls(), spare); len(counted) > 0 {
		return counted
	}
	return pool.GetInstanceGroupUrls()
}

// groupSize is the groupSizeFunc that makes a call for each group.
func (c *client) groupSize(ctx context.Context, link string) (int32, error) {
	path := groupPath.FindString(link)
	if path == "" {
		return 0, fmt.Errorf("%s is not an instance group", problem.Quote(link))
	}
	var g group
	err := c.get(ctx, "compute", "compute/v1"+path, func(answer *json.Decoder) error { return answer.Decode(&g) })
	if err == nil && g.SelfLink == "" { // It would read as a size of zero.
		return 0, fmt.Errorf("the answer for %s is not an instance group", problem.Quote(link))
	}
	return g.TargetSize, err
}

// listedSizes returns a groupSizeFunc that lists the project's groups when it is first asked,
// and calls failed once if that fails.
func (c *client) listedSizes(ctx context.Context, failed func(error)) groupSizeFunc {
	list := sync.OnceValues(func() (map[string]int32, error) {
		sizes, err := c.listGroups(ctx)
		if err != nil {
			failed(err)
		}
		return sizes, err
	})
	return func(_ context.Context, link string) (int32, error) {
		sizes, err := list()
		if err != nil {
			return 0, err
		}
		if match := groupPath.FindStringSubmatch(link); match != nil {
			if size, listed := sizes[match[1]]; listed {
				return size, nil
			}
		}
		return 0, fmt.Errorf("%s is not among the project's instance groups", problem.Quote(link))
	}
}

func (c *client) listGroups(ctx context.Context) (map[string]int32, error) {
	sizes, query := map[string]int32{}, url.Values{"prettyPrint": {"false"}}
	err := transport.ReadPages(ctx, func(ctx context.Context, token string) (string, error) {
		if token != "" {
			query.Set("pageToken", token)
		}
		var page struct {
			Items map[string]struct {
				Groups []group `json:"instanceGroupManagers"`
			} `json:"items"`
			NextPageToken string `json:"nextPageToken"`
		}
		path := "compute/v1/projects/" + c.session.Project + "/aggregated/instanceGroupManagers?" + query.Encode()
		if err := c.get(ctx, "compute", path, func(answer *json.Decoder) error { return answer.Decode(&page) }); err != nil {
			return "", err
		}
		for _, scope := range page.Items {
			for _, g := range scope.Groups {
				if match := groupPath.FindStringSubmatch(g.SelfLink); match != nil {
					sizes[match[1]] = g.TargetSize
				}
			}
		}
		return page.NextPageToken, nil
	})
	return sizes, err
}
