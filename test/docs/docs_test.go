// Package docs runs the commands in the README and the docs, and follows their links.
// docs/developing.md says how a page marks what cannot run, and what should fail.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/genproto/googleapis/rpc/code"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const program = "fleetgate"

// Under the program's name the test binary stands in for it, which saves linking another.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == program {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	pgtest.Main(m)
}

const startDev = `fleetgate dev &
curl -fsS --retry 120 --retry-delay 1 --retry-connrefused http://127.0.0.1:8080/readyz`

var startsServer = regexp.MustCompile(`\bfleetgate (dev|serve|sim)\b`)

func TestPagesRunAsWritten(t *testing.T) {
	t.Parallel()
	// Pages mostly wait for the simulator, so more run at once than t.Parallel would allow.
	var pages errgroup.Group
	pages.SetLimit(6)
	for _, page := range allPages(t) {
		commands, err := page.commands()
		if assert.NoError(t, err) && len(commands) > 0 {
			pages.Go(func() error {
				t.Run(page.name, func(t *testing.T) { runPage(t, commands) })
				return nil
			})
		}
	}
	require.NoError(t, pages.Wait())
}

func runPage(t *testing.T, commands []command) {
	if server(commands) == "" {
		commands = append(mustParse(t, startDev), commands...)
	}
	s := newShell(t)
	for _, c := range commands {
		if err := s.run(c); err != nil {
			t.Fatal(err)
		}
	}
	if server(commands) == "dev" {
		checkOperations(t, s.localize("http://127.0.0.1:8080"), commands)
	}
}

// server returns the first that the commands start.
func server(commands []command) string {
	for _, c := range commands {
		if match := startsServer.FindStringSubmatch(c.text); match != nil {
			return match[1]
		}
	}
	return ""
}

// checkOperations catches a write that was accepted, and failed after the page had moved on.
func checkOperations(t *testing.T, url string, commands []command) {
	const operations = "projects/-/operations"
	api := gatewaytest.NewClient(t, url)
	api.Until(operations+"?filter=done=false", func(a *gatewaytest.Answer) bool { return len(a.OK().Objects("operations")) == 0 })
	for _, operation := range api.Get(operations + "?pageSize=1000").OK().Objects("operations") {
		if status := code.Code(operation.Int("error.code")); status != code.Code_OK {
			told := slices.ContainsFunc(commands, func(c command) bool { return c.refusal == status.String() })
			assert.True(t, told, "%s of %s ended in %s: %s",
				operation.Text("metadata.verb"), operation.Text("metadata.target"), status, operation.Text("error.message"))
		}
	}
}

func mustParse(t *testing.T, script string) []command {
	t.Helper()
	commands, err := parseCommands("script", 1, script)
	require.NoError(t, err)
	return commands
}
