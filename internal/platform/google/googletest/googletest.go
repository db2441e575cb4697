// Package googletest checks what a driver sent against Google's discovery
// documents, as the pinned google.golang.org/api carries them.
package googletest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// API is a discovery document, which is read when it is first needed.
type API struct{ load func() (*document, error) }

// The APIs that fleetgate calls over REST.
var (
	Container = newAPI("container/v1beta1/container-api.json")
	Compute   = newAPI("compute/v1/compute-api.json")
	OnPrem    = newAPI("gkeonprem/v1/gkeonprem-api.json")
)

// Check fails the test for each request in the simulator's log that none of the
// APIs allows. Call it from a clean-up, and before the log is cleared.
func Check(tb testing.TB, kit *simkit.Kit, apis ...API) {
	tb.Helper()
	for _, request := range kit.Requests(nil) {
		if request.Path != googlesim.TokenPath && request.Path != googlesim.ExchangePath {
			assert.NoError(tb, Validate(request, apis...), "%s %s", request, request.Body)
		}
	}
}

// Validate returns all that is wrong with a request: its route and method, its
// query parameters, its update mask, and its body's fields, types and enum values.
// Google ignores read-only fields in a body, so they are wrong only in a mask.
func Validate(request simkit.Request, apis ...API) error {
	for _, api := range apis {
		doc, err := api.load()
		if err != nil {
			return err
		}
		for _, m := range doc.methods {
			if m.HTTPMethod == request.Method && m.route.MatchString(request.Path) {
				return errors.Join(doc.checkQuery(m, request.Query), doc.checkBody(m, request.Body))
			}
		}
	}
	return fmt.Errorf("no method is served at %s", request)
}

var moduleDir = sync.OnceValues(func() ([]byte, error) {
	return exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
})

func newAPI(file string) API {
	return API{sync.OnceValues(func() (*document, error) {
		dir, err := moduleDir()
		if err != nil {
			return nil, fmt.Errorf("finding google.golang.org/api: %w", err)
		}
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), file))
		if err != nil {
			return nil, err
		}
		doc := new(document)
		if err := json.Unmarshal(text, doc); err != nil {
			return nil, err
		}
		doc.addMethods(doc.Resources)
		return doc, nil
	})}
}
