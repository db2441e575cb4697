package iam

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const etagLength = 12

// Policy returns a resource's own policy, for a client that understands the given version.
func (z *Authorizer) Policy(ctx context.Context, name resource.Name, version int32) (*iampb.Policy, error) {
	const field = "options.requested_policy_version"
	var v problem.Violations
	if checkVersion(&v, field, version); len(v) > 0 {
		return nil, v.Err()
	}
	holder, err := z.store.PolicyHolder(ctx, name)
	if err != nil {
		return nil, err
	}
	policy := policyOf(holder)
	if policy.GetVersion() == withConditions && version != withConditions {
		return nil, problem.Invalid(field, "is %d, but the policy has conditions, which need version 3", version)
	}
	return policy, nil
}

// policyOf returns an empty policy for a resource that has none, with an etag derived from its uid.
func policyOf(holder *store.PolicyHolder) *iampb.Policy {
	if holder.Policy != nil {
		return holder.Policy
	}
	sum := sha256.Sum256([]byte(holder.UID))
	return &iampb.Policy{Version: withoutConditions, Etag: sum[:etagLength]}
}

// SetPolicy replaces a resource's policy.
func (z *Authorizer) SetPolicy(ctx context.Context, access Access, name resource.Name, given *iampb.Policy) (*iampb.Policy, error) {
	policy, err := normalize(given)
	if err != nil {
		return nil, err
	}
	// The etag is random, so that it differs even after a policy is changed and changed back.
	policy.Etag = make([]byte, etagLength)
	rand.Read(policy.Etag)

	defer z.changes.Add(1)
	return policy, z.store.Write(ctx, cmp.Or(name.Root(), name), func(tx *store.Tx) error {
		holder, err := tx.LockPolicyHolder(ctx, name)
		if err != nil {
			return err
		}
		// Bypass the cache. Otherwise an admin who was just revoked could grant themselves the role again.
		if access.grants, err = loadGrants(ctx, tx, access.Caller); err != nil {
			return err
		}
		current, target := policyOf(holder), NewTarget(name, holder.Labels.Own, holder.Labels.Cluster)
		switch {
		case !access.Can(SetPolicy, target):
			return access.Denied(SetPolicy, name)
		case len(given.GetEtag()) > 0 && !bytes.Equal(given.GetEtag(), current.GetEtag()):
			return problem.New(problem.EtagMismatch, "the policy of %s has changed since it was read; get it again and retry", name.Display())
		case current.GetVersion() == withConditions && given.GetVersion() != withConditions:
			return problem.Invalid("policy.version", "is %d, but the policy that it would replace has conditions, which need version 3", given.GetVersion())
		}
		if err := checkZones(given, current); err != nil {
			return err
		}
		tx.SetPolicy(holder, policy)
		return tx.EmitNow(ctx, &v1.Event{
			Type: v1.Event_POLICY_CHANGED, Target: name.Display(),
			Actor: access.Caller.Principal, Reason: access.Caller.Reason, Changes: policyChanges(current, policy),
		}, holder.Labels.Own)
	})
}

// policyChanges lists, for each binding, the members that left it and those that joined it.
func policyChanges(before, after *iampb.Policy) (changes []*v1.Change) {
	was, is := membersByBinding(before), membersByBinding(after)
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, binding := range slices.Sorted(maps.Keys(all)) {
		change := &v1.Change{Field: binding, From: without(was[binding], is[binding]), To: without(is[binding], was[binding])}
		if change.GetFrom() != nil || change.GetTo() != nil {
			changes = append(changes, change)
		}
	}
	return changes
}

func membersByBinding(policy *iampb.Policy) map[string][]string {
	members := map[string][]string{}
	for _, binding := range policy.GetBindings() {
		key := binding.GetRole()
		if binding.GetCondition() != nil {
			key += " if " + binding.GetCondition().GetExpression()
		}
		members[key] = append(members[key], binding.GetMembers()...)
	}
	return members
}

func without(members, others []string) *structpb.Value {
	var list structpb.ListValue
	others = slices.Sorted(slices.Values(others))
	for _, member := range members {
		if _, found := slices.BinarySearch(others, member); !found {
			list.Values = append(list.Values, structpb.NewStringValue(member))
		}
	}
	if len(list.Values) == 0 {
		return nil
	}
	return structpb.NewListValue(&list)
}

// Permissions returns those of the asked permissions that access has on a resource.
func (z *Authorizer) Permissions(ctx context.Context, access Access, name resource.Name, asked []string) (held []string, err error) {
	if err := checkPermissions(asked); err != nil {
		return nil, err
	}
	for _, permission := range asked {
		if IsShared(permission) {
			err = z.AuthorizeProvider(ctx, access, permission, name)
		} else {
			err = z.Authorize(ctx, access, permission, name)
		}
		switch {
		case err == nil:
			held = append(held, permission)
		case !problem.Is(err, problem.PermissionDenied):
			return nil, err
		}
	}
	return held, nil
}
