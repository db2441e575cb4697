package remote

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	actionCreate = "create"
	actionUpdate = "update"
	actionDelete = "delete"
	actionNone   = "none"
	// actionSkip is that of an item which --keep-going leaves out.
	actionSkip = "skip"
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

func (p *filesPlan) show(t *terminal) {
	if p.summary {
		p.showSummary(t)
	} else {
		p.showInFull(t)
	}
	t.line(bold, "%s", p.counts())
}

func (p *filesPlan) showInFull(t *terminal) {
	for _, item := range p.items {
		item.show(t)
	}
	p.showExceptions(t)
}

// showExceptions writes what is skipped, and what the files lack. Not even a summary shortens those.
func (p *filesPlan) showExceptions(t *terminal) {
	for _, item := range p.refused {
		t.line(bold, "%s %s", actionSkip, item.Name)
		t.line(faint, "  note: %s", item.skipNote())
		t.line(plain, "")
	}
	for _, l := range p.leftovers {
		l.show(t)
	}
}

func (item *planItem) skipNote() string {
	if item.err != nil {
		return "it has an error"
	}
	return "another manifest of its cluster has an error"
}

// counts returns the plan's last line.
func (p *filesPlan) counts() string {
	actions, kept := map[string]int{}, 0
	for _, item := range p.items {
		actions[item.action()]++
	}
	for _, l := range p.leftovers {
		if l.prune {
			actions[actionDelete]++
		} else {
			kept++
		}
	}
	ifAny := func(count int, words string) string {
		if count == 0 {
			return ""
		}
		return fmt.Sprintf(", %d %s", count, words)
	}
	return fmt.Sprintf("%d to create, %d to update%s, %d unchanged%s%s.", actions[actionCreate], actions[actionUpdate],
		ifAny(actions[actionDelete], "to delete"), actions[actionNone], ifAny(len(p.refused), "skipped"), ifAny(kept, "kept without a file"))
}

func (item *planItem) show(t *terminal) {
	notes := item.notes()
	switch {
	case item.hasChanges():
		t.line(bold, "%s %s", item.action(), item.Name)
	case len(notes)+len(item.warnings) > 0:
		t.line(bold, "keep %s", item.Name)
	default:
		return
	}
	item.showChanges(t)
	showSteps(t, item.camelSteps())
	showAdvisories(t, item.warnings, item.quotaUse)
	for _, note := range notes {
		t.line(faint, "  note: %s", note)
	}
	t.line(plain, "")
}

func (item *planItem) showChanges(t *terminal) {
	for _, change := range item.shownChanges() {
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

// camelSteps returns the item's steps, with the fields in their descriptions spelled as in manifests.
func (item *planItem) camelSteps() (steps []*v1.Step) {
	for _, step := range item.steps {
		steps = append(steps, &v1.Step{Description: camelText(item.Collection.Descriptor(), "", step.GetDescription()), Impact: step.GetImpact()})
	}
	return steps
}

func showSteps(t *terminal, steps []*v1.Step) {
	for i, step := range steps {
		t.line(impactColors[step.GetImpact()], "  step %d: %s [%s]", i+1, step.GetDescription(), step.GetImpact())
	}
}

// notes returns what the user should know beyond the changes and steps.
func (item *planItem) notes() []string {
	notes := item.ownerNotes()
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
