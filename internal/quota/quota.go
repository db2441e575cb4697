// Package quota holds each project to its quota of clusters and nodes.
package quota

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/admission"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Check refuses a write that raises its project's usage past the quota. It locks the
// project until the write commits, so that no two writes take the same room.
func Check(ctx context.Context, w *admission.Write) error {
	if w.Project.GetQuota() == nil || isImport(w.Operation) || !family.OperationKindOf(w.Operation).Writes() {
		return nil // What a platform already runs is recorded, whatever the quota.
	}
	before, after := w.StoredUsage(), w.Usage()
	added := family.Usage{Clusters: max(0, after.Clusters-before.Clusters), Nodes: max(0, after.Nodes-before.Nodes)}
	if added == (family.Usage{}) {
		return nil
	}
	project, name := w.Project, w.Root().Name.Project()
	if !w.DryRun {
		var err error
		if project, err = store.Projects.Lock(ctx, w.Tx, name); err != nil {
			return err
		}
	}
	others, err := w.Tx.UsageBeside(ctx, w.Root())
	if err != nil {
		return err
	}
	quota := project.GetQuota()
	if quota == nil {
		return nil
	}
	if others.Uncounted > 0 && added.Nodes > 0 && quota.MaxNodes != nil {
		counting := problem.New(problem.Unavailable, "the nodes of %d pools in %s are still being counted after an upgrade; try again", others.Uncounted, name)
		counting.RetryAfter = 5 * time.Second
		return counting
	}
	total := family.Usage{Clusters: others.Clusters + after.Clusters, Nodes: others.Nodes + after.Nodes}
	w.Operation.Meta.QuotaUse = &v1.QuotaUse{Quota: quota, Added: UsageMessage(added.Clusters, added.Nodes), Total: UsageMessage(total.Clusters, total.Nodes)}

	var excesses []string
	for _, each := range []struct {
		noun         string
		limit        *int32
		added, total int
	}{{"clusters", quota.MaxClusters, added.Clusters, total.Clusters}, {"nodes", quota.MaxNodes, added.Nodes, total.Nodes}} {
		if each.limit != nil && each.added > 0 && each.total > int(*each.limit) {
			excesses = append(excesses, fmt.Sprintf("quota.max_%s is %d, %d are in use, and this needs %d more", each.noun, *each.limit, each.total-each.added, each.added))
		}
	}
	if len(excesses) > 0 && !mutant.Is(mutant.NoQuota) {
		return problem.New(problem.QuotaExceeded, "%s has no room: %s", name, strings.Join(excesses, "; "))
	}
	return nil
}

func isImport(op *resource.Operation) bool { return op.Meta.GetVerb() == resource.VerbImport }

// UsageMessage returns a usage as the API shows it.
func UsageMessage(clusters, nodes int) *v1.Usage {
	return &v1.Usage{Clusters: new(int32(min(clusters, math.MaxInt32))), Nodes: new(int32(min(nodes, math.MaxInt32)))}
}

// CountNodes counts the nodes of the pools that an older release wrote, which quotas need. Any replica may run it at any time.
func CountNodes(ctx context.Context, txns *txn.Manager) error {
	var (
		last   resource.Name
		failed error
	)
	for {
		pools, err := txns.Store.UncountedPools(ctx, last, 1000)
		if err != nil || len(pools) == 0 {
			return errors.Join(err, failed)
		}
		for _, pool := range pools {
			if last == "" || pool.Root() != last.Root() {
				// Saving a family counts it. One that cannot be saved must not hold up the rest.
				if err := txns.Update(ctx, pool.Root(), txn.SystemActor, func(*txn.Txn) error { return nil }); err != nil {
					failed = err
				}
			}
			last = pool
		}
	}
}
