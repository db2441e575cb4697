package multicloudsim

import (
	"slices"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// futureField is the number under which fields that the protos do not know travel.
const futureField = 9999

// fromWire turns a request into JSON. Its mask becomes {"paths": [...]}, since the usual JSON
// form respells paths and cannot hold azureClient.
func fromWire(req proto.Message) (object, error) {
	var paths []string
	if update, ok := req.(interface{ GetUpdateMask() *fieldmaskpb.FieldMask }); ok && update.GetUpdateMask() != nil {
		paths, update.GetUpdateMask().Paths = update.GetUpdateMask().GetPaths(), nil
	}
	data, err := protojson.Marshal(req)
	if err != nil {
		return nil, invalid("Cannot read the request: %v.", err)
	}
	o := simkit.MustParse(data)
	if o.Has("updateMask") {
		o.Set("updateMask", object{"paths": paths})
	}
	return o, nil
}

// toWire turns JSON into a message, with unknown names as unknown fields.
func toWire(md protoreflect.MessageDescriptor, o object) (proto.Message, error) {
	m := dynamicpb.NewMessage(md)
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(o.JSON(), m); err != nil {
		return nil, err
	}
	addUnknown(m, o)
	return m, nil
}

func addUnknown(m protoreflect.Message, o object) {
	for key, value := range o {
		switch fd := m.Descriptor().Fields().ByJSONName(key); {
		case fd == nil:
			tagged := protowire.AppendTag(m.GetUnknown(), futureField, protowire.BytesType)
			m.SetUnknown(protowire.AppendBytes(tagged, object{key: value}.JSON()))
		case !isBlock(fd) || !m.Has(fd):
		case fd.IsList():
			for i, item := range o.Objects(key) {
				addUnknown(m.Get(fd).List().Get(i).Message(), item)
			}
		default:
			addUnknown(m.Mutable(fd).Message(), o.Object(key))
		}
	}
}

// normalise returns a resource as it would arrive in a request.
func (k *kind) normalise(o object) (object, error) {
	m := dynamicpb.NewMessage(k.message)
	if err := protojson.Unmarshal(o.Clone().JSON(), m); err != nil {
		return nil, invalid("Not an %s: %v.", k.message.Name(), err)
	}
	return fromWire(m)
}

// isBlock reports whether a field holds messages whose JSON is an object of their fields.
func isBlock(fd protoreflect.FieldDescriptor) bool {
	return fd.Message() != nil && !fd.IsMap() && fd.Message().ParentFile().Package() != "google.protobuf"
}

// visitor sees a field, set or not, in the object that would hold it.
type visitor func(path string, fd protoreflect.FieldDescriptor, parent object) error

// walk visits the fields of o and of every message in it, until one is refused.
func walk(prefix string, md protoreflect.MessageDescriptor, o object, visit visitor) error {
	for i := range md.Fields().Len() {
		fd := md.Fields().Get(i)
		path := prefix + string(fd.Name())
		if err := visit(path, fd, o); err != nil {
			return err
		}
		if !isBlock(fd) || !o.Has(fd.JSONName()) {
			continue
		}
		children := o.Objects(fd.JSONName())
		if !fd.IsList() {
			children = []object{o.Object(fd.JSONName())}
		}
		for _, child := range children {
			if err := walk(path+".", fd.Message(), child, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func behaves(fd protoreflect.FieldDescriptor, behavior annotations.FieldBehavior) bool {
	behaviors, _ := proto.GetExtension(fd.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(behaviors, behavior)
}

func dropOutput(_ string, fd protoreflect.FieldDescriptor, parent object) error {
	if behaves(fd, annotations.FieldBehavior_OUTPUT_ONLY) {
		delete(parent, fd.JSONName())
	}
	return nil
}

func checkRequired(path string, fd protoreflect.FieldDescriptor, parent object) error {
	if behaves(fd, annotations.FieldBehavior_REQUIRED) && !parent.Has(fd.JSONName()) {
		return invalid("The field %s is required.", path)
	}
	return nil
}
