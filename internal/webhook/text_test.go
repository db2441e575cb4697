package webhook

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func TestChatTextSaysWhatHappenedAndWhy(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "projects/demo/clusters/web: updated, by user:ops\nReason: the spring upgrade\nversion: 1.33 → 1.34\nnode_count: unset → 3\nexemptions changed",
		chatText(&v1.Event{Type: v1.Event_UPDATED, Target: "projects/demo/clusters/web", Actor: "user:ops", Reason: "the spring upgrade", Changes: []*v1.Change{
			{Field: "version", From: structpb.NewStringValue("1.33"), To: structpb.NewStringValue("1.34")},
			{Field: "node_count", To: structpb.NewNumberValue(3)},
			{Field: "exemptions"},
		}}))
	assert.Equal(t, "projects/demo/clusters/web: operation failed, by fleetgate\nError: out of quota", chatText(&v1.Event{
		Type: v1.Event_PHASE_CHANGED, Target: "projects/demo/clusters/web", Actor: "fleetgate", Message: "DONE: out of quota", Error: &status.Status{Message: "out of quota"},
	}))
}

func TestUsersTextIsNoMentionOrLink(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"<!channel>", "<@U123>", "<users/all>", "@everyone", "<https://example.com|here>", "[here](https://example.com)", "https://example.com", "ftp://10.0.0.1",
		"www.example.com", "example.com/a.b.c", "example\u200d.\u00adcom", "oncall@example.com", "tel:+1555", "#general", "~town-square", "&lt;!here&gt;", "&#64;all", "a\n[b]: c\u202e",
		"#équipe", "example．com", `https:\/\/intranet`, "10.20.30.40/login",
	} {
		value := structpb.NewStringValue(text)
		got := chatText(&v1.Event{Actor: text, Message: text, Reason: text, Error: &status.Status{Message: "no " + text}, Changes: []*v1.Change{{Field: text, From: value, To: value}}})
		assert.NotRegexp(t, `[<>@\[\]\x{202e}]|:\\?/|[.．][a-z]|30\.40|tel:\+|[#~&][a-zé#0-9]`, got, text)
		assert.Equal(t, 4, strings.Count(got, "\n"), text)
	}
	assert.Equal(t, "see https://example.com", strings.ReplaceAll(inert("see https://example.com"), zeroWidthSpace, ""))
}

func TestChatTextIsShortWhateverTheEvent(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 100_000)
	event := &v1.Event{Actor: long, Message: long, Reason: long}
	for range 100 {
		event.Changes = append(event.Changes, &v1.Change{Field: long})
	}
	assert.Less(t, len([]rune(chatText(event))), 3000)
	assert.True(t, strings.HasSuffix(chatText(event), "and 95 more"))
}
