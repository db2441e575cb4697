package resource

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/maintenance"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// maxMetadataBytes is Kubernetes' limit for annotations. Labels are held to it too.
const maxMetadataBytes = 256 << 10

// Kubernetes' syntax, written out because its own package would bring all of apimachinery.
var (
	labelName   = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`)
	labelPrefix = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
)

const labelNameRule = "at most 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"

// Platform specs are large, and have their rules in the drivers.
var skipSpecs = protovalidate.WithFilter(protovalidate.FilterFunc(func(_ protoreflect.Message, d protoreflect.Descriptor) bool {
	field, isField := d.(protoreflect.FieldDescriptor)
	return !isField || !isNative(field)
}))

// CheckCommon adds what is wrong with the parts that every resource has: the
// rules in its proto, its labels and its annotations.
func CheckCommon(v *problem.Violations, m Message) {
	err := protovalidate.Validate(m, skipSpecs)
	if invalid, ok := errors.AsType[*protovalidate.ValidationError](err); ok {
		for _, each := range invalid.Violations {
			at, says := protovalidate.FieldPathString(each.Proto.GetField()), each.Proto.GetMessage()
			if path, err := fieldpath.Parse(m.ProtoReflect().Descriptor(), at); err == nil && path.Has(m) {
				says = show(path, Redacted(m)) + ": " + says
			}
			v.Add(at, "%s", says)
		}
	}
	CheckLabels(v, "labels", m.GetLabels())
	checkKeys(v, "annotations", m.GetAnnotations())
	if schedule := MaintenanceOf(m); schedule != nil {
		maintenance.Check(v, schedule)
	}
}

// FieldMaintenance is the field of projects and clusters that says when rollouts may write.
const FieldMaintenance = "maintenance"

// MaintenanceOf returns that field, or nil.
func MaintenanceOf(m Message) *v1.Maintenance {
	if scheduled, ok := m.(interface{ GetMaintenance() *v1.Maintenance }); ok {
		return scheduled.GetMaintenance()
	}
	return nil
}

// CheckLabels applies Kubernetes' rules to a map of labels.
func CheckLabels(v *problem.Violations, field string, labels map[string]string) {
	checkKeys(v, field, labels)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[key]; value != "" && !labelName.MatchString(value) {
			v.Add(keyField(field, key), "the value %s must be %s", problem.Quote(value), labelNameRule)
		}
	}
}

func checkKeys(v *problem.Violations, field string, entries map[string]string) {
	size := 0
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		size += len(key) + len(entries[key])
		if !isQualifiedName(key) {
			v.Add(keyField(field, key), "the key %s must be %s", problem.Quote(key), qualifiedNameRule)
		}
	}
	if size > maxMetadataBytes {
		v.Add(field, "keys and values take %d bytes, and the limit is %d (256 KiB)", size, maxMetadataBytes)
	}
}

const qualifiedNameRule = labelNameRule + ", after an optional DNS prefix such as example.com/"

// isQualifiedName reports whether text has the syntax of a label's key.
func isQualifiedName(text string) bool {
	prefix, name, prefixed := strings.Cut(text, "/")
	if !prefixed {
		return labelName.MatchString(text)
	}
	return len(prefix) <= 253 && labelPrefix.MatchString(prefix) && labelName.MatchString(name)
}

// keyField names a map entry, cut short where the key is longer than any valid one.
func keyField(field, key string) string {
	return field + "." + fieldpath.QuoteKey(key[:min(len(key), 253+1+63)])
}
