package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) takeOverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "take-over NAME", Short: "Start to manage an imported cluster and its node pools",
		Long: "Switch a cluster and its node pools from OBSERVE to MANAGE. From then on fleetgate carries out\n" +
			"changes to them, and a delete destroys them. What is PAUSED stays so.",
		Example: "  fleetgate clusters take-over legacy --project demo --protect",
	}
	protect := cmd.Flags().Bool("protect", false, "also turn the cluster's deletion protection on")
	s.addYesFlag(cmd)
	s.addDryRunFlag(cmd)
	return s.withNameArg(clusterType, cmd, func(ctx context.Context, name string, _ []string) error {
		cluster, pools, err := s.clustersAndPools(ctx, []string{name}, "", "")
		if err != nil {
			return err
		}
		if err := s.confirmCorrections(ctx, slices.Concat(cluster, pools)); err != nil {
			return err
		}
		// A cluster's OBSERVE covers its pools. So it goes last, and a failure on the way leaves nothing half managed.
		var operations []*client.Operation
		for _, m := range slices.Concat(pools, cluster) {
			op, err := s.takeOver(ctx, m.(resource.Doc), *protect && nameOf(m) == name)
			if err != nil {
				return fmt.Errorf("%s: %w", nameOf(m), err)
			}
			if op != nil {
				operations = append(operations, op)
			}
		}
		switch {
		case s.format != formatTable:
			return printAll(s, operations)
		case s.dryRun:
			s.out.line(bold, dryRunFooter)
		}
		return nil
	})
}

// confirmCorrections asks in the one case in which a change of mode leads to a write on the platform.
func (s *session) confirmCorrections(ctx context.Context, family []proto.Message) error {
	corrected := slices.DeleteFunc(slices.Clone(family), func(m proto.Message) bool {
		observed := managementOf(m).GetMode() == v1.Management_OBSERVE || managementOf(family[0]).GetMode() == v1.Management_OBSERVE
		return !observed || managementOf(m).GetDriftPolicy() != v1.Management_CORRECT || isAbsent(m) || len(driftOf(m)) == 0
	})
	if len(corrected) == 0 {
		return nil
	}
	showDrift(s.log, corrected)
	if s.dryRun {
		return nil
	}
	return s.confirm(ctx, "The drift policy is CORRECT, so fleetgate will set these fields back on the platform. Take over?")
}

// takeOver returns no operation if there is nothing to change.
func (s *session) takeOver(ctx context.Context, current resource.Doc, protect bool) (*client.Operation, error) {
	c, mode := resource.CollectionOf(resource.Name(current.GetName())), current.GetManagement().GetMode()
	body := jsonObject{"name": current.GetName(), "etag": current.GetEtag()}
	var paths []string
	if mode == v1.Management_OBSERVE {
		body["management"], paths = jsonObject{"mode": v1.Management_MANAGE}, append(paths, "management.mode")
	}
	if protect && !current.GetDeletionProtection() {
		body["deletionProtection"], paths = true, append(paths, "deletionProtection")
	}
	if len(paths) == 0 {
		if s.format == formatTable {
			s.out.line(plain, "%s: stays %s", current.GetName(), mode)
		}
		return nil, nil
	}
	answer, err := s.invokeWithBody(ctx, c, "Update", jsonObject{c.Field(): body, "updateMask": strings.Join(paths, ",")}, nil)
	if err != nil {
		return nil, err
	}
	op := answer.(*client.Operation) // It changes only gateway fields, and so is done.
	showAdvisories(s.log, client.Metadata(op).GetWarnings(), nil)
	if s.format == formatTable {
		s.out.line(green, "%s: %s", current.GetName(), strings.Join(changeTexts(current.GetName(), client.Metadata(op).GetChanges()), "; "))
	}
	return op, nil
}
