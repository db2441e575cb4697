package resource

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// Collection describes one type of resource. IAM, the store, manifests and the
// command line learn of a type from here.
type Collection struct {
	// Segment is the collection's part of a name, such as nodePools.
	Segment string
	// Noun is what messages call a member, such as "node pool".
	Noun string
	// Parent is the collection that members live in, or nil for the root.
	Parent *Collection
	// RootOrProject says that members may also live at the root, where they cover every project.
	// They have no policies: roles are needed on their parent, and conditions see that parent.
	RootOrProject bool
	// MaxPerParent limits the members of a RootOrProject type at the root, and in each project. Zero is no limit.
	MaxPerParent int
	// NoManifest says that members are not kept in files, since each stands for something that is done once.
	NoManifest bool
	// Actions has one entry for each of the type's permissions.
	Actions Actions

	message Message
}

// The resource types.
var (
	Providers = &Collection{
		Segment: "providers", Noun: "provider", message: (*v1.Provider)(nil),
		// Whoever can edit a provider can lend its account to any project, so only the root's admins may.
		Actions: rootAdminWrites.with(Actions{Use: {Role: Editor}, Administer: {Role: Admin}}),
	}
	Projects = &Collection{
		Segment: "projects", Noun: "project", message: (*v1.Project)(nil),
		Actions: rootAdminWrites.with(Actions{Administer: {Role: Admin}}),
	}
	Blueprints = &Collection{
		Segment: "blueprints", Noun: "blueprint", Parent: Projects, message: (*v1.Blueprint)(nil),
		RootOrProject: true, MaxPerParent: 500, Actions: adminWrites,
	}
	Guardrails = &Collection{
		Segment: "guardrails", Noun: "guardrail", Parent: Projects, message: (*v1.Guardrail)(nil),
		RootOrProject: true, MaxPerParent: 100, Actions: adminWrites,
	}
	Rollouts = &Collection{
		Segment: "rollouts", Noun: "rollout", Parent: Projects, message: (*v1.Rollout)(nil),
		RootOrProject: true, NoManifest: true,
		Actions: Actions{
			Get: {Role: Viewer}, List: {Role: Viewer},
			Create: {Role: Operator}, Update: {Role: Operator}, Delete: {Role: Operator},
			Administer: {Role: Admin},
		},
	}
	Webhooks = &Collection{
		Segment: "webhooks", Noun: "webhook", Parent: Projects, message: (*v1.Webhook)(nil),
		RootOrProject: true, MaxPerParent: 20,
		// A uri may be a secret, so reading takes as much as writing.
		Actions: adminWrites.with(Actions{Get: {Role: Admin}, List: {Role: Admin}, Administer: {Role: Admin}}),
	}
	Templates = &Collection{
		Segment: "clusterTemplates", Noun: "cluster template", Parent: Projects, message: (*v1.ClusterTemplate)(nil),
		Actions: editorWrites,
	}
	Clusters = &Collection{
		Segment: "clusters", Noun: "cluster", Parent: Projects, message: (*v1.Cluster)(nil),
		Actions: editorWrites.with(Actions{Connect: {Role: Viewer}}),
	}
	NodePools = &Collection{
		Segment: "nodePools", Noun: "node pool", Parent: Clusters, message: (*v1.NodePool)(nil),
		Actions: editorWrites,
	}

	// Collections lists the types that clients write, in the order that manifests
	// are applied: each comes after its parent and the types that decide what it may be.
	Collections = []*Collection{Providers, Projects, Blueprints, Guardrails, Templates, Clusters, NodePools, Webhooks, Rollouts}

	// Operations is only for names. Clients do not write operations, and are authorized against their targets.
	Operations = &Collection{Segment: "operations", Noun: "operation", Parent: Projects}
)

var (
	rootAdminWrites = Actions{
		Get: {Role: Viewer}, List: {Role: Viewer},
		Create: {Role: Admin, OnRoot: true}, Update: {Role: Admin, OnRoot: true}, Delete: {Role: Admin, OnRoot: true},
	}
	adminWrites = Actions{
		Get: {Role: Viewer, SharedAtRoot: true}, List: {Role: Viewer, SharedAtRoot: true},
		Create: {Role: Admin}, Update: {Role: Admin}, Delete: {Role: Admin},
	}
	editorWrites = Actions{
		Get: {Role: Viewer}, List: {Role: Viewer},
		Operate: {Role: Operator},
		Create:  {Role: Editor}, Update: {Role: Editor}, Delete: {Role: Editor},
		Administer: {Role: Admin},
	}
)

func (a Actions) with(more Actions) Actions {
	all := maps.Clone(a)
	maps.Copy(all, more)
	return all
}

// CollectionOf returns the one of Collections that holds name, or nil.
func CollectionOf(name Name) *Collection {
	for _, c := range Collections {
		if c.Contains(name) {
			return c
		}
	}
	return nil
}

// RootOrProjectCollection is CollectionOf for the RootOrProject types alone, and much quicker for other names.
func RootOrProjectCollection(name Name) *Collection {
	segment := name[:max(0, len(name)-len(name.ID())-1)].ID()
	for _, c := range Collections {
		if c.RootOrProject && c.Segment == segment && c.Contains(name) {
			return c
		}
	}
	return nil
}

// PolicyHolder returns the resource that permissions on n are checked against: n itself, or
// its parent if it is of a type that has no policies.
func (n Name) PolicyHolder() Name {
	if RootOrProjectCollection(n) != nil {
		return n.Parent()
	}
	return n
}

// New returns an empty member.
func (c *Collection) New() Message { return c.message.ProtoReflect().New().Interface().(Message) }

// Descriptor describes a member's message.
func (c *Collection) Descriptor() protoreflect.MessageDescriptor {
	return c.message.ProtoReflect().Descriptor()
}

// OnPlatform reports whether members stand for objects on a platform, and so are written by operations.
func (c *Collection) OnPlatform() bool {
	_, is := c.message.(Doc)
	return is
}

// Segments returns the collections in a member's name, outermost first.
func (c *Collection) Segments() []string {
	if c == nil {
		return nil
	}
	return append(c.Parent.Segments(), c.Segment)
}

// NameForms lists the forms of the names that manifests can have, for a message, as in "providers/* or projects/*".
func NameForms() string {
	return nameForms(slices.DeleteFunc(slices.Clone(Collections), func(c *Collection) bool { return c.NoManifest }))
}

// PolicyHolderForms is NameForms for the types that have policies.
func PolicyHolderForms() string {
	return nameForms(slices.DeleteFunc(slices.Clone(Collections), func(c *Collection) bool { return c.RootOrProject }))
}

func nameForms(collections []*Collection) string {
	var forms []string
	for _, c := range collections {
		if c.RootOrProject {
			forms = append(forms, c.Segment+"/*")
		}
		forms = append(forms, strings.Join(c.Segments(), "/*/")+"/*")
	}
	last := len(forms) - 1
	return strings.Join(forms[:last], ", ") + " or " + forms[last]
}
