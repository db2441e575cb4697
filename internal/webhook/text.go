package webhook

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// These keep a message within what chat services accept.
const (
	maxLineRunes = 300
	maxChanges   = 5
)

const zeroWidthSpace = "\u200b"

// chatText spells an event for people: a line that says what happened, and one for each detail.
func chatText(event *v1.Event) string {
	what := strings.ToLower(strings.ReplaceAll(event.GetType().String(), "_", " "))
	if event.GetError() != nil {
		what = "operation failed"
	}
	lines := []string{fmt.Sprintf("%s: %s, by %s", event.GetTarget(), what, event.GetActor())}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+text)
		}
	}
	if failure := event.GetError().GetMessage(); failure == "" || !strings.Contains(event.GetMessage(), failure) {
		add("", event.GetMessage())
	}
	add("Error: ", event.GetError().GetMessage())
	add("Reason: ", event.GetReason())
	for i, change := range event.GetChanges() {
		if i == maxChanges {
			add("", fmt.Sprintf("and %d more", len(event.GetChanges())-i))
			break
		}
		add("", changeText(change))
	}
	for i, line := range lines {
		lines[i] = inert(shorten(line))
	}
	return strings.Join(lines, "\n")
}

func changeText(change *v1.Change) string {
	if change.GetFrom() == nil && change.GetTo() == nil {
		return change.GetField() + " changed"
	}
	return change.GetField() + ": " + valueText(change.GetFrom()) + " → " + valueText(change.GetTo())
}

func valueText(value *structpb.Value) string {
	switch plain := value.AsInterface().(type) {
	case nil:
		return "unset"
	case string:
		return plain
	default:
		text, _ := json.Marshal(plain) // AsInterface returns only what JSON can hold.
		return string(text)
	}
}

func shorten(line string) string {
	if runes := []rune(line); len(runes) > maxLineRunes {
		return string(runes[:maxLineRunes-1]) + "…"
	}
	return line
}

var (
	// invisible matches line breaks, and the characters that hide or reorder text.
	invisible = regexp.MustCompile(`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+`)
	// lookalikes replaces what marks a mention or a link. No escape is understood by every service.
	lookalikes = strings.NewReplacer("<", "‹", ">", "›", "[", "［", "]", "］", "@", "＠")
	// autolinks matches where a service would find one by itself: in a domain, an address, a channel's name or an entity.
	autolinks = regexp.MustCompile(`(?i)[.。．｡]\pL|\d\.\d+\.\d+\.\d|:\\?/|\b(mailto|tel|sms|xmpp):[\w+]|[#~&][\pL\pN_]|&#`)
)

// inert returns one line that reads like text, and in which no chat service finds a mention or a link.
func inert(text string) string {
	text = lookalikes.Replace(invisible.ReplaceAllString(text, " "))
	// Matches may overlap, as in "&#64;", so it goes on until none is left.
	for autolinks.MatchString(text) {
		text = autolinks.ReplaceAllStringFunc(text, func(match string) string {
			_, size := utf8.DecodeLastRuneInString(match)
			return match[:len(match)-size] + zeroWidthSpace + match[len(match)-size:]
		})
	}
	return text
}
