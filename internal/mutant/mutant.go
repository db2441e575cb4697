// Package mutant breaks one promise on purpose, so that tools/soak-mutants can show that the soak
// test notices. Only a test that is built with the tag "mutant" can be one. In any other build Is
// returns false, and the compiler removes the branch.
package mutant

// Name is a value of the environment variable FLEETGATE_MUTANT, and the name of the soak's check that must catch it.
type Name string

// The mutants.
const (
	// NoFence lets a worker write after it has lost its lease.
	NoFence Name = "fence"
	// NoOwnership takes any object with the right name for ours.
	NoOwnership Name = "ownership"
	// NoSettling sends a step again as soon as it has got no answer.
	NoSettling Name = "settling"
	// NoFirstStage starts a rollout at its second stage.
	NoFirstStage Name = "stage-order"
	// NoApproval begins a rollout's stage without its approval.
	NoApproval Name = "approval"
	// NoSoak ends a rollout's stage without its soak.
	NoSoak Name = "soak"
	// ExtraSlot changes one cluster more at a time than a rollout's stage allows.
	ExtraSlot Name = "max-concurrent"
	// NoGuardrails finds no guardrail for any write.
	NoGuardrails Name = "guardrail"
	// NoLocks lets a cluster override a field that its blueprint has locked.
	NoLocks Name = "lock"
	// PoolsLeftBehind changes a cluster's blueprint, but not its pools.
	PoolsLeftBehind Name = "blueprint"
	// NoQuota accepts a write that passes the quota.
	NoQuota Name = "quota"
	// EarlyExpiry deletes a cluster an hour before its time.
	EarlyExpiry Name = "expiry"
	// BlindReplacement deletes the old pool without reading the new one.
	BlindReplacement Name = "replacement"
	// NoRedelivery takes a webhook's failed delivery for a success.
	NoRedelivery Name = "delivery"
	// SwappedEvents sends a webhook two events in the wrong order.
	SwappedEvents Name = "order"
)
