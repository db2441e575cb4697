package remote

import (
	"fmt"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// maxChangesShown is how many of an event's changes a terminal gets.
const maxChangesShown = 10

// eventText returns an event's last column, and the lines that go beneath it. In a pipe
// there are none, so that one line stays one event.
func (t *terminal) eventText(e *v1.Event) (message string, beneath []progressLine) {
	changes := changeTexts(e.GetTarget(), e.GetChanges())
	switch e.GetType() {
	case v1.Event_DRIFT_CHANGED:
		changes = nil
		for _, change := range e.GetChanges() {
			changes = append(changes, fieldName(e.GetTarget(), change.GetField())+": "+driftText(change.GetFrom(), change.GetTo()))
		}
	case v1.Event_VIOLATIONS_CHANGED:
		changes = nil // Its message names the guardrails.
	case v1.Event_POLICY_CHANGED:
		changes = grantTexts(e.GetChanges())
	}
	if t.live && len(changes) > maxChangesShown {
		changes = append(changes[:maxChangesShown-1], fmt.Sprintf("and %d more, which -o yaml shows", len(changes)-maxChangesShown+1))
	}
	for _, text := range changes {
		beneath = append(beneath, progressLine{yellow, text})
	}
	message = e.GetMessage()
	// The message ends with the error. A pipe gets it as it is, since scripts search for it.
	if failure := e.GetError(); failure != nil && t.live {
		message = strings.TrimSuffix(message, ": "+failure.GetMessage())
		beneath = append(beneath, progressLine{red, fmt.Sprintf("error: %s (%s)", failure.GetMessage(), code.Code(failure.GetCode()))})
	}
	// Every event of an operation repeats the reason of its request.
	if isProgress := e.GetType() == v1.Event_PHASE_CHANGED || e.GetType() == v1.Event_STEP_CHANGED; e.GetReason() != "" && !isProgress {
		beneath = append(beneath, progressLine{plain, "reason: " + e.GetReason()})
	}
	if !t.live {
		for _, line := range beneath {
			message = strings.TrimPrefix(message+"; "+line.text, "; ")
		}
		return message, nil
	}
	for i := range beneath {
		beneath[i].text = "    " + beneath[i].text
	}
	return message, beneath
}

// changeTexts spells the changes of the resource with the given name, as in "nodeCount: 2 -> 4".
func changeTexts(name string, changes []*v1.Change) (texts []string) {
	for _, change := range changes {
		text := fieldName(name, change.GetField()) + ": "
		if change.GetFrom() == nil && change.GetTo() == nil { // The values are secret.
			texts = append(texts, text+"changed")
		} else {
			texts = append(texts, text+valueOrUnset(change.GetFrom())+" -> "+valueOrUnset(change.GetTo()))
		}
	}
	return texts
}

// grantTexts spells a policy's changes, which have the members that left a binding and those that joined it.
func grantTexts(changes []*v1.Change) (texts []string) {
	for _, change := range changes {
		for _, member := range change.GetTo().GetListValue().GetValues() {
			texts = append(texts, member.GetStringValue()+" got "+change.GetField())
		}
		for _, member := range change.GetFrom().GetListValue().GetValues() {
			texts = append(texts, member.GetStringValue()+" lost "+change.GetField())
		}
	}
	return texts
}

func driftText(want, got *structpb.Value) string {
	return valueOrUnset(got) + " on the platform, " + valueOrUnset(want) + " in the spec"
}

func valueOrUnset(value *structpb.Value) string {
	if value == nil {
		return "unset"
	}
	return diffValue(value)
}
