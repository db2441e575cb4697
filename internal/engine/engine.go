// Package engine wires together the packages that change clusters. It has no logic of its own.
//
// A request enters through admission, which stores an operation. The executor
// carries that out, the syncer watches for changes that others make, and query
// answers questions that only a platform can. All four change a cluster through txn,
// by the rules in family, and reach the platforms through upstream.
package engine

import (
	"cmp"
	"log/slog"

	"github.com/fleetgate/fleetgate/internal/engine/admission"
	"github.com/fleetgate/fleetgate/internal/engine/admission/checks"
	"github.com/fleetgate/fleetgate/internal/engine/executor"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/query"
	"github.com/fleetgate/fleetgate/internal/engine/syncer"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Timing is the engine's time limits.
type Timing = family.Timing

// Config configures an Engine. Store, Drivers and Logger are required.
type Config struct {
	Store   *store.Store
	Drivers platform.Registry
	Logger  *slog.Logger
	// CredentialsDir holds the files that providers name. If it is empty, none can be read.
	CredentialsDir string
	// ProjectQueueLimit defaults to checks.DefaultProjectQueueLimit.
	ProjectQueueLimit int
	Timing            Timing
	// Checks are the admission checks of features that the engine does not know, such as guardrails.
	Checks []admission.Check
	// Blueprints renders and merges the blueprints that clusters name.
	Blueprints admission.Blueprints
	// StartChecks run just before an operation's first step is sent.
	StartChecks []executor.StartCheck
	// BeforeSave keeps what features derive from a family up to date, such as its violations.
	BeforeSave []txn.Hook
}

// Engine is the parts, ready to use.
type Engine struct {
	Txns     *txn.Manager
	Admitter *admission.Admitter
	Executor *executor.Executor
	Syncer   *syncer.Syncer
	Querier  *query.Querier
	Clients  *upstream.Clients
	Drivers  platform.Registry
}

// New returns an engine. It accepts writes at once, and carries them out while Executor.Run runs on any replica.
func New(config Config) *Engine {
	timing := config.Timing.WithDefaults()
	if mutant.Is(mutant.NoSettling) {
		timing.Settle = 0
	}
	txns := &txn.Manager{Config: &family.Config{Drivers: config.Drivers, Timing: timing}, Store: config.Store, Logger: config.Logger}
	clients := upstream.NewClients(config.Store, config.CredentialsDir, timing, config.Logger)
	all := []admission.Check{
		checks.Templates,
		checks.RequiredPool,
		admission.CheckReplacements,
		checks.ClusterQueue,
		checks.QueueSize,
		checks.FamilySize,
		checks.ProviderAllows,
		checks.Region,
	}
	all = append(all, config.Checks...)
	// It is last, so that a write that another check refuses uses up no credit.
	all = append(all, checks.ProjectQueue(cmp.Or(config.ProjectQueueLimit, checks.DefaultProjectQueueLimit)))
	admitter := admission.New(txns, clients, all...)
	admitter.Blueprints = config.Blueprints
	workers := executor.New(txns, clients, admitter.Review, config.StartChecks...)
	txns.OnDueWork, txns.BeforeSave = workers.Wake, config.BeforeSave
	return &Engine{
		Txns: txns, Admitter: admitter, Executor: workers, Clients: clients, Drivers: config.Drivers,
		Syncer:  syncer.New(txns, clients, admitter.CorrectDrift),
		Querier: query.New(txns, clients),
	}
}
