package remote

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	actionCreate = "create"
	actionUpdate = "update"
	actionNone   = "none"
)

var impactColors = map[v1.Step_Impact]color{v1.Step_RESTARTS_CONTROL_PLANE: yellow, v1.Step_ROLLS_NODES: red, v1.Step_DESTROYS: red}

func (item *planItem) action() string {
	switch {
	case item.current == nil:
		return actionCreate
	case item.hasChanges():
		return actionUpdate
	default:
		return actionNone
	}
}

func (p manifestPlan) show(t *terminal) {
	counts := map[string]int{}
	for _, item := range p {
		counts[item.action()]++
		item.show(t)
	}
	t.line(bold, "%d to create, %d to update, %d unchanged.", counts[actionCreate], counts[actionUpdate], counts[actionNone])
}

func (item *planItem) show(t *terminal) {
	notes := item.notes()
	switch {
	case item.hasChanges():
		t.line(bold, "%s %s", item.action(), item.Name)
	case len(notes) > 0:
		t.line(bold, "keep %s", item.Name)
	default:
		return
	}
	item.showChanges(t)
	showSteps(t, item.steps)
	showAdvisories(t, item.warnings, item.quotaUse)
	for _, note := range notes {
		t.line(faint, "  note: %s", note)
	}
	t.line(plain, "")
}

func (item *planItem) showChanges(t *terminal) {
	for _, change := range item.changes {
		field := item.manifestPath(change.GetField())
		if unmanaged := item.unmanagedNote(change); unmanaged != "" {
			t.line(plain, "  = %s: %s", field, unmanaged)
		} else {
			showChange(t, field, change.GetFrom(), change.GetTo(), item.Collection == resource.Blueprints)
		}
	}
}

// showChange writes one change. With byMember it goes into objects, since a blueprint's whole cluster is one field.
func showChange(t *terminal, field string, from, to *structpb.Value, byMember bool) {
	was, is := from.GetStructValue().GetFields(), to.GetStructValue().GetFields()
	switch {
	case byMember && proto.Equal(from, to):
	case byMember && len(is) > 0 && (from == nil || len(was) > 0):
		members := maps.Clone(is)
		maps.Copy(members, was)
		for _, key := range slices.Sorted(maps.Keys(members)) {
			showChange(t, field+"."+fieldpath.QuoteKey(key), was[key], is[key], true)
		}
	case from == nil:
		t.line(green, "  + %s: %s", field, diffValue(to))
	case to == nil:
		t.line(red, "  - %s: %s", field, diffValue(from))
	default:
		t.line(yellow, "  ~ %s: %s -> %s", field, diffValue(from), diffValue(to))
	}
}

func showSteps(t *terminal, steps []*v1.Step) {
	for i, step := range steps {
		t.line(impactColors[step.GetImpact()], "  step %d: %s [%s]", i+1, step.GetDescription(), step.GetImpact())
	}
}

// notes returns what the user should know beyond the changes and steps.
func (item *planItem) notes() (notes []string) {
	if item.newCluster != nil {
		notes = append(notes, "it is created with its cluster")
	}
	if item.prerequisite != nil {
		notes = append(notes, "its steps are known, and it is checked in full, only after the "+item.prerequisite.action()+" of "+string(item.prerequisite.Name))
	}
	if len(item.unchecked) > 0 && item.prerequisite == nil && item.hasChanges() {
		var names []string
		for _, rule := range item.unchecked {
			names = append(names, string(rule.Name))
		}
		notes = append(notes, "these files change "+strings.Join(names, ", ")+" first, which may then refuse it")
	}
	if cluster, _ := item.Resource.(*v1.Cluster); item.current != nil && len(cluster.GetInitialNodePools()) > 0 {
		notes = append(notes, "initialNodePools is read only at creation; to change a pool, move it to a manifest of its own")
	}
	if note := item.shrinkNote(); note != "" {
		notes = append(notes, note)
	}
	if note := item.expiryNote(); note != "" {
		notes = append(notes, note)
	}
	for _, drift := range item.drift() {
		notes = append(notes, item.manifestPath(drift.GetField())+" has drifted to "+diffValue(drift.GetGot())+" on the platform; see fleetgate reconcile")
	}
	return notes
}

func (item *planItem) drift() []*v1.Drift {
	if item.current != nil {
		if status, ok := statusOf(item.current).(interface{ GetDrift() []*v1.Drift }); ok {
			return status.GetDrift()
		}
	}
	return nil
}

// manifestPath turns the API's snake_case path into the camelCase of manifests.
func (item *planItem) manifestPath(field string) string {
	return camelPath(item.Collection.Descriptor(), field)
}

func diffValue(value *structpb.Value) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value.AsInterface()) // A Value is always JSON.
	return strings.TrimSpace(text.String())
}

// printPlan writes the plan for programs: one item for each manifest.
func (s *session) printPlan(p manifestPlan) error {
	type jsonItem struct {
		Name      string         `json:"name"`
		Action    string         `json:"action"`
		Disrupts  bool           `json:"disrupts"`
		Changes   []planJSONPart `json:"changes,omitempty"`
		Steps     []planJSONPart `json:"steps,omitempty"`
		Warnings  []string       `json:"warnings,omitempty"`
		QuotaUse  *planJSONPart  `json:"quotaUse,omitempty"`
		Notes     []string       `json:"notes,omitempty"`
		Operation string         `json:"operation,omitempty"`
	}
	items := make([]jsonItem, len(p))
	for i, item := range p {
		notes := append(item.unmanagedNotes(), item.notes()...)
		items[i] = jsonItem{
			Name: string(item.Name), Action: item.action(), Disrupts: item.disrupts(), Changes: planJSONParts(item.changes), Steps: planJSONParts(item.steps),
			Warnings: item.warnings, Notes: notes, Operation: item.startedOperation().GetName(),
		}
		if item.quotaUse != nil {
			items[i].QuotaUse = &planJSONPart{item.quotaUse}
		}
	}
	data, err := json.Marshal(items)
	if err != nil {
		return err
	}
	return s.printJSON(data)
}

// planJSONPart encodes a message as the REST API does.
type planJSONPart struct{ proto.Message }

func (p planJSONPart) MarshalJSON() ([]byte, error) { return protojson.Marshal(p.Message) }

func planJSONParts[M proto.Message](messages []M) (parts []planJSONPart) {
	for _, m := range messages {
		parts = append(parts, planJSONPart{m})
	}
	return parts
}
