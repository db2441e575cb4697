package onpremsim

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// with runs f on a resource that the API knows.
func (p *Platform) with(resource string, f func(*record) error) error {
	return p.kit.Do(func() error {
		rec, err := p.find(name(resource))
		if err != nil {
			return err
		}
		return f(rec)
	})
}

// Get returns a copy of a cluster or pool, past faults and the request log, or nil if the API has none.
func (p *Platform) Get(resource string) (found simkit.Object) {
	_ = p.with(resource, func(rec *record) error {
		found = rec.Body.Clone()
		return nil
	})
	return found
}

// Policy returns a copy of a resource's IAM policy, or nil if there is no such resource.
func (p *Platform) Policy(resource string) (found simkit.Object) {
	_ = p.with(resource, func(rec *record) error {
		found = rec.policy()
		return nil
	})
	return found
}

// Clusters returns the names of a project's enrolled clusters, of all four kinds.
func (p *Platform) Clusters(project string) []string {
	return p.names(func(rec *record) bool {
		return rec.Name.project() == project && !rec.Unenrolled && !rec.Name.kind().isPool()
	})
}

// Pools returns the names of a cluster's enrolled pools.
func (p *Platform) Pools(cluster string) []string {
	return p.names(func(rec *record) bool { return rec.Name.parent() == name(cluster) && !rec.Unenrolled })
}

// Unenrolled returns the names of a project's clusters and pools that run unknown to the API.
func (p *Platform) Unenrolled(project string) []string {
	return p.names(func(rec *record) bool { return rec.Name.project() == project && rec.Unenrolled })
}

func (p *Platform) names(match func(*record) bool) (names []string) {
	p.kit.Locked(func() {
		for _, rec := range p.sorted(match) {
			names = append(names, string(rec.Name))
		}
	})
	return names
}

// Create makes a running cluster or pool at once from the body of a create request, with defaults
// filled in, and with no operation or logged request.
func (p *Platform) Create(resource string, body simkit.Object) error {
	n, err := parseName(resource)
	if err != nil {
		return err
	}
	return p.kit.Do(func() error {
		rec, err := p.build(n, body)
		if err != nil {
			return err
		}
		rec.markRunning()
		p.reportDrain(rec, nil)
		p.save(rec)
		return nil
	})
}

// Seed stores an answer of get as it is, under the given name. A pool's cluster must exist.
func (p *Platform) Seed(resource string, recorded []byte) error {
	n, err := parseName(resource)
	if err != nil {
		return err
	}
	var body object
	if err := json.Unmarshal(recorded, &body); err != nil {
		return fmt.Errorf("read the recorded resource: %w", err)
	}
	body = body.Clone()
	body["name"] = resource
	return p.kit.Do(func() error {
		if err := p.checkVacant(n); err != nil {
			return err
		}
		p.put(&record{Name: n, Body: body})
		return nil
	})
}

// Edit changes a cluster or pool at once, as someone else would. Nothing is checked or rewritten,
// so any field can be set; the etag follows, and so does status.version. edit runs under the
// simulator's lock and must not call into it.
func (p *Platform) Edit(resource string, edit func(simkit.Object)) error {
	return p.with(resource, func(rec *record) error {
		version := rec.version()
		edit(rec.Body)
		if rec.Body = rec.Body.Clone(); rec.version() != version {
			rec.Body.Set("status.version", rec.version())
		}
		p.save(rec)
		return nil
	})
}

// Delete destroys a cluster or pool at once, and aborts the operations that run on it.
func (p *Platform) Delete(resource string) error {
	return p.with(resource, func(rec *record) error {
		p.remove(rec)
		return nil
	})
}

// Unenroll takes an idle resource and its pools out of the API at once, and leaves them running.
func (p *Platform) Unenroll(resource string) error {
	return p.with(resource, func(rec *record) error {
		if err := p.checkIdle(rec); err != nil {
			return err
		}
		p.setEnrolled(rec, false)
		return nil
	})
}

// Maintenance is work that someone else started. It keeps the cluster busy.
type Maintenance struct {
	// Operation is the name that busy errors give.
	Operation string
	// Finish lets the work end, once the simulator's delay has passed.
	Finish func()
}

// StartMaintenance starts an update of a cluster or pool that changes nothing.
func (p *Platform) StartMaintenance(resource string) (Maintenance, error) {
	return p.startOwn(resource, func(*kind) object { return object{} })
}

// StartAutoUpgrade starts an upgrade of a cluster or VMware pool to an offered version.
func (p *Platform) StartAutoUpgrade(resource, version string) (Maintenance, error) {
	return p.startOwn(resource, func(k *kind) object { return object{k.version: version} })
}

func (p *Platform) startOwn(resource string, request func(*kind) object) (Maintenance, error) {
	n, err := parseName(resource)
	if err != nil {
		return Maintenance{}, err
	}
	opName := newOperationName(n)
	release := p.kit.HoldWhere(func(t simkit.Task) bool { return t.ID == path.Base(opName) })
	err = p.with(resource, func(rec *record) error {
		op, err := p.planUpdate(rec, request(n.kind()), "")
		if err != nil {
			return err
		}
		op.Name = opName
		return p.begin(context.Background(), rec, op)
	})
	if err != nil {
		release()
	}
	return Maintenance{Operation: opName, Finish: release}, err
}

// FailChecks makes every create and update fail these preflight checks, until it is called with none.
func (p *Platform) FailChecks(checks ...Check) {
	p.kit.Locked(func() { p.failedChecks = slices.Clone(checks) })
}

// FailNextChecks is FailChecks for one create or update.
func (p *Platform) FailNextChecks(checks ...Check) {
	p.kit.Locked(func() { p.nextFailedChecks = slices.Clone(checks) })
}

// Wipe destroys an unenrolled cluster or pool, as its owner would on premises.
func (p *Platform) Wipe(resource string) error {
	return p.kit.Do(func() error {
		rec := p.records[name(resource)]
		if rec == nil || !rec.Unenrolled {
			return fmt.Errorf("%s is not unenrolled", resource)
		}
		p.remove(rec)
		return nil
	})
}

// SetUnreachable makes lists leave out what is in these locations, and report them as unreachable.
func (p *Platform) SetUnreachable(locations ...string) {
	p.kit.Locked(func() { p.unreachable = slices.Clone(locations) })
}

// SetEmptyLists makes lists of clusters and pools come back empty, with no sign of trouble.
func (p *Platform) SetEmptyLists(empty bool) {
	p.kit.Locked(func() { p.emptyLists = empty })
}
