package remote

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/internal/convert"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

func (s *session) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert -f PATH",
		Short: "Print manifests made from gcloud's output or Crossplane's resources",
		Long: "Print manifests made from gcloud's output, Crossplane's resources or other manifests.\n\n" +
			"It needs no server, and warns of each thing that it cannot carry over.\n" +
			"Import a cluster that already exists before you apply its manifest.",
		Example: "  gcloud container clusters describe web | fleetgate convert -f - -p demo --provider sim-gcp",
		Args:    cobra.NoArgs,
	}
	paths := cmd.Flags().StringArrayP("filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	provider := cmd.Flags().String("provider", "", "the provider that the clusters are on")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := s.fromEnvironment(s.flags); err != nil {
			return err
		}
		s.out, s.log = newTerminal(cmd.OutOrStdout()), newTerminal(cmd.ErrOrStderr())
		documents, err := readDocuments(*paths, cmd.InOrStdin())
		if err != nil {
			return err
		}
		result, err := convert.Documents(documents, convert.Options{Project: s.project, Provider: *provider})
		for _, warning := range result.Warnings {
			s.log.line(yellow, "warning: %s", warning)
		}
		if err != nil {
			return err
		}
		return printAll(s, result.Manifests)
	}
	return cmd
}

var documentFile = regexp.MustCompile(`(?i)\.(ya?ml|json)$`)

// readDocuments parses files, standard input, and the visible JSON and YAML files in folders.
func readDocuments(paths []string, stdin io.Reader) (documents []yamlfile.Node, err error) {
	var faults []error
	parse := func(name string, content []byte, readErr error) {
		parsed, err := yamlfile.Parse(name, content)
		documents, faults = append(documents, parsed...), append(faults, readErr, err)
	}
	for _, path := range paths {
		if path == manifest.Stdin {
			content, err := io.ReadAll(stdin)
			parse("<stdin>", content, err)
			continue
		}
		faults = append(faults, filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
			switch hidden := err == nil && name != path && strings.HasPrefix(entry.Name(), "."); {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case err == nil && !hidden && !entry.IsDir() && (name == path || documentFile.MatchString(name)):
				content, err := os.ReadFile(name)
				parse(name, content, err)
			}
			return err
		}))
	}
	return documents, errors.Join(faults...)
}
