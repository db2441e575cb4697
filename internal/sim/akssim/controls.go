package akssim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// with runs f on the cluster that is, or holds, an object.
func (p *Platform) with(id string, f func(*cluster, name) error) error {
	n, err := parseID(id)
	if err != nil {
		return err
	}
	return p.kit.Do(func() error {
		c, err := find(p.clusters, n)
		if err != nil {
			return err
		}
		return f(c, c.Name.pool(n.Pool))
	})
}

// Get returns the JSON of a cluster or pool, past faults and the request log, or nil if there is none.
func (p *Platform) Get(id string) (found simkit.Object) {
	_ = p.with(id, func(c *cluster, n name) error {
		found = p.show(c, n)
		return nil
	})
	return found
}

// Clusters returns the ids of all clusters.
func (p *Platform) Clusters() (ids []string) {
	p.kit.Locked(func() {
		for _, key := range slices.Sorted(maps.Keys(p.clusters)) {
			ids = append(ids, p.clusters[key].Name.id())
		}
	})
	return ids
}

// Pools returns the ids of a cluster's pools.
func (p *Platform) Pools(clusterID string) (ids []string) {
	_ = p.with(clusterID, func(c *cluster, n name) error {
		for _, pool := range c.poolNames() {
			ids = append(ids, n.pool(pool).id())
		}
		return nil
	})
	return ids
}

// Create makes a running cluster or pool at once, as someone else would: checked, with defaults
// filled in, and with no operation or logged request. What a create needs and body lacks gets a working value.
func (p *Platform) Create(id string, body simkit.Object) error {
	n, err := parseID(id)
	if err != nil {
		return err
	}
	const size = "Standard_D2s_v5"
	body = body.Clone()
	return p.kit.Do(func() (err error) {
		c, op := p.clusters[n.cluster().key()], &operation{Verb: verbCreate, Target: n}
		switch {
		case c.object(n) != nil:
			return fmt.Errorf("%s already exists", id)
		case !n.isPool():
			fillIn(body, object{"location": "westeurope", "identity": object{"type": "SystemAssigned"}, "properties": object{
				"dnsPrefix": "sim", "agentPoolProfiles": []object{{"name": "system", "mode": "System", "vmSize": size}},
			}})
			c, op.Pools, err = p.buildCluster(n, body, nil)
		case c == nil:
			return clusterNotFound(n)
		default:
			c = c.clone()
			body.Default("properties.vmSize", size)
			err = p.buildPool(c, n.Pool, body)
		}
		if err == nil {
			c.complete(op)
			p.save(c)
		}
		return err
	})
}

// Seed stores a recorded answer to a get of a cluster as it is, but moved to Subscription and
// ResourceGroup. It returns the new id.
func (p *Platform) Seed(recorded []byte) (string, error) {
	var body object
	if err := json.Unmarshal(recorded, &body); err != nil {
		return "", fmt.Errorf("read the recorded cluster: %w", err)
	}
	n, err := parseID(ClusterID(body.Text("name")))
	if err != nil {
		return "", err
	}
	return n.id(), p.kit.Do(func() error {
		if p.clusters[n.key()] != nil {
			return fmt.Errorf("%s already exists", n.id())
		}
		c := &cluster{Name: n}
		for _, pool := range takePools(body) {
			fillIn(pool, object{"id": n.pool(pool.Text("name")).id(), "type": poolType})
			c.set(n.pool(pool.Text("name")), pool)
		}
		body["id"] = n.id()
		c.set(n, body)
		p.save(c)
		return nil
	})
}

// Edit changes a cluster or pool at once. Nothing is checked, so it can add fields and values that
// no client knows. A cluster comes without its pools. edit runs under the simulator's lock and must not call into it.
func (p *Platform) Edit(id string, edit func(simkit.Object)) error {
	return p.with(id, func(c *cluster, n name) error {
		edit(c.object(n))
		c.set(n, simkit.MustParse(c.object(n).JSON()))
		p.save(c)
		return nil
	})
}

// Autoscale resizes a pool as its autoscaler would.
func (p *Platform) Autoscale(pool string, nodes int) error {
	return p.Edit(pool, func(o simkit.Object) { o.Set(countPath, nodes) })
}

// SetPower starts or stops a cluster at once.
func (p *Platform) SetPower(clusterID string, running bool) error {
	return p.with(clusterID, func(c *cluster, _ name) error {
		op := &operation{Verb: verbStop, Target: c.Name, Pools: c.poolNames()}
		if running {
			op.Verb = verbStart
		}
		c.complete(op)
		p.save(c)
		return nil
	})
}

// Delete removes a pool, or a cluster with its pools, at once, and cancels their operations.
func (p *Platform) Delete(id string) error {
	return p.with(id, func(c *cluster, n name) error {
		p.preempt(c, n)
		p.remove(c, n)
		return nil
	})
}

// DeleteResourceGroup removes a group with its clusters. Calls in it then get ResourceGroupNotFound.
func (p *Platform) DeleteResourceGroup(subscription, group string) {
	key := name{Subscription: subscription, Group: group}.groupKey()
	p.kit.Locked(func() {
		p.settings.deletedGroups = append(p.settings.deletedGroups, key)
		for _, c := range p.clusters {
			if c.Name.groupKey() == key {
				p.preempt(c, c.Name)
				p.remove(c, c.Name)
			}
		}
	})
}

// Maintenance is work that the platform started by itself. It keeps its cluster or pool busy.
type Maintenance struct {
	// Operation is the id that busy errors give.
	Operation string
	// Finish lets the work end, once the simulator's delay has passed.
	Finish func()
}

// StartMaintenance starts work on a cluster or pool that changes nothing.
func (p *Platform) StartMaintenance(id string) (Maintenance, error) {
	return p.startOwn(id, verbUpdate, "")
}

// StartAutoUpgrade starts an upgrade of a control plane or a pool to a version, which is not checked.
func (p *Platform) StartAutoUpgrade(id, version string) (Maintenance, error) {
	return p.startOwn(id, verbUpgrade, version)
}

func (p *Platform) startOwn(id, verb, version string) (Maintenance, error) {
	operationID := newOperationID()
	release := p.kit.HoldWhere(func(t simkit.Task) bool { return t.ID == operationID })
	err := p.with(id, func(c *cluster, n name) error {
		if err := p.checkReady(c, n); err != nil {
			return err
		}
		path := versionsOf(n).requested
		c.object(n).Set(path, cmp.Or(version, c.object(n).Text(path)))
		p.start(context.Background(), &operation{ID: operationID, Verb: verb, Target: n}, c, nil)
		return nil
	})
	if err != nil {
		release()
	}
	return Maintenance{Operation: operationID, Finish: release}, err
}
