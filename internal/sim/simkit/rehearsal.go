package simkit

import (
	"slices"
	"strings"
)

// The messages of rehearsed trouble. They read as a platform's would, since the demo shows them.
const (
	RehearsedFailure = "The nodes did not become healthy."
	RehearsedTrouble = "Some nodes have stopped reporting their status."
)

// Cluster is one platform's cluster, as a rehearsal sees it.
type Cluster struct {
	// Name is the Target of the cluster's tasks. Those of its pools start with it and a slash.
	Name string
	// SetDegraded turns a healthy cluster into a degraded one or back, and leaves any other state
	// alone. It runs inside Do, and reports whether the cluster still exists.
	SetDegraded func(degraded bool) (exists bool)
}

// Rehearsal is the trouble that a person has asked for on one cluster. Change it inside Do.
type Rehearsal struct {
	// FailNext fails the next operation that a request starts on the cluster or a pool of it.
	FailNext bool `json:"failNext"`
	// Held keeps all their operations running.
	Held bool `json:"held"`
	// Degraded shows whenever no operation runs.
	Degraded bool `json:"degraded"`

	cluster Cluster
}

// Rehearse lets change edit a cluster's rehearsal, and returns the result. Call it inside Do.
func (k *Kit) Rehearse(cluster Cluster, change func(*Rehearsal)) Rehearsal {
	r := k.rehearsalOf(cluster.Name)
	if r == nil {
		r = &Rehearsal{cluster: cluster}
		k.rehearsals = append(k.rehearsals, r)
	}
	change(r)
	k.showHealth(r)
	k.unpark()
	return *r
}

func (r *Rehearsal) covers(target string) bool {
	// Azure's names match in any letter case.
	return strings.HasPrefix(strings.ToLower(target)+"/", strings.ToLower(r.cluster.Name)+"/")
}

// rehearsalOf returns the rehearsal of the cluster that is or holds target, or nil.
func (k *Kit) rehearsalOf(target string) *Rehearsal {
	for _, r := range k.rehearsals {
		if r.covers(target) {
			return r
		}
	}
	return nil
}

// showHealth waits until the cluster is idle, since an operation ends by restoring the status that it found.
// A rehearsal ends with its cluster.
func (k *Kit) showHealth(r *Rehearsal) {
	busy := slices.ContainsFunc(slices.Concat(k.queue, k.parked), func(t Task) bool { return r.covers(t.Target) })
	if !busy && !r.cluster.SetDegraded(r.Degraded) {
		k.rehearsals = slices.DeleteFunc(k.rehearsals, func(other *Rehearsal) bool { return other == r })
	}
}

// SwapStatus is SetDegraded for a platform that has a status for it. It reports whether it changed o.
func SwapStatus(o Object, path, healthy string, degraded bool) bool {
	from, to := "DEGRADED", healthy
	if degraded {
		from, to = to, from
	}
	if o.Text(path) != from {
		return false
	}
	o.Set(path, to)
	return true
}
