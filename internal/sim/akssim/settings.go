package akssim

import (
	"maps"
	"slices"
	"sync"
)

// SetEtags says whether answers have etags. By default they have none, as in the recordings.
func (p *Platform) SetEtags(on bool) { p.kit.Locked(func() { p.settings.etags = on }) }

// SetEmptyLists makes lists of clusters and pools succeed with nothing in them.
func (p *Platform) SetEmptyLists(on bool) { p.kit.Locked(func() { p.settings.emptyLists = on }) }

// SetThinLists makes lists of clusters leave out apiServerAccessProfile, as users have reported.
func (p *Platform) SetThinLists(on bool) { p.kit.Locked(func() { p.settings.thinLists = on }) }

// SetPageSize changes how many objects a page of a list has. The default is 50.
func (p *Platform) SetPageSize(size int) { p.kit.Locked(func() { p.settings.pageSize = size }) }

// SetOperationHost makes the URLs of operations start with another scheme and host. "" restores the simulator's.
func (p *Platform) SetOperationHost(origin string) {
	p.kit.Locked(func() { p.settings.operationHost = origin })
}

// SetLongTermOnly offers these minors, such as "1.31", only with long-term support.
func (p *Platform) SetLongTermOnly(minors ...string) {
	p.kit.Locked(func() { p.settings.longTermOnly = slices.Clone(minors) })
}

// RefillPUTs gives each cluster and pool its 20 PUTs back, as if 20 minutes had passed.
func (p *Platform) RefillPUTs() { p.kit.Locked(func() { clear(p.putLimits) }) }

// ForgetOperations makes polls of all operations so far get 404. Their work goes on.
func (p *Platform) ForgetOperations() { p.kit.Locked(func() { clear(p.operations) }) }

// RequireToken makes Resource Manager refuse calls without a token from the token endpoint.
func (p *Platform) RequireToken() { p.kit.Locked(func() { p.identities.tokenRequired = true }) }

// Revoke voids a service principal's tokens, and refuses it new ones.
func (p *Platform) Revoke(clientID string) {
	p.kit.Locked(func() { p.identities.revoked = append(p.identities.revoked, clientID) })
}

// Deny makes Resource Manager answer every call with 403, until restore is called.
func (p *Platform) Deny() (restore func()) {
	p.kit.Locked(func() { p.identities.denials++ })
	return sync.OnceFunc(func() { p.kit.Locked(func() { p.identities.denials-- }) })
}

// Secrets returns the access tokens, and the keys and tokens in kubeconfigs, that were handed out
// so far, so that tests can look for leaks.
func (p *Platform) Secrets() (secrets []string) {
	p.kit.Locked(func() {
		secrets = slices.AppendSeq(slices.Clone(p.identities.clusterSecrets), maps.Keys(p.identities.tokens))
	})
	return secrets
}

// Signatures returns the secret parts of the operations' URLs. A client must store them, and show them to nobody.
func (p *Platform) Signatures() (signatures []string) {
	p.kit.Locked(func() {
		for _, op := range p.operations {
			signatures = append(signatures, op.Signature.S, op.Signature.H)
		}
	})
	return signatures
}
