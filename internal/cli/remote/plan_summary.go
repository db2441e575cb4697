package remote

import (
	"fmt"
	"strings"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// namesInSummary is how many resources of a group a summary names.
const namesInSummary = 5

// showSummary writes one entry for each group of resources that change alike, and one for each warning or note.
func (p *filesPlan) showSummary(t *terminal) {
	var changes, remarks groups
	for _, item := range p.items {
		if item.hasChanges() {
			changes.add(item.headline(), item.Name)
		}
		for _, warning := range item.warnings {
			remarks.add("warning: "+warning, item.Name)
		}
		for _, note := range item.notes() {
			if item.newCluster == nil {
				remarks.add("note: "+note, item.Name)
			}
		}
	}
	changes.show(t, bold)
	remarks.show(t, yellow)
	p.showExceptions(t)
}

// headline describes a change without its values, as in "update cluster: labels.env, version [RESTARTS_CONTROL_PLANE]".
func (item *planItem) headline() string {
	text := item.action() + " " + item.Collection.Noun
	if fields := item.changedFields(); item.current != nil && len(fields) > 0 {
		text += ": " + firstFew(fields, 10)
	}
	if impact := impact(item.steps); impact != "" {
		text += " [" + impact + "]"
	}
	return text
}

func (item *planItem) changedFields() (fields []string) {
	for _, change := range item.shownChanges() {
		fields = append(fields, item.manifestPath(change.GetField()))
	}
	return fields
}

// groups collects resources under headings, in the order in which those first come up.
type groups struct {
	headings []string
	names    map[string][]string
}

func (g *groups) add(heading string, name resource.Name) {
	if g.names == nil {
		g.names = map[string][]string{}
	}
	if g.names[heading] == nil {
		g.headings = append(g.headings, heading)
	}
	g.names[heading] = append(g.names[heading], string(name))
}

func (g *groups) show(t *terminal, c color) {
	for _, heading := range g.headings {
		t.line(c, "%d × %s", len(g.names[heading]), heading)
		t.line(plain, "  %s", firstFew(g.names[heading], namesInSummary))
		t.line(plain, "")
	}
}

// firstFew joins up to limit texts, and counts the rest.
func firstFew(texts []string, limit int) string {
	if len(texts) <= limit {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(texts[:limit], ", "), len(texts)-limit)
}
