package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func (s *session) discoverCommand() *cobra.Command {
	var kind v1.Kind
	cmd := s.withNameArg(providerType, &cobra.Command{
		Use: "discover PROVIDER", Short: "List the clusters on a provider's platforms, with a record or without",
		Example: "  fleetgate discover sim-gcp --kind gke",
	}, func(ctx context.Context, name string, _ []string) error {
		found, err := s.discover(ctx, name, kind)
		if err != nil {
			return err
		}
		return printList(s, found, "ID NAME KIND LOCATION VERSION RECORD", func(c *v1.DiscoveredCluster) []string {
			return []string{c.GetUpstreamId(), cmp.Or(c.GetTitle(), c.GetUpstreamId()), c.GetKind().String(), c.GetLocation(), c.GetVersion(), c.GetManagedBy()}
		})
	})
	addEnumFlag(cmd, &kind, "kind", "only this kind")
	return cmd
}

func (s *session) discover(ctx context.Context, provider string, kind v1.Kind) (found []*v1.DiscoveredCluster, _ error) {
	warned := map[string]bool{}
	for page, err := range client.Pages(ctx, s.client.Providers.DiscoverClusters, &v1.DiscoverClustersRequest{Name: provider, Kind: kind}) {
		if err != nil {
			return nil, err
		}
		found = append(found, page.GetClusters()...)
		for _, gap := range page.GetUnreachable() {
			if !warned[gap] {
				warned[gap] = true
				s.log.line(yellow, "warning: not listed: %s", gap)
			}
		}
	}
	return found, nil
}

// importer is the import command's flags.
type importer struct {
	*session
	all, template bool
	kind          v1.Kind
	mode          v1.Management_Mode
	location, id  string
	labels        map[string]string
	// membership, version and distribution are an enrollment.
	membership, version, distribution string
}

func (s *session) importCommand() *cobra.Command {
	a := &importer{session: s, mode: v1.Management_OBSERVE, labels: map[string]string{}}
	cmd := s.withNameArg(providerType, &cobra.Command{
		Use: "import PROVIDER [UPSTREAM_ID]", Short: "Make records of clusters that already exist",
		Example: "  fleetgate import sim-gcp legacy --kind gke --location europe-west4 --project demo\n" +
			"  fleetgate import sim-gcp --all --project demo --label env=prod",
	}, func(ctx context.Context, provider string, args []string) error {
		switch {
		case s.project == "":
			return errors.New("set --project to the project to import into")
		case a.all == (len(args) > 0):
			return errors.New("give either one UPSTREAM_ID or --all; `fleetgate discover` lists the ids")
		case a.membership == "" && a.version+a.distribution != "":
			return errors.New("--enroll-version and --enroll-distribution go with --enroll")
		case a.all:
			return a.importAll(ctx, provider)
		}
		t, request := clusterType, a.request(provider, a.location, args[0])
		if a.template {
			t, request["clusterTemplateId"] = templateType, a.id
		} else {
			request["kind"], request["clusterId"] = a.kind, a.id
		}
		if a.membership != "" {
			request["enroll"] = jsonObject{"membership": a.membership, "version": a.version, "distribution": a.distribution}
		}
		return s.invokeAndFinish(ctx, t, "Import", request)
	})
	cmd.Flags().BoolVar(&a.all, "all", false, "every cluster that has no record; --kind and --location narrow it")
	cmd.Flags().BoolVar(&a.template, "template", false, "import a cluster template")
	cmd.Flags().StringVar(&a.location, "location", "", "the region or zone")
	cmd.Flags().StringVar(&a.id, "id", "", "the record's id (default: its name on the platform)")
	cmd.Flags().Func("label", "`KEY=VALUE` gives each record a label; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("must be KEY=VALUE")
		}
		a.labels[key] = value
		return nil
	})
	cmd.Flags().StringVar(&a.membership, "enroll", "", "first enroll an on-prem or attached cluster with this fleet `membership`")
	cmd.Flags().StringVar(&a.version, "enroll-version", "", "an attached cluster's platform `version`")
	cmd.Flags().StringVar(&a.distribution, "enroll-distribution", "", "an attached cluster's `distribution`: eks, aks or generic")
	addEnumFlag(cmd, &a.kind, "kind", "the kind of cluster")
	addEnumFlag(cmd, &a.mode, "mode", "how far fleetgate may go with it")
	cmd.MarkFlagsMutuallyExclusive("all", "template", "enroll")
	cmd.MarkFlagsMutuallyExclusive("all", "id")
	cmd.MarkFlagsMutuallyExclusive("template", "kind")
	s.addNoWaitFlag(cmd)
	return cmd
}

func (a *importer) request(provider, location, upstreamID string) jsonObject {
	return jsonObject{
		"parent": projectType.name(a.projectID()), "provider": provider, "location": location,
		"upstreamId": upstreamID, "management": jsonObject{"mode": a.mode}, "labels": a.labels,
	}
}

// importAll goes on past a cluster that fails, so running it again takes up only what is left.
func (a *importer) importAll(ctx context.Context, provider string) error {
	found, err := a.discover(ctx, provider, a.kind)
	if err != nil {
		return err
	}
	var imports []*client.Operation
	var failures []error
	for _, c := range found {
		if c.GetManagedBy() != "" || a.location != "" && a.location != c.GetLocation() {
			continue
		}
		op, err := a.importFound(ctx, provider, c)
		if err == nil {
			imports = append(imports, op)
			continue
		}
		failures = append(failures, fmt.Errorf("%s in %s: %w", escape(c.GetUpstreamId()), escape(c.GetLocation()), err))
		if ctx.Err() != nil {
			break
		}
	}
	a.log.line(bold, "%d imported, %d failed.", len(imports), len(failures))
	return errors.Join(append(failures, printList(a.session, imports, operationHeader, operationRow))...)
}

func (a *importer) importFound(ctx context.Context, provider string, c *v1.DiscoveredCluster) (*client.Operation, error) {
	request := a.request(provider, c.GetLocation(), c.GetUpstreamId())
	request["kind"] = c.GetKind()
	answer, err := a.invoke(ctx, clusterType, "Import", request)
	if err != nil {
		return nil, err
	}
	if a.noWait {
		return answer.(*client.Operation), nil
	}
	return a.wait(ctx, answer.(*client.Operation))
}
