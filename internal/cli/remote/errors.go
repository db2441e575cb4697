package remote

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/api/client"
)

// exitCode ends a command with that code and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// errDiffers ends a command that ran well and found differences.
const errDiffers exitCode = 2

// Report writes how a command ended, and returns the program's exit code.
// Each of several joined errors gets its own message.
func Report(stderr io.Writer, err error) int {
	switch err := err.(type) { //nolint:errorlint // Only the outermost error decides.
	case nil:
		return 0
	case exitCode:
		return int(err)
	case interface{ Unwrap() []error }:
		if parts := err.Unwrap(); errors.Join(parts...).Error() == err.(error).Error() {
			for _, part := range parts {
				Report(stderr, part)
			}
			return 1
		}
	}
	fmt.Fprintln(stderr, "fleetgate:", strings.Join(describe(err), "\n  "))
	return 1
}

// describe returns an error as escaped lines, with the server's reason and field violations.
func describe(err error) []string {
	text := err.Error()
	type withStatus interface {
		error
		GRPCStatus() *status.Status
	}
	if refusal, ok := errors.AsType[withStatus](err); ok {
		message := refusal.GRPCStatus().Message()
		if reason := client.Reason(err); reason != "" {
			message += " (" + reason + ")"
		}
		text = strings.ReplaceAll(text, refusal.Error(), escape(message))
	}
	for _, violation := range client.Violations(err) {
		if line := escape(violation.GetField() + ": " + violation.GetDescription()); !strings.Contains(text, line) {
			text += "\n" + line
		}
	}
	// The server cuts a long message short.
	for _, broken := range client.BrokenGuardrails(err) {
		if name, message := escape(broken.GetSubject()), escape(broken.GetDescription()); !strings.Contains(text, name) || !strings.Contains(text, message) {
			text += "\n" + name + ": " + message
		}
	}
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, escape(line))
		}
	}
	return lines
}

// addAdvice adds a suggestion to the errors whose own message does not say what to do.
func (s *session) addAdvice(err error) error {
	switch code := status.Code(err); {
	case code == codes.Unavailable && client.Reason(err) == "":
		return fmt.Errorf("cannot reach %s: %w\n--server is the gRPC address, and `fleetgate dev` runs a server here", s.server, err)
	case code == codes.Canceled && client.Reason(err) == "":
		return fmt.Errorf("%w\na change that was already sent goes on; see `fleetgate operations list`", err)
	case code == codes.Unauthenticated && s.token == "" && s.tokenCommand == "":
		return fmt.Errorf("%w\nset FLEETGATE_TOKEN or --token", err)
	}
	return err
}
