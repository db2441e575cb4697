package remote

import (
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// jsonItem is one resource in a plan for programs.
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
	Error     string         `json:"error,omitempty"`
	// NotInFiles marks a resource that the owner has and the files lack.
	NotInFiles bool `json:"notInFiles,omitempty"`
}

// printPlan writes the plan for programs: one item for each manifest, and one for each leftover.
func (s *session) printPlan(p *filesPlan) error {
	var items []jsonItem
	for _, item := range p.items {
		entry := jsonItem{
			Name: string(item.Name), Action: item.action(), Disrupts: item.disrupts(), Changes: planJSONParts(item.changes), Steps: planJSONParts(item.steps),
			Warnings: item.warnings, Notes: append(item.unmanagedNotes(), item.notes()...), Operation: item.startedOperation().GetName(), Error: errorText(item.err),
		}
		if item.quotaUse != nil {
			entry.QuotaUse = &planJSONPart{item.quotaUse}
		}
		items = append(items, entry)
	}
	for _, item := range p.refused {
		items = append(items, jsonItem{Name: string(item.Name), Action: actionSkip, Notes: []string{item.skipNote()}, Error: errorText(item.err)})
	}
	for _, l := range p.leftovers {
		entry := jsonItem{
			Name: string(l.name), Action: actionNone, Disrupts: l.prune, Steps: planJSONParts(l.steps), Notes: l.notes(),
			Operation: l.operation.GetName(), Error: errorText(l.err), NotInFiles: true,
		}
		if l.prune {
			entry.Action = actionDelete
		}
		items = append(items, entry)
	}
	data, err := json.Marshal(items)
	if err != nil {
		return err
	}
	return s.printJSON(data)
}

// errorText returns an error as the terminal would show it, or "" for nil.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return strings.Join(describe(err), "\n")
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
