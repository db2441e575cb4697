package magnumsim

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// PauseConductor keeps accepted work from showing at all, a new cluster even in lists, until resume is called.
func (p *Platform) PauseConductor() (resume func()) {
	p.kit.Locked(func() { p.pauses++ })
	return sync.OnceFunc(func() { p.kit.Locked(func() { p.pauses-- }) })
}

// KeepFailedChanges makes work that fails leave its new counts, bounds and template in place, as it
// does in Magnum once the work has begun. By default it leaves only the failed status.
func (p *Platform) KeepFailedChanges() { p.kit.Locked(func() { p.keepFailed = true }) }

// SetEmptyLists makes every list come back empty, or not.
func (p *Platform) SetEmptyLists(empty bool) { p.kit.Locked(func() { p.emptyLists = empty }) }

// SetPageLimit caps the rows in a page. With a fault on requests that have a marker, lists fail partly.
func (p *Platform) SetPageLimit(rows int) { p.kit.Locked(func() { p.pageLimit = rows }) }

// SetClusterQuota limits the clusters of a project. Zero, the default, is no limit.
func (p *Platform) SetClusterQuota(clusters int) { p.kit.Locked(func() { p.clusterQuota = clusters }) }

// SetPassword changes every user's password. Tokens stay valid.
func (p *Platform) SetPassword(password string) { p.kit.Locked(func() { p.password = password }) }

// SetRegionListed puts Magnum's endpoints in the catalogs of new tokens under Region, or under another name.
func (p *Platform) SetRegionListed(listed bool) { p.kit.Locked(func() { p.regionUnlisted = !listed }) }

// ExpireTokens voids every token issued so far.
func (p *Platform) ExpireTokens() {
	p.kit.Locked(func() {
		for token, s := range p.sessions {
			s.expires = time.Time{}
			p.sessions[token] = s
		}
	})
}

// Tokens returns every token issued so far, so that tests can look for leaks.
func (p *Platform) Tokens() (tokens []string) {
	p.kit.Locked(func() { tokens = slices.Sorted(maps.Keys(p.sessions)) })
	return tokens
}
