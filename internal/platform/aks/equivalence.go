package aks

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// azureName matches the fields that hold the id or name of something in Azure, which comes back in any letter case.
var azureName = regexp.MustCompile(`(^|_)ids?$|^(vm_size|size|node_resource_group|private_dns_zone|application_security_groups)$`)

// keysIgnoreCase are the maps whose keys do.
var keysIgnoreCase = []string{tags, addons, "aks.identity.user_assigned_identities"}

// addedByAKS matches the elements that AKS puts in a list by itself.
var addedByAKS = map[string]*regexp.Regexp{
	"aks.node_taints":                regexp.MustCompile(`^kubernetes\.azure\.com/`),
	"aks.http_proxy_config.no_proxy": regexp.MustCompile(`^(localhost|127\.0\.0\.1|168\.63\.129\.16|169\.254\.169\.254|konnectivity|.*\.azmk8s\.io)$`),
}

// withEquivalences tells a kind which differences between a spec and AKS's answer mean nothing.
func withEquivalences(kind *platform.KindInfo) *platform.KindInfo {
	kind.Equivalent = map[string]func(want, got protoreflect.Value) bool{}
	kind.AddedByPlatform = map[string]func(protoreflect.Value) bool{}
	kind.EnumDefaults = map[string]string{}
	eachField("aks", kind.SpecField().Message(), func(path string, field protoreflect.FieldDescriptor) {
		if added := addedByAKS[path]; added != nil {
			kind.AddedByPlatform[path] = func(got protoreflect.Value) bool { return added.MatchString(got.String()) }
		}
		switch {
		case field.Kind() != protoreflect.StringKind:
		case slices.ContainsFunc(knownValues(field), isNone):
			kind.EnumDefaults[path] = "none"
		case azureName.MatchString(string(field.Name())):
			kind.Equivalent[path] = func(want, got protoreflect.Value) bool { return strings.EqualFold(want.String(), got.String()) }
		case field.Name() == "until":
			kind.Equivalent[path] = sameTime
		}
	})
	kind.Ignored = func(path fieldpath.Path, spec, observed resource.Doc) bool {
		return isDisabledAddon(path, spec, observed) || matchesUnderOtherKey(&kind.Rules, path, spec, observed)
	}
	return kind
}

// eachField visits the fields of a message at any depth, with their paths as resource.Rules spells them.
func eachField(prefix string, message protoreflect.MessageDescriptor, visit func(string, protoreflect.FieldDescriptor)) {
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		path := prefix + "." + string(field.Name())
		visit(path, field)
		if field.IsMap() {
			field = field.MapValue()
		}
		if field.Message() != nil {
			eachField(path, field.Message(), visit)
		}
	}
}

// isNone picks the only value that an enum is taken to have when Azure leaves it out.
func isNone(value string) bool { return strings.EqualFold(value, "none") }

func sameTime(want, got protoreflect.Value) bool {
	a, errA := time.Parse(time.RFC3339, want.String())
	b, errB := time.Parse(time.RFC3339, got.String())
	return want.Equal(got) || errA == nil && errB == nil && a.Equal(b)
}

// isDisabledAddon reports whether path is an add-on that is neither wanted nor on. AKS may list such a one, or not.
func isDisabledAddon(path fieldpath.Path, spec, observed resource.Doc) bool {
	if len(path) != 2 || !path.In(addons) || !path.Last().Keyed {
		return false
	}
	key, have := path.Last().Key, resource.AsCluster(observed).GetAks().GetAddonProfiles()
	return !resource.AsCluster(spec).GetAks().GetAddonProfiles()[key].GetEnabled() && !have[keyLike(have, key)].GetEnabled()
}

// matchesUnderOtherKey reports whether AKS has the wanted map entry, with its key in another letter case.
func matchesUnderOtherKey(rules *resource.Rules, path fieldpath.Path, spec, observed resource.Doc) bool {
	last := path.Last()
	if !last.Keyed || !path.In(keysIgnoreCase...) || path.Has(observed) {
		return false
	}
	entries, _ := path[:len(path)-1].Child(fieldpath.Segment{Field: last.Field}).Get(observed)
	for key, value := range entries.Map().Range {
		if strings.EqualFold(key.String(), last.Key) {
			respelt := proto.CloneOf(observed)
			path.Set(respelt, value)
			return len(rules.UnmetPaths([]fieldpath.Path{path}, spec, respelt)) == 0
		}
	}
	return false
}
