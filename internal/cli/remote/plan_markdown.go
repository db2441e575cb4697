package remote

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
)

// Together these keep a comment under GitHub's limit of 65,536 characters.
const (
	maxMarkdownPlan    = 40_000
	maxMarkdownSection = 7_000
)

// writeMarkdown writes a comment for a pull request. p is nil if there is no plan.
// All text that users or the server wrote is in code blocks, where it can become no link, mention or markup.
func writeMarkdown(w io.Writer, command string, p *filesPlan, outcome error) {
	var parts []string
	add := func(heading, block string) {
		if block != "" {
			parts = append(parts, heading, block)
		}
	}
	if parts = append(parts, "### fleetgate "+command); p != nil {
		parts = append(parts, p.counts())
	}
	add("#### Errors", codeBlock("text", maxMarkdownSection, func(t *terminal) { Report(t, outcome) }))
	if p != nil {
		add("#### May roll nodes, remove nodes or destroy", codeBlock("text", maxMarkdownSection, func(t *terminal) {
			for _, l := range p.pruned() {
				t.line(plain, "%s %s", actionDelete, l.name)
			}
			for _, item := range p.items {
				if item.disrupts() {
					t.line(plain, "%s %s", item.action(), item.Name)
				}
			}
		}))
		if full := codeBlock("diff", math.MaxInt, p.showInFull); !p.summary && len(full) <= maxMarkdownPlan {
			add("#### Changes", full)
		} else {
			add("#### Summary", codeBlock("diff", maxMarkdownPlan, p.showSummary))
		}
		add("#### Files without manifests", codeBlock("text", maxMarkdownSection, func(t *terminal) { showPassedOver(t, p.passedOver) }))
	}
	fmt.Fprintln(w, strings.Join(parts, "\n\n"))
}

var (
	fenceLine = regexp.MustCompile("(?m)^ *```")
	// A diff is colored only by a mark in the first column.
	indentedMark = regexp.MustCompile(`(?m)^  ([-+]) `)
)

// codeBlock fences what show writes, cut short after limit bytes. It returns "" if that is nothing.
func codeBlock(language string, limit int, show func(*terminal)) string {
	var written strings.Builder
	show(&terminal{Writer: &written})
	text := strings.TrimSpace(written.String())
	if text == "" {
		return ""
	}
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "\n… the rest is cut; run the command to see it all"
	}
	// Only a line that starts with backticks could close the block early.
	return "```" + language + "\n" + fenceLine.ReplaceAllString(indentedMark.ReplaceAllString(text, "$1   "), "> $0") + "\n```"
}
