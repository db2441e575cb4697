// Package guardrail holds clusters and pools to the rules that administrators write in CEL.
//
// A rule is compiled once for each change of it (expression.go), and evaluated on a snapshot
// of a family (snapshot.go). A write is judged by its snapshots before and after (change.go),
// when it is accepted (admission.go) and again when it starts (start.go). What a family
// breaks now is stored with every change of it (violations.go), and after a change of the rules by an audit (audit.go).
package guardrail

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	// cachedParents is how many parents' compiled guardrails a replica keeps.
	cachedParents = 1000
	// maxScanPages is how many pages of families a replica's audits and previews hold in memory at a time.
	maxScanPages = 4
)

// Enforcer applies the stored guardrails on one replica.
type Enforcer struct {
	store     *store.Store
	config    *family.Config
	sets      *lru.Cache[resource.Name, *ruleSet]
	scanPages *semaphore.Weighted
}

// NewEnforcer returns an Enforcer. The engine must be given its Check, CheckStart and UpdateViolations.
func NewEnforcer(s *store.Store, drivers platform.Registry) *Enforcer {
	sets, _ := lru.New[resource.Name, *ruleSet](cachedParents) // Only a size below 1 fails.
	return &Enforcer{store: s, config: &family.Config{Drivers: drivers}, sets: sets, scanPages: semaphore.NewWeighted(maxScanPages)}
}

// ruleSet is the guardrails of one parent, compiled.
type ruleSet struct {
	revision string
	rules    []*rule
	// err is set if one of them needs a newer release. Nothing that they cover can then be judged.
	err error
}

// rulesOf returns the rules that cover a locked family. The lock has read their
// revisions, so this needs the database only once after each change of them.
func (e *Enforcer) rulesOf(ctx context.Context, t *txn.Txn) ([]*rule, error) {
	if len(t.Objects) == 0 || t.Root().Type != resource.Cluster || mutant.Is(mutant.NoGuardrails) {
		return nil, nil
	}
	return e.rulesCovering(ctx, t.Tx, t.Root().Name.Project(), t.GuardrailRevisions)
}

// rulesCovering returns the root's rules and then a project's, which is also the order of their names.
func (e *Enforcer) rulesCovering(ctx context.Context, from store.Reader, project resource.Name, revisions store.GuardrailRevisions) ([]*rule, error) {
	atRoot, err := e.rulesIn(ctx, from, resource.Root, revisions.Root)
	if err != nil {
		return nil, err
	}
	own, err := e.rulesIn(ctx, from, project, revisions.Project)
	return append(slices.Clip(atRoot), own...), err
}

func (e *Enforcer) rulesIn(ctx context.Context, from store.Reader, parent resource.Name, revision string) ([]*rule, error) {
	if revision == "" {
		return nil, nil
	}
	set, cached := e.sets.Get(parent)
	if cached && set.revision == revision {
		return set.rules, set.err
	}
	guardrails, revision, err := store.GuardrailsIn(ctx, from, parent)
	switch {
	case err != nil:
		return nil, err
	case cached && set.revision == revision: // The caller's revision was the older one.
		return set.rules, set.err
	}
	set = &ruleSet{revision: revision}
	for _, guardrail := range guardrails {
		// It was valid when it was written, so only a newer release can have stored one that is not.
		r, invalid := newRule(guardrail)
		if len(invalid) > 0 || resource.HasUnknown(guardrail) {
			set.rules, set.err = nil, resource.Name(guardrail.GetName()).NeedsNewerRelease()
			break
		}
		set.rules = append(set.rules, r)
	}
	e.sets.Add(parent, set)
	return set.rules, set.err
}
