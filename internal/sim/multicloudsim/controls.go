package multicloudsim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// with runs f on a working copy of a cluster or pool.
func (p *Platform) with(resource string, f func(name, object) error) error {
	n, err := parseResource(resource)
	if err != nil {
		return err
	}
	return p.kit.Do(func() error {
		r, err := p.open(n)
		if err != nil {
			return err
		}
		return f(n, r)
	})
}

// Get returns the JSON of a cluster or pool, past faults and the request log, or nil if there is none.
func (p *Platform) Get(resource string) (found simkit.Object) {
	_ = p.with(resource, func(_ name, r object) error {
		found = r
		return nil
	})
	return found
}

// Clusters returns the names of a project's clusters, which hold the project's number.
func (p *Platform) Clusters(project string) (names []string) {
	_ = p.kit.Do(func() error {
		for _, resource := range keysUnder(p.resources, "projects/"+projectNumber(project)+"/") {
			if n, err := parseResource(resource); err == nil && !n.kind().isPool() {
				names = append(names, resource)
			}
		}
		return nil
	})
	return names
}

// Pools returns the names of a cluster's node pools.
func (p *Platform) Pools(cluster string) (names []string) {
	_ = p.with(cluster, func(n name, _ object) error {
		names = p.pools(n)
		return nil
	})
	return names
}

// Create makes a running cluster or pool at once, as someone else would: checked, with defaults
// filled in, and with no operation or logged request.
func (p *Platform) Create(resource string, body simkit.Object) error {
	n, err := parseResource(resource)
	if err != nil {
		return err
	}
	r, err := n.kind().normalise(body)
	if err := cmp.Or(err, checkID(n.id())); err != nil {
		return err
	}
	return p.kit.Do(func() error {
		if err := p.build(n, r); err != nil {
			return err
		}
		p.save(n, r)
		return nil
	})
}

// Seed stores a recorded answer of a get as it is, but moved to the project. It returns the new name.
func (p *Platform) Seed(project string, recorded []byte) (string, error) {
	var r object
	if err := json.Unmarshal(recorded, &r); err != nil {
		return "", fmt.Errorf("read the recorded resource: %w", err)
	}
	n, err := parseResource(r.Text("name"))
	if err != nil {
		return "", err
	}
	n.Project = projectNumber(project)
	r["name"] = n.String()
	if _, err := toWire(n.kind().message, r); err != nil {
		return "", err
	}
	return n.String(), p.kit.Do(func() error {
		if p.resources[n.String()] != nil {
			return alreadyExists(n)
		}
		p.put(n, r)
		return nil
	})
}

// Edit changes a cluster or pool at once. Any value that the wire can carry is taken: a name that
// the protos lack travels as an unknown field, and a future enum value must be a number. The etag
// follows. edit runs under the simulator's lock and must not call into it.
func (p *Platform) Edit(resource string, edit func(simkit.Object)) error {
	return p.with(resource, func(n name, r object) error {
		edit(r)
		r = simkit.MustParse(r.JSON())
		if _, err := toWire(n.kind().message, r); err != nil {
			return err
		}
		p.save(n, r)
		return nil
	})
}

// Delete removes a pool, or a cluster with its pools, at once, and aborts their operations.
func (p *Platform) Delete(resource string) error {
	return p.with(resource, func(n name, _ object) error {
		for _, gone := range append(p.pools(n), n.String()) {
			if op := p.running[gone]; op != nil {
				p.fail(op, codes.Aborted, "The operation's target was deleted.")
			}
			p.remove(gone)
		}
		return nil
	})
}

// Maintenance is work that the platform started by itself. It keeps the cluster busy.
type Maintenance struct {
	// Operation is the name that busy errors give.
	Operation string
	// Finish lets the work end, once the simulator's delay has passed.
	Finish func()
}

// StartMaintenance starts a repair of a cluster or pool that changes nothing.
func (p *Platform) StartMaintenance(resource string) (Maintenance, error) {
	return p.startOwn(resource, &operation{Verb: verbRepair}, "")
}

// StartAutoUpgrade starts an upgrade of a cluster or pool to an exact version, which is not checked.
func (p *Platform) StartAutoUpgrade(resource, version string) (Maintenance, error) {
	return p.startOwn(resource, &operation{Verb: verbUpdate}, version)
}

func (p *Platform) startOwn(resource string, op *operation, version string) (_ Maintenance, err error) {
	if op.Target, err = parseResource(resource); err != nil {
		return Maintenance{}, err
	}
	if path := op.Target.kind().version; version != "" {
		op.Patch, op.Paths = object{}, []string{path}
		op.Patch.Set(path, version)
	}
	op.begin()
	release := p.kit.HoldWhere(func(t simkit.Task) bool { return t.ID == op.Name })
	err = p.with(resource, func(n name, r object) error {
		if err := p.checkIdle(n); err != nil {
			return err
		}
		p.start(context.Background(), op, r)
		return nil
	})
	if err != nil {
		release()
	}
	return Maintenance{Operation: op.Name, Finish: release}, err
}

// SetUnreachable makes lists of clusters and pools in these locations fail with UNAVAILABLE.
func (p *Platform) SetUnreachable(locations ...string) {
	_ = p.kit.Do(func() error {
		p.unreachable = slices.Clone(locations)
		return nil
	})
}

// SetEmptyLists makes lists of clusters and pools succeed with nothing in them.
func (p *Platform) SetEmptyLists(empty bool) {
	_ = p.kit.Do(func() error {
		p.emptyLists = empty
		return nil
	})
}
