package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
)

const (
	defaultSimAddress = "127.0.0.1:8090"
	defaultSimDelay   = 2 * time.Second
	simDelayHelp      = "how long an upstream operation takes"
)

func simCommand() *cobra.Command {
	var (
		address string
		options sim.Options
	)
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Run the platform simulator alone",
		Long: "Run the platform simulator alone. It forgets its clusters when it stops.\n" +
			"Its Google APIs ask for no credentials. For its OpenStack, it prints a clouds.yaml.",
		Example: "  fleetgate sim --listen 127.0.0.1:8090 --delay 5s",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			simulator, err := sim.New(options)
			if err != nil {
				return err
			}
			defer simulator.Close()
			listener, err := listen(cmd.Context(), "listen", address, false)
			if err != nil {
				return err
			}
			url := "http://" + listener.Addr().String()
			fmt.Fprintf(cmd.OutOrStdout(), "The simulator is ready at %s\n\nTo reach its OpenStack, save this as clouds.yaml:\n\n%s", url, magnumsim.CloudsYAML(url))
			return simulator.Serve(cmd.Context(), listener)
		},
	}
	cmd.Flags().StringVar(&address, "listen", defaultSimAddress, "`address` to listen on")
	cmd.Flags().DurationVar(&options.Delay, "delay", defaultSimDelay, simDelayHelp)
	return cmd
}
