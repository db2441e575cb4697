package aks

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// fullSpec returns a resource in which every writable field of the platform spec is set.
func fullSpec(kind *platform.KindInfo) resource.Doc {
	doc := kind.Type.New()
	setAll(doc.ProtoReflect().Mutable(kind.SpecField()).Message())
	return doc
}

func setAll(m protoreflect.Message) {
	for i := range m.Descriptor().Fields().Len() {
		switch field := m.Descriptor().Fields().Get(i); {
		case resource.OutputOnly(field):
		case field.IsList():
			list := m.Mutable(field).List()
			list.Append(sample(field, list.NewElement()))
		case field.IsMap():
			entries := m.Mutable(field).Map()
			entries.Set(protoreflect.ValueOfString("example.com/key").MapKey(), sample(field.MapValue(), entries.NewValue()))
		default:
			m.Set(field, sample(field, m.NewField(field)))
		}
	}
}

func sample(field protoreflect.FieldDescriptor, blank protoreflect.Value) protoreflect.Value {
	if field.Message() != nil {
		setAll(blank.Message())
		return blank
	}
	text := "2030-01-02T03:04:05Z" // One of the strings is a time.
	for _, known := range knownValues(field) {
		if !isNone(known) {
			text = known
		}
	}
	return protoreflect.ValueOf(map[protoreflect.Kind]any{
		protoreflect.StringKind: text, protoreflect.BoolKind: true, protoreflect.Int32Kind: int32(7),
		protoreflect.DoubleKind: 0.05, protoreflect.BytesKind: []byte{0xfb, 0xff},
	}[field.Kind()])
}

// throughSDK observes a body after a trip through the SDK's structs, which drop whatever is misnamed or misplaced.
func throughSDK(t *testing.T, kind *platform.KindInfo, body object) resource.Doc {
	t.Helper()
	var model any = new(armcontainerservice.ManagedCluster)
	observe := observeCluster
	if kind == poolKind {
		model, observe = new(armcontainerservice.AgentPool), observePool
	}
	text, err := json.Marshal(body)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, model))
	text, err = json.Marshal(model)
	require.NoError(t, err)
	body, err = parseObject(text)
	require.NoError(t, err)
	seen := observe(body).Spec
	if kind == poolKind {
		resource.AsPool(seen).NodeCount = nil // It is worked out from the native fields.
	}
	return seen
}

func TestEveryFieldIsSentAtCreationWhereTheSDKHasIt(t *testing.T) {
	t.Parallel()
	for _, kind := range (Driver{}).Kinds() {
		spec := fullSpec(kind)
		body, err := toBody(kind.Type, spec.ProtoReflect().Get(kind.SpecField()).Message().Interface())
		require.NoError(t, err)
		assert.Empty(t, fieldpath.Strings(fieldpath.Diff(throughSDK(t, kind, body), spec)))
	}
}

func TestEveryFieldIsUpdatableOrCreateOnly(t *testing.T) {
	t.Parallel()
	for _, kind := range (Driver{}).Kinds() {
		spec, empty := fullSpec(kind), kind.Type.New()
		empty.ProtoReflect().Mutable(kind.SpecField())
		paths := fieldpath.Leaves(spec)
		require.Greater(t, len(paths), 80)
		for _, path := range paths {
			if kind.CreateOnly(path) {
				continue
			}
			change := &platform.Change{
				Verb: platform.Update, Ref: platform.Ref{Type: kind.Type}, Spec: spec, Fields: []fieldpath.Path{path},
				Observed: &platform.Observation{Spec: empty, Private: []byte(`{"future": 1.50}`)},
			}
			require.NotEmpty(t, kind.UnmetPaths(change.Fields, spec, empty), "%s would never be sent", path)
			steps, err := Driver{}.Plan(change)
			require.NoError(t, err)
			require.Len(t, steps, 1, path)
			assert.NotZero(t, steps[0].Impact, path)
			body, err := updated(change, steps[0])
			require.NoError(t, err)
			assert.Equal(t, json.Number("1.50"), body["future"])

			want := proto.CloneOf(empty)
			path.Copy(want, spec)
			got := throughSDK(t, kind, body)
			assert.Equal(t, fieldpath.Strings(fieldpath.Leaves(want)), fieldpath.Strings(fieldpath.Leaves(got)))
			assert.Empty(t, kind.UnmetPaths(change.Fields, spec, got), path)
		}
	}
}

func TestEveryRuleNamesAFieldThatCanChange(t *testing.T) {
	t.Parallel()
	for _, kind := range (Driver{}).Kinds() {
		for i, rule := range updates[kind.Type] {
			path := kind.Type.Path(rule.path)
			assert.False(t, kind.CreateOnly(path), rule.path)
			for _, earlier := range updates[kind.Type][:i] {
				assert.False(t, path.In(earlier.path), "%s hides %s", earlier.path, rule.path)
			}
		}
	}
}

func TestTheAPIVersionIsTheSDKs(t *testing.T) {
	t.Parallel()
	var query string
	sdk, err := armcontainerservice.NewManagedClustersClient("subscription", nil, &arm.ClientOptions{ClientOptions: policy.ClientOptions{
		PerCallPolicies: []policy.Policy{intercept(func(r *http.Request) { query = "?" + r.URL.RawQuery })},
	}})
	require.NoError(t, err)
	_, err = sdk.Get(t.Context(), "group", "web", nil)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Equal(t, apiVersion, query)
}

// intercept looks at the SDK's request, and sends nothing.
type intercept func(*http.Request)

func (look intercept) Do(request *policy.Request) (*http.Response, error) {
	look(request.Raw())
	return nil, errors.ErrUnsupported
}
