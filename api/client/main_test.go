package client_test

import (
	"bufio"
	"context"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fleetgate/fleetgate/internal/cli"
)

const asProgram = "TEST_AS_FLEETGATE"

// address is that of a `fleetgate dev`, which the examples and tests run against.
var address string

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	dir, err := os.MkdirTemp("", "client")
	check(err)
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	check(err)
	dev := exec.CommandContext(context.Background(), self, "dev", "--data-dir", dir, "--sim-delay=0",
		"--http-listen=127.0.0.1:0", "--grpc-listen=127.0.0.1:0", "--sim-listen=127.0.0.1:0")
	dev.Env, dev.Stderr = append(os.Environ(), asProgram+"=1"), os.Stderr
	banner, err := dev.StdoutPipe()
	check(err)
	check(dev.Start())
	defer func() {
		check(dev.Process.Signal(os.Interrupt))
		_, _ = io.Copy(io.Discard, banner)
		check(dev.Wait())
	}()

	for lines := bufio.NewScanner(banner); address == "" && lines.Scan(); {
		if words := strings.Fields(lines.Text()); len(words) == 2 && words[0] == "gRPC" {
			address = words[1]
		}
	}
	if address == "" {
		log.Panic("dev did not start")
	}
	m.Run()
}
