package gke

import (
	"regexp"

	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
)

// GKE gives one code to failures that need different handling, and often only
// the message tells them apart.
var messageClasses = []struct {
	code    codes.Code
	message *regexp.Regexp
	class   platform.Class
}{
	{codes.FailedPrecondition, regexp.MustCompile(`(?i)incompatible operation|operation-\d+\S* is currently|try again once it is done`), platform.Busy},
	{codes.FailedPrecondition, regexp.MustCompile(`(?i)fingerprint|resource[ _]?version`), platform.Stale},
	{codes.PermissionDenied, regexp.MustCompile(`(?i)insufficient (\w+ )?quota`), platform.Refused},
}

func classify(err error) *platform.Error {
	classified := google.Classify(err)
	for _, rule := range messageClasses {
		if classified.Code == rule.code && rule.message.MatchString(classified.Message) {
			classified.Class = rule.class
			break
		}
	}
	return classified
}
