// Command fleetgate is one API for the life of Kubernetes clusters on many platforms.
package main

import (
	"os"

	"github.com/fleetgate/fleetgate/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
