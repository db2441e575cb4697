package remote

import "github.com/spf13/cobra"

func (s *session) commands() []*cobra.Command { return nil }
