package main

import (
	"fmt"
	"slices"

	_ "cloud.google.com/go/gkemulticloud/apiv1/gkemulticloudpb" // Registers its descriptors.
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// readDescriptors returns the root messages of a protobuf package that is linked into this program.
func readDescriptors(pkg string, roots []string) (model, error) {
	m := model{}
	for _, root := range roots {
		found, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(pkg + "." + root))
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", pkg, root, err)
		}
		if err := addMessage(m, found.Descriptor()); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func addMessage(m model, descriptor protoreflect.MessageDescriptor) error {
	name := string(descriptor.Name())
	if m[name] != nil {
		return nil
	}
	m[name] = message{}
	for i := range descriptor.Fields().Len() {
		upstream := descriptor.Fields().Get(i)
		options := upstream.Options().(*descriptorpb.FieldOptions)
		behaviors := proto.GetExtension(options, annotations.E_FieldBehavior).([]annotations.FieldBehavior)
		f := &field{OutputOnly: slices.Contains(behaviors, annotations.FieldBehavior_OUTPUT_ONLY), Deprecated: options.GetDeprecated()}
		m[name][string(upstream.Name())] = f

		value := upstream
		switch {
		case upstream.IsList():
			f.Shape = shapeList
		case upstream.IsMap():
			f.Shape, value = shapeMap, upstream.MapValue()
		}
		if err := setType(m, f, value); err != nil {
			return err
		}
	}
	return nil
}

// setType gives f the type that has the same JSON as value.
func setType(m model, f *field, value protoreflect.FieldDescriptor) error {
	switch inner := value.Message(); {
	case value.Enum() != nil:
		f.Type = "string"
		for i := range value.Enum().Values().Len() {
			f.Values = append(f.Values, string(value.Enum().Values().Get(i).Name()))
		}
	case inner == nil:
		f.Type = value.Kind().String()
	case inner.FullName() == "google.protobuf.Timestamp":
		f.Type = "string"
	case inner.FullName().Parent() != value.ParentFile().Package():
		// Its short name might be another message's too.
		return fmt.Errorf("%s: %s is nested or from another package", value.FullName(), inner.FullName())
	default:
		f.Type = string(inner.Name())
		return addMessage(m, inner)
	}
	return nil
}
