package soak

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
)

// secrets match the simulator's tokens and passwords, and the signatures of AWS's requests and Azure's operations.
// One expression for them all would have no literal prefix to search for, and be many times slower.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`ya29\.simulated`), regexp.MustCompile(`gAAAAA-simulated`), regexp.MustCompile(magnumsim.Password),
	regexp.MustCompile(ekssim.SessionTokenPrefix), regexp.MustCompile(`Signature=\w{64}`),
	regexp.MustCompile(akssim.ClientSecret), regexp.MustCompile(`eyJ0eXAiOiJKV1Qi`), regexp.MustCompile(`s=[\w-]{300}`),
}

func hasSecret(text []byte) bool {
	return slices.ContainsFunc(secrets, func(secret *regexp.Regexp) bool { return secret.Match(text) })
}

func (f *fleet) checkNoSecret(text []byte) {
	assert.False(f, hasSecret(text), "a secret is shown in %s", text)
}

// checkSecrets checks that nothing that the platforms quoted back is shown. Clusters,
// pools and operations are checked as other checks read them, and the logs as they are written.
func (f *fleet) checkSecrets() {
	for path, field := range map[string]string{"providers": "providers", "projects/-/events": "events"} {
		items := 0
		for item := range f.all(path, field) {
			f.checkNoSecret(item.JSON())
			items++
		}
		assert.Positive(f, items, path)
	}
}

// bugWatch fails the test if a log tells of a panic or a race, which no injected fault explains, or holds a secret.
type bugWatch struct{ t *testing.T }

func (b bugWatch) Write(log []byte) (int, error) {
	for line := range bytes.Lines(log) {
		if bytes.Contains(line, []byte("panic")) || bytes.Contains(line, []byte("DATA RACE")) || hasSecret(line) {
			b.t.Errorf("a replica logged: %.2000s", line)
		}
	}
	return len(log), nil
}
