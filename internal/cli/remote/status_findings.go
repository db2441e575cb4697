package remote

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	failingFilter = "state = DEGRADED OR state = MISSING OR state = FAILED"
	// maxFindings is the most that `status` reads for each heading, so that it stays quick on any fleet.
	maxFindings = 500
	// statusHorizon is how far `status` looks back for failures, and ahead for expiries.
	statusHorizon = 24 * time.Hour
)

// fleetFindings is what in a fleet deserves a look.
type fleetFindings struct {
	Failing          findings `json:"failing"`
	FailedOperations findings `json:"failedOperations"`
	Providers        findings `json:"providers"`
	Drifted          findings `json:"drifted"`
	Violating        findings `json:"violating"`
	Expiring         findings `json:"expiring"`
	Rollouts         findings `json:"rollouts"`
	Running          findings `json:"running"`
}

type findings struct {
	Items     []finding `json:"items"`
	Truncated bool      `json:"truncated,omitempty"`
}

type finding struct {
	Name      string `json:"name"`
	Message   string `json:"message"`
	Operation string `json:"operation,omitempty"`
}

func firstFindings(all []finding) findings {
	return findings{append([]finding{}, all[:min(len(all), maxFindings)]...), len(all) > maxFindings}
}

func (s *session) findInFleet(ctx context.Context) (found fleetFindings, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	resources := func(into *findings, filter string, message func(proto.Message) string, types ...resourceType) {
		group.Go(func() (err error) { *into, err = s.findResources(ctx, filter, message, types); return err })
	}
	operations := func(into *findings, filter string) {
		group.Go(func() (err error) { *into, err = s.findOperations(ctx, filter); return err })
	}
	now := time.Now()
	resources(&found.Failing, failingFilter, failureWords, platformTypes...)
	resources(&found.Providers, "", func(m proto.Message) string { return conditionWords(conditionsOf(m)) }, providerType)
	resources(&found.Drifted, "drifted = true", driftWords, clusterType, poolType)
	resources(&found.Violating, violatingFilter, violationWords, clusterType, poolType)
	resources(&found.Expiring, fmt.Sprintf("expire_time < %q", resource.FormatTime(now.Add(statusHorizon))), expiryWords, clusterType)
	resources(&found.Rollouts, "state = RUNNING OR state = PAUSED", rolloutWords, rolloutType)
	operations(&found.FailedOperations, fmt.Sprintf("failed = true AND create_time > %q", resource.FormatTime(now.Add(-statusHorizon))))
	operations(&found.Running, "done = false")
	err := group.Wait()
	return found, err
}

// findResources passes over those for which message returns "".
func (s *session) findResources(ctx context.Context, filter string, message func(proto.Message) string, types []resourceType) (findings, error) {
	var all []finding
	absent := map[resource.Name]bool{}
	for _, t := range types {
		for m, err := range s.eachInScope(ctx, t, filter) {
			if err != nil {
				return findings{}, err
			}
			if len(all) > maxFindings {
				break
			}
			// The pools of a cluster that is missing, or whose create failed, would only repeat that.
			name := resource.Name(nameOf(m))
			absent[name] = isAbsent(m)
			if words := message(m); words != "" && !absent[name.Parent()] {
				all = append(all, finding{Name: string(name), Message: words})
			}
		}
	}
	return firstFindings(all), nil
}

func (s *session) findOperations(ctx context.Context, filter string) (findings, error) {
	operations, err := s.operations(ctx, filter, maxFindings+1)
	var all []finding
	for _, op := range operations {
		all = append(all, finding{client.Metadata(op).GetTarget(), operationWords(op), op.GetName()})
	}
	return firstFindings(all), err
}

func failureWords(m proto.Message) string {
	return strings.TrimSuffix(stateOf(m).String()+": "+conditionWords(conditionsOf(m)), ": ")
}

func conditionWords(conditions []*v1.Condition) string {
	var words []string
	for _, condition := range conditions {
		words = append(words, condition.GetType()+": "+condition.GetMessage())
	}
	return strings.Join(words, "; ")
}

func driftWords(m proto.Message) string {
	var fields []string
	for _, drift := range driftOf(m) {
		fields = append(fields, fieldName(nameOf(m), drift.GetField()))
	}
	return strings.Join(fields, ", ")
}

func violationWords(m proto.Message) string {
	var names []string
	for _, violation := range violationsOf(m) {
		names = append(names, violation.GetGuardrail())
	}
	return strings.Join(names, ", ")
}

func expiryWords(m proto.Message) string {
	if left := time.Until(m.(*v1.Cluster).GetExpireTime().AsTime()); left > 0 {
		return "in " + roughly(left)
	}
	return "overdue"
}

func rolloutWords(m proto.Message) string {
	r := m.(*v1.Rollout)
	return fmt.Sprintf("%s: %s in stage %s; %s", changeWords(r), rolloutStateCell(r), r.GetStatus().GetStage(), countWords(r.GetStatus().GetCounts()))
}

func (s *session) showFindings(found fleetFindings, limit uint) {
	var quiet []string
	for _, section := range []struct {
		findings
		color         color
		heading, none string
		// more is the command that lists them all.
		more string
	}{
		{found.Failing, red, "Failing", "failing", "status --limit " + strconv.Itoa(maxFindings)},
		{found.FailedOperations, red, "Failed in the last day", "", "operations list --filter failed=true"},
		{found.Providers, yellow, "Providers with conditions", "", "providers list"},
		{found.Drifted, yellow, "Drifted", "drifted", "drift"},
		{found.Violating, yellow, "In violation", "in violation", "violations"},
		{found.Expiring, yellow, "Expiring within a day", "", "clusters list --filter 'expire_time:*'"},
		{found.Rollouts, bold, "Rollouts", "", "rollouts list"},
		{found.Running, bold, "Running", "running", "operations list --filter done=false"},
	} {
		if len(section.Items) == 0 {
			quiet = append(quiet, section.none)
			continue
		}
		count, shown := strconv.Itoa(len(section.Items)), section.Items[:min(uint(len(section.Items)), max(limit, 1))]
		if section.Truncated {
			count = "over " + count
		}
		var rows [][]string
		for _, item := range shown {
			rows = append(rows, []string{item.Name, item.Message})
		}
		s.out.section(section.color, section.heading+" ("+count+")", rows)
		if len(shown) < len(section.Items) {
			if s.flagsGiven["project"] {
				section.more += " --project " + s.projectID()
			}
			s.out.line(faint, "  for the rest: %s", s.commandLine(section.more))
		}
	}
	if quiet = slices.DeleteFunc(quiet, func(word string) bool { return word == "" }); len(quiet) > 0 {
		list := quiet[len(quiet)-1]
		if len(quiet) > 1 {
			list = strings.Join(quiet[:len(quiet)-1], ", ") + " or " + list
		}
		s.out.line(plain, "")
		s.out.line(green, "Nothing is %s.", list)
	}
}
