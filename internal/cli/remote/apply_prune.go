package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// pruneLeftovers deletes one type after another, since a template or a blueprint can go only after its
// clusters. It records each failure in its leftover, and starts no further type after one.
func (s *session) pruneLeftovers(ctx context.Context, p *filesPlan, report *terminal) {
	failed := false
	for _, collection := range slices.Backward(resource.Collections) {
		stage := slices.DeleteFunc(p.pruned(), func(l *leftover) bool { return l.collection != collection })
		for _, l := range stage {
			if failed {
				l.refuse(errors.New("an earlier delete failed"))
			} else if err := s.startDelete(ctx, l); err != nil {
				l.refuse(err)
			}
		}
		for _, l := range stage {
			if l.err == nil {
				l.err = s.finishDelete(ctx, p, l, report)
			}
			failed = failed || l.err != nil && !p.keepGoing
		}
	}
}

// startDelete sends the etag of the plan, so a resource that has changed owner since then stays.
// A cluster's etag does not cover its pools, so the server is first asked about their owners again.
func (s *session) startDelete(ctx context.Context, l *leftover) error {
	err := s.forecastDelete(ctx, l)
	if err == nil {
		l.operation, err = s.sendDelete(ctx, l, false)
	}
	switch {
	case client.Reason(err) == problem.EtagMismatch.Name:
		return fmt.Errorf("someone changed it after the plan was made; run the command again (%s)", client.Reason(err))
	case status.Code(err) == codes.NotFound: // It has expired, or someone else has deleted it.
		return nil
	}
	return err
}

func (s *session) finishDelete(ctx context.Context, p *filesPlan, l *leftover, report *terminal) error {
	if waitsForFinalizers(l.operation) { // That wait has no deadline.
		report.line(yellow, "%s: the delete is %s: %s", l.name, client.Metadata(l.operation).GetStatusMessage(), l.operation.GetName())
		return nil
	}
	if l.operation != nil {
		if err := s.waitInPlan(ctx, p, l.operation); err != nil {
			return err
		}
	}
	report.line(green, "%s: %s done", l.name, actionDelete)
	return nil
}
