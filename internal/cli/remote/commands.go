package remote

import "github.com/spf13/cobra"

// commands lists every top-level command.
func (s *session) commands() []*cobra.Command {
	return []*cobra.Command{
		s.statusCommand(), s.whoamiCommand(), s.planCommand(), s.applyCommand(), s.exportCommand(),
		s.resourceCommand(providerType), s.resourceCommand(projectType), s.resourceCommand(templateType),
		s.resourceCommand(guardrailType),
		s.resourceCommand(blueprintType, s.renderCommand(), s.revisionsCommand()),
		s.resourceCommand(clusterType, s.createClusterCommand(), s.updateClusterCommand(), s.upgradeCommand(clusterType), s.setExpiryCommand(),
			s.summarizeCommand(), s.takeOverCommand()),
		s.resourceCommand(poolType, s.upgradeCommand(poolType), s.resizeCommand(), s.createPoolCommand(), s.replaceCommand()),
		s.finalizersCommand(), s.rolloutsCommand(), s.webhooksCommand(),
		s.reconcileCommand(), s.driftCommand(), s.violationsCommand(), s.versionsCommand(), s.discoverCommand(), s.importCommand(),
		s.operationsCommand(), s.eventsCommand(), s.iamCommand(), s.kubeconfigCommand(), s.convertCommand(),
	}
}

// Group makes a command that only holds others, and refuses a word that names none of them.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: commands[0].Example, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
