package iam

import (
	"slices"

	"github.com/fleetgate/fleetgate/internal/resource"
)

var roleNames = []string{
	resource.Viewer:   "roles/fleetgate.viewer",
	resource.Operator: "roles/fleetgate.operator",
	resource.Editor:   "roles/fleetgate.editor",
	resource.Admin:    "roles/fleetgate.admin",
}

// plannerRole stands beside the ranked roles: it is a viewer who may also plan writes, and no other role includes it.
const plannerRole = "roles/fleetgate.planner"

// grantableRoles lists the roles, for a message.
var grantableRoles = slices.Insert(slices.Clone(roleNames[resource.Viewer:]), 1, plannerRole)

// parseRole returns the rank of a role.
func parseRole(name string) (resource.Role, bool) {
	if name == plannerRole {
		return resource.Viewer, true
	}
	role := resource.Role(slices.Index(roleNames, name))
	return role, role >= resource.Viewer
}

// The permissions on policies, events and operations. Each is checked against the resource that they belong to.
const (
	GetPolicy       = "fleetgate.policies.get"
	SetPolicy       = "fleetgate.policies.set"
	TestPolicy      = "fleetgate.policies.test"
	ListEvents      = "fleetgate.events.list"
	GetOperation    = "fleetgate.operations.get"
	ListOperations  = "fleetgate.operations.list"
	CancelOperation = "fleetgate.operations.cancel"
	DeleteOperation = "fleetgate.operations.delete"
)

// GetCaller is about no resource, and everyone has it.
const GetCaller = "fleetgate.caller.get"

// permissions gives the requirement of every permission.
var permissions = func() map[string]resource.Requirement {
	all := map[string]resource.Requirement{
		GetPolicy: {Role: resource.Admin}, SetPolicy: {Role: resource.Admin}, TestPolicy: {Role: resource.Anyone},
		GetCaller:    {Role: resource.Anyone},
		ListEvents:   {Role: resource.Viewer},
		GetOperation: {Role: resource.Viewer}, ListOperations: {Role: resource.Viewer},
		CancelOperation: {Role: resource.Operator}, DeleteOperation: {Role: resource.Editor},
	}
	for _, c := range resource.Collections {
		for action, requirement := range c.Actions {
			all[c.Permission(action)] = requirement
		}
	}
	return all
}()

// requiredRole names the binding that a permission takes, for a refusal.
func requiredRole(permission string) string {
	required := permissions[permission]
	if required.OnRoot {
		return roleNames[required.Role] + " on root"
	}
	return roleNames[required.Role]
}

// IsPermission reports whether there is a permission of that name.
func IsPermission(name string) bool {
	_, known := permissions[name]
	return known
}
