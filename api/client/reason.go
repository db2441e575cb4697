package client

import (
	"context"
	"net/url"

	"google.golang.org/grpc/metadata"
)

// ContextWithReason returns a context whose writes say why they are made. The server keeps the
// reason on their operations and events. It is one line of up to 1,024 bytes, in any language.
// It replaces a reason that ctx has, and an empty one sends none.
func ContextWithReason(ctx context.Context, reason string) context.Context {
	const header = "x-goog-request-reason"
	md, _ := metadata.FromOutgoingContext(ctx)
	md = md.Copy()
	if md.Delete(header); reason != "" {
		md.Set(header, "UTF-8''"+url.PathEscape(reason)) // Metadata holds only ASCII.
	}
	return metadata.NewOutgoingContext(ctx, md)
}
