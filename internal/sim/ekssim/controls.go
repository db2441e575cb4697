package ekssim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// at runs f under the simulator's lock, with a name that a test gave.
func (p *Platform) at(resource string, f func(name) error) error {
	n, err := parseName(resource)
	if err != nil {
		return err
	}
	return p.kit.Do(func() error { return f(n) })
}

// with runs f on a working copy of a resource.
func (p *Platform) with(resource string, f func(name, object) error) error {
	return p.at(resource, func(n name) error {
		body, err := p.open(n)
		if err != nil {
			return err
		}
		return f(n, body)
	})
}

// Get returns the JSON of a resource, past faults and the request log, or nil if there is none.
func (p *Platform) Get(resource string) (found simkit.Object) {
	_ = p.with(resource, func(_ name, body object) error {
		found = body
		return nil
	})
	return found
}

// List returns the ids in one of a cluster's collections, such as "node-groups".
func (p *Platform) List(parent, collection string) (ids []string) {
	p.kit.Locked(func() { ids = idsOf(p.children(name(parent), collection)) })
	return ids
}

// Clusters returns the ids of Account's clusters in a region.
func (p *Platform) Clusters(region string) []string {
	return p.List(string(home(Account, region)), clusters)
}

// AccessPolicies returns the policies that are associated with an access entry.
func (p *Platform) AccessPolicies(entry string) (policies []simkit.Object) {
	p.kit.Locked(func() { policies = p.policiesOf(name(entry)) })
	return policies
}

// Create makes an active resource at once, as someone else would, from the body of its create
// call. Roles and subnets that the body lacks are made up.
func (p *Platform) Create(resource string, request simkit.Object) error {
	return p.at(resource, func(n name) error {
		iam, request := "arn:aws:iam::"+n.account(), request.Clone()
		for _, role := range []string{"roleArn", "nodeRole", "podExecutionRoleArn"} {
			request.Default(role, iam+":role/eks")
		}
		for _, subnets := range []string{subnetIDs, "subnets"} {
			request.Default(subnets, []string{"subnet-0a1b2c3d", "subnet-4e5f6a7b"})
		}
		body, err := p.build(n, request, identity{iam + ":user/other", iam + ":user/other"})
		if err != nil {
			return err
		}
		if n.resourceType().createFailed != "" {
			activate(n, body)
		}
		p.save(n, body)
		return nil
	})
}

// Seed stores a recorded resource as it is. It must not be in its answer's envelope.
func (p *Platform) Seed(resource string, recorded simkit.Object) error {
	return p.at(resource, func(n name) error {
		if p.exists(n) {
			return fmt.Errorf("%s already exists", n)
		}
		p.save(n, recorded)
		return nil
	})
}

// Edit changes a resource at once, to anything that JSON can hold. edit runs under the
// simulator's lock and must not call into it.
func (p *Platform) Edit(resource string, edit func(simkit.Object)) error {
	return p.with(resource, func(n name, body object) error {
		edit(body)
		p.save(n, simkit.MustParse(body.JSON()))
		return nil
	})
}

// Autoscale sets a node group's desired size, as an autoscaler in the cluster would.
func (p *Platform) Autoscale(nodegroup string, nodes int) error {
	return p.with(nodegroup, func(n name, pool object) error {
		pool.Set(desiredSize, nodes)
		if err := checkNodegroup(pool); err != nil {
			return err
		}
		p.save(n, pool)
		return nil
	})
}

// Delete removes a resource and all that is in it at once, and fails their updates.
func (p *Platform) Delete(resource string) error {
	return p.with(resource, func(n name, _ object) error {
		p.remove(n)
		return nil
	})
}

// Maintenance is an update that the platform started by itself. It keeps its target busy.
type Maintenance struct {
	// Update is the id that busy errors give.
	Update string
	// Finish lets the update end, once the simulator's delay has passed.
	Finish func()
}

// StartMaintenance starts an update that changes nothing, during which the target stays ACTIVE.
func (p *Platform) StartMaintenance(resource string) (Maintenance, error) {
	return p.startOwn(resource, "ConfigUpdate", statusActive, func(*update) {})
}

// StartAutoUpgrade starts an upgrade of a cluster to a version, which is not checked.
func (p *Platform) StartAutoUpgrade(cluster, version string) (Maintenance, error) {
	return p.startOwn(cluster, "VersionUpdate", statusUpdating, func(u *update) { u.setClusterVersion(version) })
}

func (p *Platform) startOwn(resource, kind, status string, change func(*update)) (Maintenance, error) {
	id := uuid.NewString()
	release := p.kit.HoldWhere(func(t simkit.Task) bool { return t.ID == id })
	err := p.at(resource, func(n name) error {
		u, err := p.newUpdate(n, kind)
		if err != nil {
			return err
		}
		u.id = id
		change(u)
		p.submitAs(context.Background(), u, status)
		return nil
	})
	if err != nil {
		release()
	}
	return Maintenance{Update: id, Finish: release}, err
}

// SetEmptyLists makes lists of resources succeed with nothing in them.
func (p *Platform) SetEmptyLists(empty bool) { p.kit.Locked(func() { p.emptyLists = empty }) }

// NewUser issues a key to an IAM user of any account.
func (p *Platform) NewUser(account, user string) (c Credentials) {
	arn := "arn:aws:iam::" + account + ":user/" + user
	p.kit.Locked(func() { c = p.iam.issue(identity{arn, arn}) })
	return c
}

// Revoke makes a key that the simulator issued invalid.
func (p *Platform) Revoke(accessKeyID string) {
	p.kit.Locked(func() {
		if key := p.iam.keys[accessKeyID]; key != nil {
			key.revoked = true
		}
	})
}

// RequireSignature refuses every call that is not signed with a key that the simulator issued.
func (p *Platform) RequireSignature() { p.kit.Locked(func() { p.iam.requireSignature = true }) }

// Secrets returns every secret key and session token that was issued.
func (p *Platform) Secrets() (secrets []string) {
	p.kit.Locked(func() {
		for _, key := range p.iam.keys {
			if secrets = append(secrets, key.SecretAccessKey); key.SessionToken != "" {
				secrets = append(secrets, key.SessionToken)
			}
		}
	})
	return secrets
}

// Deny refuses an action, such as eks:ListAddons, to everyone until restore is called.
func (p *Platform) Deny(action string) (restore func()) {
	p.kit.Locked(func() { p.iam.denied[action]++ })
	return sync.OnceFunc(func() { p.kit.Locked(func() { p.iam.denied[action]-- }) })
}

// Actions returns the actions that were called so far, in order of name.
func (p *Platform) Actions() (actions []string) {
	p.kit.Locked(func() { actions = slices.Sorted(maps.Keys(p.iam.called)) })
	return actions
}
