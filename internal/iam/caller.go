// Package iam decides who a caller is and what they may do.
package iam

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Caller is who made a request. The zero value is nobody, and matches no member.
type Caller struct {
	// Principal is "user:" or "serviceAccount:" followed by a name.
	Principal string
	// Groups are the names of the caller's groups, without "group:".
	Groups []string
	// Prefix is the prefix of the caller's OIDC issuer, such as "partner:", or empty. The principal's
	// name and the groups already start with it. A domain: member must too, to match the caller.
	Prefix string
	// Admin is true for a caller who may do everything, whatever any policy says.
	Admin bool
	// Expiry is when the caller's token stops being valid. Zero means never.
	Expiry time.Time
	// Reason is why the caller says that they make this request. It goes to the audit log, and decides nothing.
	Reason string
}

// In reports whether any of members matches c.
func (c Caller) In(members []Member) bool {
	return slices.ContainsFunc(members, func(m Member) bool { return m.Matches(c) })
}

// members returns every member that may match the caller.
func (c Caller) members() []string {
	members := []string{string(AllAuthenticatedUsers), c.Principal}
	if at := strings.LastIndexByte(c.Principal, '@'); at >= 0 {
		members = append(members, kindDomain+":"+c.Prefix+c.Principal[at+1:])
	}
	for _, group := range c.Groups {
		members = append(members, kindGroup+":"+group)
	}
	// No policy holds such a name, and the database would refuse some.
	return slices.DeleteFunc(members, func(member string) bool { return !isName(member) })
}

type callerKey struct{}

// WithCaller returns a context that carries caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerFrom returns the caller that ctx carries, or the zero Caller.
func CallerFrom(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
