package remote

import (
	"regexp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// The API spells fields in snake_case. People are shown the camelCase of manifests.

// camelPath respells a path in a resource. In a cluster, a pool's path starts with nodePools.ID.
func camelPath(message protoreflect.MessageDescriptor, text string) string {
	if rest, ofPool := strings.CutPrefix(text, resource.NodePools.Segment+"."); ofPool {
		if id, field, hasField := strings.Cut(rest, "."); hasField {
			return resource.NodePools.Segment + "." + id + "." + camelPath(resource.NodePools.Descriptor(), field)
		}
	}
	return fieldpath.ToCamelCase(message, text)
}

// quotedOrSnakeCase matches quoted text, which is the user's, or else a path with an underscore.
var quotedOrSnakeCase = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|[\\w./-]*[a-z0-9]_\\w+(?:\\.\\w+)*")

// camelText respells the fields that a sentence names. It knows them by their paths, and
// by their names alone if they stand beside the field near, which may be "".
func camelText(message protoreflect.MessageDescriptor, near, sentence string) string {
	block := near[:strings.LastIndexByte(near, '.')+1]
	return quotedOrSnakeCase.ReplaceAllStringFunc(sentence, func(word string) string {
		if spelled := camelPath(message, word); spelled != word || block == "" {
			return spelled
		}
		if spelled := camelPath(message, block+word); spelled != block+word {
			return strings.TrimPrefix(spelled, camelPath(message, strings.TrimSuffix(block, "."))+".")
		}
		return word
	})
}
