package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func TestDroppedFields(t *testing.T) {
	t.Parallel()
	const name = "name: projects/p/clusters/c\n"
	for _, c := range []struct{ before, theirs, after, want string }{
		{before: "gke: {shieldedNodes: {enabled: true}}", want: "gke: {}"},
		{before: "gke: {shieldedNodes: {}}", theirs: "gke: {shieldedNodes: {enabled: true}}", want: "gke: {shieldedNodes: {enabled: true}}"},
		{before: "location: a\ndescription: b", want: "location: a"},
		{before: "labels: {a.b/c: d, 'e,`': f}", theirs: "labels: {g: h}", want: "labels: {g: h}"},
		{before: "eks: {addons: {a: {addonVersion: v1}, b: {}}}", after: "eks: {addons: {a: {}}}", want: "eks: {addons: {a: {}}}"},
		{before: "eks: {accessEntries: {a: {username: x}}}", theirs: "eks: {accessEntries: {a: {kubernetesGroups: [g]}}}", want: "eks: {}"},
		{before: "blueprint: {name: b, revision: 2, parameters: {n: 1}}", after: "blueprint: {name: b}", want: "blueprint: {name: b, revision: 2}"},
		{before: "finalizers: [a]\ndeletionProtection: true", after: "finalizers: []", want: "deletionProtection: true"},
	} {
		apply := func(text string, current resource.Message) resource.Message {
			return one(t, name+text).OwnedBy("o", current).MergeInto(current)
		}
		current := one(t, name+c.theirs).MergeInto(apply(c.before, resource.Clusters.New()))
		got := apply(c.after, current)
		assert.True(t, proto.Equal(got, apply(c.after, got)), "a second apply changes nothing: %s", c.before)
		got.(*v1.Cluster).Annotations = nil
		assert.JSONEq(t, protojson.Format(resource.Writable(one(t, name+c.want).Resource)), protojson.Format(got), c.before)
	}
}

func TestAnEditedRecordUnsetsNoGuard(t *testing.T) {
	t.Parallel()
	current := &v1.Cluster{Name: "projects/p/clusters/c", Etag: "e", DeletionProtection: new(true), Annotations: map[string]string{
		resource.OwnerAnnotation: "o", resource.FieldsAnnotation: "etag,name,annotations,annotations.`fleetgate.dev/owner`,deletionProtection,nonsense",
	}}
	want := proto.CloneOf(current)
	want.Annotations[resource.FieldsAnnotation] = ""
	assert.True(t, proto.Equal(want, one(t, "name: "+current.GetName()).OwnedBy("o", current).MergeInto(current)))
}
