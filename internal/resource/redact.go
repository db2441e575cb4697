package resource

import (
	"net/url"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// Redacted returns m as events, errors and plans may show it. A webhook's uri may be
// a secret, so a webhook is copied with only the host in its place. Other types are returned as they are.
func Redacted[M proto.Message](m M) M {
	if webhook, ok := any(m).(*v1.Webhook); ok && webhook.GetUri() != "" {
		redacted := proto.CloneOf(webhook)
		redacted.Uri = new(HostOf(webhook.GetUri()))
		return any(redacted).(M)
	}
	return m
}

// HostOf returns the host and port of a uri, which is all of it that may be shown.
func HostOf(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return "(no host)"
}
