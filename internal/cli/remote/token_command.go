package remote

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/api/client"
)

// tokenLife is how long a token is used. Those of CI systems last five minutes or more, and a command may wait for hours.
const tokenLife = time.Minute

// tokenOption returns where the client gets its token. A flag comes before a variable, and otherwise a token before a command.
func (s *session) tokenOption() client.Option {
	token, words := strings.TrimSpace(s.token), strings.Fields(s.tokenCommand)
	commandComesFirst := s.flagsGiven["token-command"] && !s.flagsGiven["token"]
	if len(words) == 0 || token != "" && !commandComesFirst {
		return client.WithToken(token)
	}
	return client.WithTokenSource((&tokenCommand{words: words, stderr: s.log.Writer}).token)
}

// tokenCommand gets bearer tokens from a program.
type tokenCommand struct {
	// words are the program and its arguments.
	words  []string
	stderr io.Writer

	mutex   sync.Mutex
	latest  string
	fetched time.Time
}

func (c *tokenCommand) token(ctx context.Context) (string, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.fetched) < tokenLife {
		return c.latest, nil
	}
	program := exec.CommandContext(ctx, c.words[0], c.words[1:]...)
	program.Stderr = c.stderr
	program.WaitDelay = time.Second // Otherwise a script's hung child would outlast --timeout.
	output, err := program.Output()
	if err != nil {
		return "", fmt.Errorf("--token-command: %w", err)
	}
	words := strings.Fields(string(output))
	if len(words) != 1 {
		return "", fmt.Errorf("--token-command: %s must print one token, and printed %d words", c.words[0], len(words))
	}
	c.latest, c.fetched = words[0], time.Now()
	return c.latest, nil
}
