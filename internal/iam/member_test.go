package iam

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/problem"
)

func TestMemberMatches(t *testing.T) {
	t.Parallel()
	user := Caller{Principal: "user:oncall@Work.example", Groups: []string{"sre"}}
	robot := Caller{Principal: "serviceAccount:portal@work.example"}
	for _, tc := range []struct {
		member string
		caller Caller
		want   bool
	}{
		{"user:oncall@Work.example", user, true},
		{"user:Oncall@Work.example", user, false},
		{"serviceAccount:oncall@Work.example", user, false},
		{"serviceAccount:portal@work.example", robot, true},
		{"group:sre", user, true},
		{"group:sre", robot, false},
		{"domain:work.EXAMPLE", user, true},
		{"domain:example", user, false},
		{"domain:ork.example", user, false},
		{"domain:work.example", robot, false},
		{"domain:work.example", Caller{Principal: "user:a@wor\u212a.example"}, false},
		{"allAuthenticatedUsers", robot, true},
		{"allAuthenticatedUsers", Caller{}, false},
	} {
		members, err := ParseMembers([]string{tc.member})
		require.NoError(t, err)
		assert.Equal(t, tc.want, tc.caller.In(members), "%s and %v", tc.member, tc.caller)
	}
}

func TestBadMembersAreRefused(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "a@example.com", "allUsers", "user", "user:", "User:a", "user: a", "group:a\nb", "user:\xff", "domain:a@example.com"} {
		_, err := ParseMembers([]string{"group:fine", text})
		assert.ErrorContains(t, err, problem.Quote(text))
	}
}
