package fields_test

import (
	"regexp"
	"strings"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// A home is a field of our API.
type home struct {
	path string
	// message is the name of its type, if that is a message.
	message string
	// readOnly is the name of the outermost output-only field on its path, or "".
	readOnly string
}

// homes has every home under the key of its path.
type homes map[string]home

var plural = regexp.MustCompile(`(ies|y|uses|us|s)(\.|$)`)

// key makes paths equal that differ only in case, underscores or plurals.
func key(path string) string {
	return plural.ReplaceAllString(strings.ToLower(strings.ReplaceAll(path, "_", "")), "$2")
}

func (h homes) find(paths ...string) (home, bool) {
	for _, path := range paths {
		if found, ok := h[key(path)]; ok {
			return found, true
		}
	}
	return home{}, false
}

// ourHomes indexes the resources, and each call's request together with its response.
func ourHomes() homes {
	h := homes{}
	for root, messages := range map[string][]proto.Message{
		"cluster":                 {&v1.Cluster{}},
		"nodePool":                {&v1.NodePool{}},
		"clusterTemplate":         {&v1.ClusterTemplate{}},
		"provider":                {&v1.Provider{}},
		"policy":                  {&iampb.Policy{}},
		"queryVersions":           {&v1.QueryVersionsRequest{}, &v1.QueryVersionsResponse{}},
		"resolveImage":            {&v1.ResolveImageRequest{}, &v1.ResolveImageResponse{}},
		"generateInstallManifest": {&v1.GenerateInstallManifestRequest{}, &v1.GenerateInstallManifestResponse{}},
	} {
		for _, message := range messages {
			h.add(home{path: root}, message.ProtoReflect().Descriptor())
		}
	}
	return h
}

func (h homes) add(at home, message protoreflect.MessageDescriptor) {
	if message == nil || message.ParentFile().Package() == "google.protobuf" {
		h[key(at.path)] = at
		return
	}
	at.message = string(message.Name())
	h[key(at.path)] = at
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		child, inner := home{path: at.path + "." + field.JSONName(), readOnly: at.readOnly}, field.Message()
		if child.readOnly == "" && resource.OutputOnly(field) {
			child.readOnly = field.JSONName()
		}
		if field.IsMap() {
			inner = field.MapValue().Message()
		}
		if field.Name() == "observed" || field.Name() == "initial_node_pools" {
			inner = nil // They only repeat the specs.
		}
		h.add(child, inner)
	}
}
