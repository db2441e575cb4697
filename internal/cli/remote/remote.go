// Package remote is the client's commands. They reach a server only through the Go client.
package remote

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Commands returns the client's commands. fromEnvironment fills in the flags that they
// share, and no others: a stray variable must never say --yes or --force.
func Commands(fromEnvironment func(*pflag.FlagSet) error) []*cobra.Command {
	s := newSession(fromEnvironment)
	commands := s.commands()
	for _, cmd := range commands {
		s.addFlags(cmd)
	}
	return commands
}
