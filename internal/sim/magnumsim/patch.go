package magnumsim

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// patchPath is why a label whose key has a dot cannot be patched alone.
var patchPath = regexp.MustCompile(`^(/[\w-]+)+$`)

var internalFields = []string{"id", "uuid", "links", "created_at", "updated_at", "project_id", "user_id"}

type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// patch applies a JSON Patch to a copy of row, and returns the fields that changed; null for a removed one.
func (s schema) patch(row object, body []byte) (object, error) {
	var steps []patchStep
	if err := json.Unmarshal(body, &steps); err != nil {
		return nil, invalid("Invalid input for field/attribute patch. %v", err)
	}
	patched, changes := row.Clone(), object{}
	for _, step := range steps {
		name, err := s.apply(patched, step)
		if err != nil {
			return nil, err
		}
		if changes[name], err = s.read(name, patched[name]); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(changes, func(name string, value any) bool { return reflect.DeepEqual(value, row[name]) })
	return changes, nil
}

// apply carries out one step, and returns the top-level field that it touched.
func (s schema) apply(row object, step patchStep) (string, error) {
	if err := step.check(); err != nil {
		return "", err
	}
	path := strings.ReplaceAll(step.Path[1:], "/", ".")
	name, _, nested := strings.Cut(path, ".")
	f, known := s[name]
	switch {
	case !known || slices.Contains(internalFields, name):
		return "", invalid("'%s' is an internal or unknown attribute and can not be updated", step.Path)
	case nested && (row.Object(name) == nil || step.Op != "add" && !row.Has(path)):
		return "", invalid("Couldn't apply patch. Reason: %s does not exist", step.Path)
	case !nested && step.Op == "add" && row.Has(name):
		return "", invalid("The attribute %s has existed, please use 'replace' operation instead.", step.Path)
	case step.Op == "remove" && (f.required || slices.Contains(lastingFields, name)):
		return "", invalid("'%s' is a mandatory attribute and can not be removed", step.Path)
	case step.Op == "remove":
		step.Value = nil
	case path == "labels" || path == "health_status_reason":
		encoded, _ := step.Value.(string)
		if err := json.Unmarshal([]byte(encoded), &step.Value); err != nil {
			return "", invalid("Couldn't apply patch. Reason: %s is malformed", step.Path)
		}
	}
	row.Set(path, step.Value)
	return name, nil
}

func (step patchStep) check() error {
	switch {
	case !patchPath.MatchString(step.Path):
		return invalid("Invalid input for field/attribute path. Value: '%s'. Value should match the pattern %s", step.Path, patchPath)
	case step.Op == "remove":
		return nil
	case step.Op != "add" && step.Op != "replace":
		return invalid("Invalid input for field/attribute op. Value: '%s'. Value should be one of: add, replace, remove", step.Op)
	case step.Value == nil:
		return invalid("'add' and 'replace' operations needs value")
	case !isScalar(step.Value):
		return invalid("Invalid input for field/attribute value. Value: '%v'. Wrong type. Expected text or an integer.", step.Value)
	}
	return nil
}

func fieldNames(changes object) []string { return slices.Sorted(maps.Keys(changes)) }
