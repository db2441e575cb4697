package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) eventsCommand() *cobra.Command {
	var (
		filter string
		since  time.Time
		follow bool
		limit  uint
	)
	cmd := &cobra.Command{
		Use: "events [NAME]", Short: "Show the latest events of the audit log, oldest first", Args: argsFromUsage,
		Long: "Show the latest events of the audit log, oldest first, with what changed, why, and what went wrong.\n" +
			"A cluster's name covers its node pools, and no name covers everything.",
		Example:           "  fleetgate events --project demo --follow\n  fleetgate events web --project demo --since 2h\n  fleetgate events --filter type=REFUSED",
		ValidArgsFunction: s.completeNames(everyType...),
	}
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		request, err := s.eventsRequest(args, filter, since)
		if err != nil {
			return err
		}
		if !since.IsZero() && !cmd.Flags().Changed("limit") {
			limit = math.MaxUint
		}
		events, resumeToken, err := s.latestEvents(ctx, request, limit)
		switch {
		case err != nil:
			return err
		case follow:
			return s.follow(ctx, events, &v1.WatchEventsRequest{Parent: request.GetParent(), Filter: request.GetFilter(), ResumeToken: resumeToken})
		case s.format != formatTable:
			return printAll(s, events)
		}
		showEvents(s.out, events)
		return nil
	})
	addFilterFlag(cmd, &filter)
	cmd.Flags().Func("since", "all events of the last `duration`, such as 2h or 7d, or since a time, such as 2030-01-31T09:00:00Z", func(text string) (err error) {
		since, err = parseSince(text)
		return err
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on showing events as they happen")
	cmd.Flags().UintVar(&limit, "limit", 50, "at most this many past events")
	return cmd
}

func parseSince(text string) (time.Time, error) {
	if duration, err := resource.ParseDuration(text); err == nil {
		return time.Now().Add(-duration), nil
	}
	since, err := manifest.ParseTime(text)
	if err != nil {
		return since, errors.New("must be a duration, such as 2h or 7d, or a time with its zone, such as 2030-01-31T09:00:00Z")
	}
	return since, nil
}

func (s *session) eventsRequest(args []string, filter string, since time.Time) (*v1.ListEventsRequest, error) {
	request := &v1.ListEventsRequest{}
	if s.project != "" {
		request.Parent = projectType.name(s.projectID())
	}
	var terms []string
	if len(args) > 0 {
		name := resource.Name(args[0])
		if resource.CollectionOf(name) == nil && name != "root" {
			_, full, err := s.anyName(everyType, args[0])
			if err != nil {
				return nil, err
			}
			name = resource.Name(full)
		}
		request.Parent, terms = "", append(terms, targetFilter(name))
		if resource.Projects.Contains(name.Project()) {
			request.Parent = string(name.Project())
		}
	}
	if !since.IsZero() {
		terms = append(terms, fmt.Sprintf("time >= %q", since.UTC().Format(time.RFC3339Nano)))
	}
	if strings.TrimSpace(filter) != "" {
		terms = append(terms, filter) // AND binds least, so it needs no brackets.
	}
	request.Filter = strings.Join(terms, " AND ")
	return request, nil
}

func showEvents(t *terminal, events []*v1.Event) {
	rows, beneath := [][]string{strings.Fields("TIME TYPE TARGET ACTOR MESSAGE")}, [][]progressLine{nil}
	for _, e := range events {
		message, lines := t.eventText(e)
		rows, beneath = append(rows, []string{timeCell(e.GetTime()), e.GetType().String(), e.GetTarget(), e.GetActor(), message}), append(beneath, lines)
	}
	for i, line := range align(rows) {
		t.line(plain, "%s", line)
		t.lines(beneath[i])
	}
}

// latestEvents also returns the token from which a watch sees all later ones.
func (s *session) latestEvents(ctx context.Context, request *v1.ListEventsRequest, limit uint) (events []*v1.Event, resumeToken string, _ error) {
	request.PageSize = int32(min(limit, pageSize))
	for page, err := range client.Pages(ctx, s.client.Events.ListEvents, request) {
		if err != nil {
			return nil, "", err
		}
		events, resumeToken = append(events, page.GetEvents()...), cmp.Or(resumeToken, page.GetResumeToken())
		if uint(len(events)) >= limit {
			events = events[:limit]
			break
		}
	}
	slices.Reverse(events)
	return events, resumeToken, nil
}

func (s *session) follow(ctx context.Context, past []*v1.Event, request *v1.WatchEventsRequest) error {
	for _, event := range past {
		if err := s.printEvent(event); err != nil {
			return err
		}
	}
	noteOutage := func(cause error) {
		if cause != nil {
			s.log.line(yellow, "%s", outageNotice(s.server, cause))
		} else {
			s.log.line(green, "%s is back", s.server)
		}
	}
	for event, err := range s.client.Watch(ctx, request, client.OnOutage(noteOutage)) {
		if err == nil {
			err = s.printEvent(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printEvent writes one event of a stream: a line of text or JSON, or a YAML document.
func (s *session) printEvent(e *v1.Event) error {
	switch s.format {
	case formatYAML:
		return printAll(s, []*v1.Event{e})
	case formatJSON:
		data, err := protojson.Marshal(e)
		if err == nil {
			_, err = fmt.Fprintf(s.out, "%s\n", safeJSON(data))
		}
		return err
	}
	message, beneath := s.out.eventText(e)
	s.out.line(plain, "%s  %-16s  %s  %s  %s", timeCell(e.GetTime()), e.GetType(), e.GetTarget(), cmp.Or(e.GetActor(), "-"), message)
	s.out.lines(beneath)
	return nil
}
