package resource

import (
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
)

// Message is any resource, providers and projects included.
type Message interface {
	proto.Message
	GetName() string
	GetUid() string
	GetEtag() string
	GetLabels() map[string]string
	GetAnnotations() map[string]string
	GetCreateTime() *timestamppb.Timestamp
}

// Doc is a *v1.Cluster, *v1.NodePool or *v1.ClusterTemplate, usually with only some of its
// fields. Specs, patches and observations are all Docs, so one path names a
// field in each of them and in the API.
type Doc interface {
	Message
	GetManagement() *v1.Management
	GetDeletionProtection() bool
	GetUpstreamId() string
}

// AsCluster returns nil, whose getters work, unless doc is a cluster.
func AsCluster(doc Doc) *v1.Cluster {
	cluster, _ := doc.(*v1.Cluster)
	return cluster
}

// AsPool returns nil, whose getters work, unless doc is a pool.
func AsPool(doc Doc) *v1.NodePool {
	pool, _ := doc.(*v1.NodePool)
	return pool
}

// Type is a Collection whose members are on a platform. Operations act on them.
type Type struct {
	*Collection
	parsedPaths sync.Map
}

// The types that are on a platform.
var (
	Cluster  = &Type{Collection: Clusters}
	NodePool = &Type{Collection: NodePools}
	Template = &Type{Collection: Templates}

	// Types lists them all.
	Types = []*Type{Cluster, NodePool, Template}
)

// TypeOf returns the type of the resource with the given name, or nil if it has none.
func TypeOf(name Name) *Type {
	collection := name[:max(0, len(name)-len(name.ID())-1)]
	for _, t := range Types {
		if collection.ID() == t.Segment && len(collection) > len(t.Segment) {
			return t
		}
	}
	return nil
}

// New returns an empty Doc.
func (t *Type) New() Doc { return t.message.ProtoReflect().New().Interface().(Doc) }

// Path parses a field path that is a constant of the program. It panics on a bad one.
func (t *Type) Path(text string) fieldpath.Path {
	if path, ok := t.parsedPaths.Load(text); ok {
		return path.(fieldpath.Path)
	}
	path := slices.Clip(fieldpath.MustParse(t.Descriptor(), text))
	t.parsedPaths.Store(text, path)
	return path
}

// The portable fields, which mean the same on every platform.
const (
	FieldVersion     = "version"
	FieldNodeCount   = "node_count"
	FieldAutoscaling = "autoscaling"
)

// IsSpec reports whether path lies in the spec: the portable fields and the
// platform's. Nothing else goes upstream.
func IsSpec(path fieldpath.Path) bool { return isSpecField(path[0].Field) }

func isSpecField(field protoreflect.FieldDescriptor) bool {
	name := field.Name()
	return isNative(field) || name == FieldVersion || name == FieldNodeCount || name == FieldAutoscaling
}

func isNative(field protoreflect.FieldDescriptor) bool {
	oneof := field.ContainingOneof()
	return oneof != nil && oneof.Name() == "spec"
}

// Spec returns a copy of doc's spec alone.
func Spec(doc Doc) Doc { return proto.CloneOf(SpecView(doc)) }

// SpecView is Spec without the copy, for a doc that is never modified.
func SpecView(doc Doc) Doc {
	spec := doc.ProtoReflect().New()
	for field, value := range doc.ProtoReflect().Range {
		if isSpecField(field) {
			spec.Set(field, value)
		}
	}
	return spec.Interface().(Doc)
}

// sameSpec reports whether two Docs of one type have equal specs. It is quick where they share memory.
func sameSpec(a, b Doc) bool {
	x, y := a.ProtoReflect(), b.ProtoReflect()
	for i, fields := 0, x.Descriptor().Fields(); i < fields.Len(); i++ {
		switch field := fields.Get(i); {
		case !isSpecField(field) || !x.Has(field) && !y.Has(field):
		case x.Has(field) != y.Has(field),
			field.Message() == nil && !x.Get(field).Equal(y.Get(field)),
			field.Message() != nil && !proto.Equal(x.Get(field).Message().Interface(), y.Get(field).Message().Interface()):
			return false
		}
	}
	return true
}

// WithSpec returns a Doc with doc's other fields and the given spec. It shares memory with both.
func WithSpec(doc, spec Doc) Doc {
	result := SpecView(spec)
	for field, value := range doc.ProtoReflect().Range {
		if !isSpecField(field) {
			result.ProtoReflect().Set(field, value)
		}
	}
	return result
}

// KindOf returns the kind whose spec doc sets, or KIND_UNSPECIFIED.
func KindOf(doc Doc) v1.Kind {
	m := doc.ProtoReflect()
	native := m.WhichOneof(m.Descriptor().Oneofs().ByName("spec"))
	if native == nil {
		return v1.Kind_KIND_UNSPECIFIED
	}
	return KindOfPath(fieldpath.Path{{Field: native}})
}

// KindOfPath returns the kind whose spec path lies in, or KIND_UNSPECIFIED.
func KindOfPath(path fieldpath.Path) v1.Kind {
	if !isNative(path[0].Field) {
		return v1.Kind_KIND_UNSPECIFIED
	}
	return v1.Kind(v1.Kind_value[strings.ToUpper(string(path[0].Field.Name()))])
}

// VersionOf returns doc's portable version, or "" if it has none.
func VersionOf(doc Doc) string {
	if versioned, ok := doc.(interface{ GetVersion() string }); ok {
		return versioned.GetVersion()
	}
	return ""
}
