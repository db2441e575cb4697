package iam

import (
	"slices"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// role is a rank: each may do all that those below it may.
type role int

const (
	anyone role = iota
	viewer
	operator
	editor
	admin
)

var roleNames = []string{
	viewer:   "roles/fleetgate.viewer",
	operator: "roles/fleetgate.operator",
	editor:   "roles/fleetgate.editor",
	admin:    "roles/fleetgate.admin",
}

func parseRole(name string) (role, bool) {
	i := slices.Index(roleNames, name)
	return role(i), i >= int(viewer)
}

// The permissions that are not an action on a resource of their own.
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

// need is what a permission takes.
type need struct {
	role role
	// onRoot says that only a binding on the root counts.
	onRoot bool
}

func (n need) String() string {
	if n.onRoot {
		return roleNames[n.role] + " on root"
	}
	return roleNames[n.role]
}

var permissions = func() map[string]need {
	all := map[string]need{
		GetPolicy: {role: admin}, SetPolicy: {role: admin}, TestPolicy: {role: anyone},
		ListEvents:   {role: viewer},
		GetOperation: {role: viewer}, ListOperations: {role: viewer},
		CancelOperation: {role: operator}, DeleteOperation: {role: editor},
	}
	for _, t := range resource.Types {
		for action, role := range map[resource.Action]role{
			resource.Get: viewer, resource.List: viewer,
			resource.Operate: operator,
			resource.Create:  editor, resource.Update: editor, resource.Delete: editor,
			resource.Administer: admin,
		} {
			all[t.Permission(action)] = need{role: role}
		}
	}
	// Whoever can edit a provider can lend its account to any project.
	for _, c := range []*resource.Collection{resource.Providers, resource.Projects} {
		all[c.Permission(resource.Get)], all[c.Permission(resource.List)] = need{role: viewer}, need{role: viewer}
		for _, action := range []resource.Action{resource.Create, resource.Update, resource.Delete} {
			all[c.Permission(action)] = need{role: admin, onRoot: true}
		}
	}
	all[resource.Clusters.Permission(resource.Connect)] = need{role: viewer}
	all[resource.Providers.Permission(resource.Administer)] = need{role: admin}
	all[resource.Providers.Permission(resource.Use)] = need{role: editor}
	return all
}()

// IsPermission reports whether there is a permission of that name.
func IsPermission(name string) bool {
	_, known := permissions[name]
	return known
}
