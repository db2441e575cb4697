// Package platform is the interface between the engine and the drivers.
//
// The engine owns diffs, drift, retries and the ownership check. A driver knows
// one platform's API, and nothing of Postgres. An operation repeats Observe, Plan,
// Start of the first step, and Poll until that step is done, until the plan is empty.
// Each Poll may be made by another replica.
package platform

import (
	"context"
	"slices"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Driver is one platform API, which may serve several kinds.
type Driver interface {
	// Kinds has a row for each type of resource of each kind that it serves.
	Kinds() []*KindInfo

	// Plan returns the steps that remain of a change, in order. It is pure: it
	// also answers validate_only, from stored observations that lack Private.
	// An error is a refusal, and should be a *problem.Error.
	Plan(change *Change) ([]Step, error)

	// Connect returns a client, and calls nothing yet. The engine keeps it until
	// the provider or its credentials change, and closes it if it is an io.Closer.
	// ctx lives as long as the client.
	Connect(ctx context.Context, account Account) (Client, error)
}

// Client talks to one account. It is safe for concurrent use, never retries or
// waits, and returns an *Error for whatever it can classify.
type Client interface {
	// Observe reads the object at ref, whoever made it. It returns a NotFound
	// error only if the platform says outright that there is none.
	Observe(ctx context.Context, ref Ref) (*Observation, error)

	// Start sends a step that Plan has just returned for the same change. It makes
	// at most one write.
	Start(ctx context.Context, change *Change, step Step) (Receipt, error)

	// Poll reports on the step that Start gave handle for. An error means that it
	// could not find out; NotFound, that the platform has forgotten the step.
	Poll(ctx context.Context, ref Ref, handle string) (Progress, error)
}

// KindInfo is what a driver says about one type of resource of one kind, such as GKE's node pools.
type KindInfo struct {
	resource.Rules
	// Cloud is the sort of account that the kind lives in.
	Cloud *Cloud
	// CheckID adds a violation of field if a cluster's upstream id does not suit its provider. Optional.
	CheckID func(v *problem.Violations, field string, provider *v1.Provider, id string)
	// CanonicalID is set if a cluster's id is unique in its account whatever its location.
	// It returns the one form of all the ways to spell that id. It is part of stored upstream keys.
	CanonicalID func(provider *v1.Provider, id string) string

	// InlinePools says that a cluster's create carries its initial pools. Otherwise
	// the engine creates them one by one afterwards.
	InlinePools bool
	// DeleteCascades says that a cluster's delete takes its pools along. Otherwise the
	// engine deletes them first.
	DeleteCascades bool
	// BuiltInPools are the ids of the pools that every cluster has, which carry no
	// ownership marker and go only with it. Each gets a record with the cluster, and is in Change.Pools.
	BuiltInPools []string
	// RequiredPool is the sort of pool that a cluster must always have one of, or nil.
	RequiredPool *RequiredPool
	// UnreliableInLists are the fields that a list may leave out. If a sync misses one, it reads the cluster directly.
	UnreliableInLists []string
	// MaxDiscoveryPage, unless 0, limits a page of discovery, for a kind whose list makes a call for each cluster.
	MaxDiscoveryPage int
	// ShowsFailedValues says that an object keeps the values of a change that failed. So Plan
	// is also asked about an Update that has no Fields left, and may have the platform try again.
	ShowsFailedValues bool
	// ReportsNodeCount says that a cluster's Observation has its NodeCount. Otherwise the engine adds up its pools.
	ReportsNodeCount bool
	// HasIAMPolicy says that its client is a PolicyClient.
	HasIAMPolicy bool
	// CanEnroll says that its driver can plan an Enroll.
	CanEnroll bool
	// SettleFactor multiplies the time for which a step without an answer may still take effect.
	SettleFactor int
	// StaticConditions are conditions that every resource of the kind has.
	StaticConditions []*v1.Condition
}

// RequiredPool describes a sort of pool.
type RequiredPool struct {
	// Noun is its name in messages, such as "System pool".
	Noun string
	// Is reports whether a pool will be of the sort once its queue is done.
	Is func(pool *resource.Object) bool
}

// CheckVerb refuses a verb that the kind has no plan for, so that no driver takes it for another.
func (r *KindInfo) CheckVerb(verb Verb) error {
	switch {
	case verb == Create, verb == Update, verb == Delete,
		verb == Enroll && r.CanEnroll,
		verb == Unenroll && slices.Contains(r.DeletionPolicies, v1.Management_UNENROLL):
		return nil
	}
	return problem.New(problem.NotSupported, "the platform cannot do that to a %s of the kind %s", r.Type.Noun, r.Kind)
}

// Account is a provider, with what a client needs to act for it.
type Account struct {
	Provider *v1.Provider
	// Credentials is the content of credentials.file, or nil.
	Credentials []byte
	// Throttle must be called before each request to the platform. It holds the
	// provider to its rate; its error is to be returned instead of sending.
	Throttle func(ctx context.Context) error
}
