package gke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	container "google.golang.org/api/container/v1beta1"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// List implements platform.Lister, with one call to GKE and one paged list from Compute.
func (c *client) List(ctx context.Context, query platform.Query, each func(platform.Listed) error) ([]string, error) {
	// The answer is read to its end first, so that a slow caller cannot time the request out.
	var list clusterList
	if err := c.get(ctx, "container", "v1beta1/"+c.session.Location("-")+"/clusters?prettyPrint=false", list.read); err != nil {
		return nil, classify(err)
	}
	unreachable, sizeOf := list.missingZones, c.listedSizes(ctx)
	for i, answer := range list.clusters {
		list.clusters[i] = nil
		listed, cluster, err := c.listedCluster(answer)
		if err != nil {
			// One odd cluster must not hide the others.
			unreachable = append(unreachable, fmt.Sprintf("the cluster %s (%v)", problem.Quote(cluster.Name), err))
			continue
		}
		if query.Whole {
			listed.Pools, listed.PoolsErr = listedPools(ctx, listed.Name, cluster, answer, sizeOf)
		}
		if err := each(listed); err != nil {
			return nil, err
		}
	}
	return unreachable, nil
}

// Pools implements platform.Lister. It reads the cluster, as a list of pools
// would not tell Autopilot's or the placeholder from the others.
func (c *client) Pools(ctx context.Context, ref platform.Ref) ([]platform.Listed, error) {
	readCtx, answer := google.KeepAnswer(ctx)
	cluster, err := c.api.Clusters.Get(c.name(ref)).Context(readCtx).Do()
	if err != nil {
		return nil, classify(err)
	}
	if cluster.Name == "" {
		return nil, errNameless
	}
	return listedPools(ctx, c.name(ref), cluster, answer.Bytes(), c.groupSize)
}

func (c *client) listedCluster(answer []byte) (platform.Listed, *container.Cluster, error) {
	cluster := new(container.Cluster)
	if json.Unmarshal(answer, cluster) != nil {
		// The decoder's error may quote the answer.
		return platform.Listed{}, cluster, errors.New("GKE's answer is not a cluster")
	}
	ref := platform.Ref{Location: cmp.Or(cluster.Location, cluster.Zone), ID: cluster.Name}
	observation, err := observeCluster(c.name(ref), cluster, answer)
	return platform.Listed{Location: ref.Location, ID: ref.ID, Observation: observation}, cluster, err
}

// listedPools reads the pools in a cluster's answer, given both decoded and as it was sent.
func listedPools(ctx context.Context, name string, cluster *container.Cluster, answer []byte, sizeOf sizer) ([]platform.Listed, error) {
	if cluster.Autopilot != nil && cluster.Autopilot.Enabled {
		return nil, nil
	}
	var sent struct {
		Pools []json.RawMessage `json:"nodePools"`
	}
	if err := json.Unmarshal(answer, &sent); err != nil {
		return nil, err
	}
	var pools []platform.Listed
	for i, pool := range cluster.NodePools {
		if isPlaceholder(pool, cluster.ResourceLabels[resource.MarkKey]) {
			continue
		}
		observation, err := observePool(name+"/nodePools/"+pool.Name, pool, sent.Pools[i])
		if err != nil {
			return nil, err
		}
		if err := addSize(ctx, observation, sizeOf); err != nil {
			return nil, err
		}
		pools = append(pools, platform.Listed{ID: pool.Name, Observation: observation})
	}
	return pools, nil
}

// clusterList is GKE's list of clusters, which has no pages. The official client
// would hold all of them decoded, beside a buffer of the whole answer.
type clusterList struct {
	clusters     []json.RawMessage
	missingZones []string
}

func (l *clusterList) read(answer *json.Decoder) error {
	return readMembers(answer, '{', func() error {
		key, err := answer.Token()
		switch {
		case err != nil:
			return err
		case key == "missingZones":
			return answer.Decode(&l.missingZones)
		case key != "clusters":
			return answer.Decode(new(json.RawMessage))
		}
		return readMembers(answer, '[', func() error {
			l.clusters = append(l.clusters, nil)
			return answer.Decode(&l.clusters[len(l.clusters)-1])
		})
	})
}

// readMembers calls read for each member of the next object or array.
func readMembers(answer *json.Decoder, opening json.Delim, read func() error) error {
	if token, err := answer.Token(); token != opening {
		return cmp.Or(err, errors.New("GKE's answer is not a list of clusters"))
	}
	for answer.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := answer.Token()
	return err
}
