package server

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fleetgate/fleetgate/internal/problem"
)

const (
	reasonHeader = "X-Goog-Request-Reason"
	// maxReasonBytes is small because each event of an operation has a copy.
	maxReasonBytes = 1024
	// encodedPrefix marks a percent-encoded value, as in RFC 8187. Without it a percent sign is plain text.
	encodedPrefix = "UTF-8''"
)

// reasonOf returns why the caller says that they make a write. A read keeps no reason, so its header is not looked at.
func reasonOf(c *call) (string, error) {
	values := c.input.Header(reasonHeader)
	switch {
	case len(values) == 0 || isRead(c.method):
		return "", nil
	case len(values) > 1:
		return "", problem.Invalid(reasonHeader, "is given %d times; send it once", len(values))
	}
	reason := values[0]
	if n := len(encodedPrefix); len(reason) >= n && strings.EqualFold(reason[:n], encodedPrefix) {
		var err error
		if reason, err = url.PathUnescape(reason[n:]); err != nil {
			return "", problem.Invalid(reasonHeader, "starts with %s, so the rest must be percent-encoded: %v", encodedPrefix, err)
		}
	}
	switch reason = strings.TrimSpace(reason); {
	case len(reason) > maxReasonBytes:
		return "", problem.Invalid(reasonHeader, "is %d bytes long, and the limit is %d", len(reason), maxReasonBytes)
	case !utf8.ValidString(reason):
		return "", problem.Invalid(reasonHeader, "is not UTF-8; send other text than ASCII percent-encoded, as in %scaf%%C3%%A9", encodedPrefix)
	case strings.ContainsFunc(reason, unicode.IsControl):
		return "", problem.Invalid(reasonHeader, "must be one line, without control characters")
	}
	return reason, nil
}
