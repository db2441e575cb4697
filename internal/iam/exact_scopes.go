package iam

import "slices"

// ScopesAreExact reports whether Scopes contain only the clusters that the caller may get, so that Postgres can count them.
// Every role includes viewing, so only a condition can make them contain more.
func (a Access) ScopesAreExact() bool {
	return !slices.ContainsFunc(a.grants, func(g grant) bool { return g.condition != nil && !g.condition.exact && g.mayHold(a.now) })
}
