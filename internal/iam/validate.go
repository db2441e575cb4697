package iam

import (
	"fmt"
	"strings"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Limits of one policy. A member counts once for each binding that it is in.
const (
	maxMembers      = 1500
	maxGroups       = 250
	maxConditions   = 200
	maxPolicyBytes  = 256 << 10
	maxMemberLength = 512
)

// maxAsked limits the permissions in one test.
const maxAsked = 100

// The versions of a policy. Clients may also say 0 for 1.
const (
	withoutConditions = 1
	withConditions    = 3
)

func checkVersion(v *problem.Violations, field string, version int32) {
	if version != 0 && version != withoutConditions && version != withConditions {
		v.Add(field, "%d must be 0, 1 or 3", version)
	}
}

// normalize checks a policy, and returns it with empty bindings dropped, and those with the same role and condition merged.
func normalize(given *iampb.Policy) (*iampb.Policy, error) {
	if err := checkSize(given); err != nil {
		return nil, err
	}
	var v problem.Violations
	checkVersion(&v, "policy.version", given.GetVersion())
	if len(given.GetAuditConfigs()) > 0 {
		v.Add("policy.audit_configs", "is not supported: every write is audited")
	}
	policy := &iampb.Policy{Version: withoutConditions}
	type grant struct{ role, condition, member string }
	merged, granted := map[grant]*iampb.Binding{}, map[grant]bool{}
	for i, binding := range given.GetBindings() {
		checkBinding(&v, fmt.Sprintf("policy.bindings[%d]", i), binding, given.GetVersion())
		if len(binding.GetMembers()) == 0 {
			continue
		}
		if binding.GetCondition() != nil {
			policy.Version = withConditions
		}
		// Marshalling fails only on invalid UTF-8, which no decoded message holds.
		condition, _ := proto.MarshalOptions{Deterministic: true}.Marshal(binding.GetCondition())
		key := grant{role: binding.GetRole(), condition: string(condition)}
		if merged[key] == nil {
			merged[key] = &iampb.Binding{Role: binding.GetRole(), Condition: binding.GetCondition()}
			policy.Bindings = append(policy.Bindings, merged[key])
		}
		into := merged[key]
		for _, key.member = range binding.GetMembers() {
			if !granted[key] {
				granted[key], into.Members = true, append(into.Members, key.member)
			}
		}
	}
	return policy, v.Err()
}

// checkSize runs first, so that an oversized policy costs no compiling.
func checkSize(policy *iampb.Policy) error {
	if policy == nil {
		return problem.Invalid("policy", "is required")
	}
	var members, groups, conditions int
	for _, binding := range policy.GetBindings() {
		members += len(binding.GetMembers())
		for _, member := range binding.GetMembers() {
			if strings.HasPrefix(member, kindGroup+":") {
				groups++
			}
		}
		if binding.GetCondition() != nil {
			conditions++
		}
	}
	var v problem.Violations
	limit := func(what string, count, most int) {
		if count > most {
			v.Add("policy.bindings", "has %d %s, and the limit is %d", count, what, most)
		}
	}
	limit("members", members, maxMembers)
	limit("groups", groups, maxGroups)
	limit("conditions", conditions, maxConditions)
	limit("bytes", proto.Size(policy), maxPolicyBytes)
	return v.Err()
}

func checkBinding(v *problem.Violations, at string, binding *iampb.Binding, version int32) {
	if _, known := parseRole(binding.GetRole()); !known {
		v.Add(at+".role", "%s must be one of %s", problem.Quote(binding.GetRole()), strings.Join(grantableRoles, ", "))
	}
	for i, member := range binding.GetMembers() {
		field := fmt.Sprintf("%s.members[%d]", at, i)
		if _, err := ParseMember(member); err != nil {
			v.Add(field, "%v", err)
		} else if len(member) > maxMemberLength {
			v.Add(field, "is %d bytes long, and the limit is %d", len(member), maxMemberLength)
		}
	}
	if binding.GetCondition() == nil {
		return
	}
	if version != withConditions {
		v.Add(at+".condition", "needs policy.version 3, and it is %d", version)
	}
	if _, err := compile(binding.GetCondition().GetExpression()); err != nil {
		v.Add(at+".condition.expression", "%s %v", problem.Quote(binding.GetCondition().GetExpression()), err)
	}
}

func checkPermissions(asked []string) error {
	if len(asked) > maxAsked {
		return problem.Invalid("permissions", "has %d entries, and the limit is %d", len(asked), maxAsked)
	}
	var v problem.Violations
	for i, permission := range asked {
		if !IsPermission(permission) {
			v.Add(fmt.Sprintf("permissions[%d]", i), "%s is not a permission; they look like fleetgate.clusters.get, without wildcards", problem.Quote(permission))
		}
	}
	return v.Err()
}
