package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) replaceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replace NAME", Short: "Change a pool's create-only fields, by replacing it with a new one",
		Long: "Create a new pool that is like the old one but for the given changes, wait until it is healthy\n" +
			"and has soaked, and then delete the old one. The command shows the plan, and asks first.",
		Example: "  fleetgate nodepools replace web/general --project demo --set gke.config.spot=true --soak 30m\n" +
			"  fleetgate nodepools replace web/general --project demo -f changes.yaml --id general-arm --dry-run",
	}
	id := cmd.Flags().String("id", "", "the new pool's `id` (default: the old one's, with the next free number)")
	soak := cmd.Flags().String("soak", "0", "the `duration` for which the new pool must stay ACTIVE before the old one is deleted, such as 30m or 2d")
	settings := cmd.Flags().StringArray("set", nil, "`PATH=VALUE` sets a field; a list's values are joined by commas; may be repeated")
	unset := cmd.Flags().StringArray("unset", nil, "leaves the field at `PATH` to the platform; may be repeated")
	s.addYesFlag(cmd)
	s.addNoWaitFlag(cmd)
	t := poolType
	t.writes = &writeFlags{fields: []fieldFlag{{"nodes", resource.FieldNodeCount, "the `number` of nodes that the new pool starts with (default: the old one's)"}}}
	return s.withManifest(t, cmd, func(ctx context.Context, m *manifest.Manifest) error {
		request := &v1.ReplaceNodePoolRequest{Name: string(m.Name), NodePoolId: *id}
		if *soak != "0" {
			duration, err := resource.ParseDuration(*soak)
			if err != nil {
				return fmt.Errorf("--soak: %w", err)
			}
			request.Soak = durationpb.New(duration)
		}
		if err := editFields(m, *settings, *unset); err != nil {
			return err
		}
		request.NodePool, request.Etag = resource.Writable(m.Resource).(*v1.NodePool), m.Resource.GetEtag()
		if len(m.Unset) > 0 {
			request.UpdateMask = strings.Join(fieldpath.Strings(append(fieldpath.Leaves(request.GetNodePool()), m.Unset...)), ",")
		}
		return s.replace(ctx, m, request)
	})
}

// editFields applies --set and --unset.
func editFields(m *manifest.Manifest, settings, unset []string) error {
	for _, setting := range settings {
		if err := setField(m, setting); err != nil {
			return fmt.Errorf("--set %q: %w", setting, err)
		}
	}
	for _, text := range unset {
		path, err := fieldpath.Parse(m.Collection.Descriptor(), text)
		if err != nil {
			return fmt.Errorf("--unset %q: %w", text, err)
		}
		m.Remove(path)
	}
	return nil
}

func setField(m *manifest.Manifest, setting string) error {
	text, value, hasValue := strings.Cut(setting, "=")
	if !hasValue || value == "" {
		return errors.New("must be PATH=VALUE; --unset removes a field")
	}
	path, err := fieldpath.Parse(m.Collection.Descriptor(), text)
	if err != nil {
		return err
	}
	switch last := path.Last(); {
	case resource.OutputOnly(last.Field):
		return errors.New("only the platform or fleetgate sets that field")
	case last.Field.IsList() && last.Field.Kind() == protoreflect.StringKind:
		holder := m.Resource.ProtoReflect()
		if len(path) > 1 {
			block, _ := path[:len(path)-1].Get(m.Resource)
			holder = block.Message()
		}
		list := holder.New().NewField(last.Field)
		for item := range strings.SplitSeq(value, ",") {
			list.List().Append(protoreflect.ValueOfString(strings.TrimSpace(item)))
		}
		path.Set(m.Resource, list)
		return nil
	case last.Field.IsList(), last.Field.Message() != nil && (!last.Keyed || last.Field.MapValue().Message() != nil):
		return errors.New("that is a block; set the fields in it, or give it in a file with -f")
	}
	return m.Set(path, value)
}

// replace shows the plan, asks, and then starts the replacement that was shown.
func (s *session) replace(ctx context.Context, m *manifest.Manifest, request *v1.ReplaceNodePoolRequest) error {
	current, err := s.client.NodePools.GetNodePool(ctx, &v1.GetNodePoolRequest{Name: request.GetName()})
	if err != nil {
		return err
	}
	// With the etag, the request fails if the pool changes while the user reads the question.
	request.Etag, request.ValidateOnly = cmp.Or(request.GetEtag(), current.GetEtag()), true
	plan, err := s.client.NodePools.ReplaceNodePool(ctx, request)
	switch {
	case err != nil && m.FromFile():
		return (&planItem{Manifest: m, desired: m.Resource}).errorAtLines(err)
	case err != nil:
		return err
	case s.dryRun:
		return s.printDryRun(plan)
	}
	successor := &v1.NodePool{}
	if err := plan.GetResponse().UnmarshalTo(successor); err != nil {
		return err
	}
	showOperationPlan(s.log, plan)
	request.NodePoolId, request.ValidateOnly = resource.Name(successor.GetName()).ID(), false
	if err := s.confirm(ctx, fmt.Sprintf("Create %s, and then delete %s?", request.GetNodePoolId(), m.Name)); err != nil {
		return err
	}
	op, err := s.client.NodePools.ReplaceNodePool(ctx, request)
	if err == nil && !s.noWait {
		op, err = s.wait(ctx, op)
	}
	if err != nil {
		return err
	}
	if s.noWait || s.format != formatTable {
		return s.printOutcome(op)
	}
	s.out.line(green, "%s: replaced by %s", client.Metadata(op).GetTarget(), request.GetNodePoolId())
	return nil
}
