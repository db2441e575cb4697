package resource_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/fieldpath/fieldpathtest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func TestAnUnknownFieldIsFoundAtAnyDepth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := fieldpathtest.Resource(t)
		var messages []protoreflect.Message
		fieldpath.Walk(m.ProtoReflect(), func(in protoreflect.Message, field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
			messages = append(messages, in)
			if field.Enum() != nil {
				in.Clear(field)
				return false
			}
			return !resource.OutputOnly(field)
		})
		require.False(t, resource.HasUnknown(m))

		in := rapid.SampledFrom(append(messages, m.ProtoReflect())).Draw(t, "in")
		// No field is a fixed32, so even a known number is unknown with that type.
		number := rapid.SampledFrom([]protowire.Number{1, 99999}).Draw(t, "number")
		in.SetUnknown(protowire.AppendFixed32(protowire.AppendTag(nil, number, protowire.Fixed32Type), 7))
		require.True(t, resource.HasUnknown(m))
	})
}

func TestAnUnknownEnumValueCountsUnlessItIsOnlyShown(t *testing.T) {
	days := func(days ...v1.Maintenance_Day) *v1.Project {
		return &v1.Project{Maintenance: &v1.Maintenance{Windows: []*v1.Maintenance_Window{{Days: days}}}}
	}
	assert.False(t, resource.HasUnknown(days(1, 7)))
	assert.True(t, resource.HasUnknown(days(1, 99)))
	assert.False(t, resource.HasUnknown(&v1.Cluster{Management: &v1.Management{Mode: v1.Management_PAUSED.Enum()}}))
	assert.True(t, resource.HasUnknown(&v1.Cluster{Management: &v1.Management{Mode: v1.Management_Mode(-1).Enum()}}))
	assert.False(t, resource.HasUnknown(&v1.Cluster{State: 99}))
}
