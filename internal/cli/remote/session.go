package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fleetgate/fleetgate/api/client"
)

// session is one run of a command: the shared flags, the server and the user's terminal.
type session struct {
	flags           *pflag.FlagSet
	fromEnvironment func(*pflag.FlagSet) error

	server, token, project string
	reason                 string
	tokenCommand           string
	transport              transport
	format                 format
	noWait, yes, dryRun    bool
	// root says that short names are at the root, whatever project is.
	root bool
	// flagsGiven says which shared flags were on the command line, as opposed to in a variable.
	flagsGiven map[string]bool

	client *client.Client
	in     io.Reader
	// out takes results. log takes progress, questions and warnings.
	out, log *terminal
}

func newSession(fromEnvironment func(*pflag.FlagSet) error) *session {
	flags := pflag.NewFlagSet("client", pflag.ContinueOnError)
	s := &session{flags: flags, fromEnvironment: fromEnvironment, format: formatTable}
	flags.StringVar(&s.server, "server", "127.0.0.1:9090", "the server's gRPC address")
	flags.StringVar(&s.token, "token", "", "the bearer token; FLEETGATE_TOKEN keeps it out of the process list")
	flags.StringVar(&s.tokenCommand, "token-command", "", "a `program` that prints the bearer token, and is run again each minute; for tokens that expire")
	flags.StringVarP(&s.project, "project", "p", "", "the project that short ids are in")
	flags.VarP(&s.format, "output", "o", "table, json or yaml")
	flags.StringVar(&s.reason, "reason", "", "why you make a change, as `text` for the audit log")
	flags.BoolVar(&s.transport.tls, "tls", false, "use TLS on loopback too")
	flags.BoolVar(&s.transport.plaintext, "plaintext", false, "use no TLS beyond loopback either, so the token travels in the clear")
	flags.StringVar(&s.transport.caFile, "server-ca", "", "a PEM file of the authorities to trust, in place of the system's")
	flags.StringVar(&s.transport.serverName, "server-name", "", "the name to expect in the server's certificate")
	return s
}

func (s *session) addFlags(cmd *cobra.Command) {
	cmd.PersistentFlags().AddFlagSet(s.flags)
	cmd.PersistentPreRunE = func(*cobra.Command, []string) error { return nil } // Replaces the root's hook, which reads a variable for every flag.
}

func (s *session) addNoWaitFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.noWait, "no-wait", false, "print the operation and return at once")
}

func (s *session) addYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.yes, "yes", "y", false, "do not ask first")
}

// addDryRunFlag is for a command whose write goes through invoke.
func (s *session) addDryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "check the change and show its plan, but do not make it")
}

// begin sets up the terminals and the shared flags. It does not connect to the server.
func (s *session) begin(cmd *cobra.Command) error {
	s.in, s.out, s.log = cmd.InOrStdin(), newTerminal(cmd.OutOrStdout()), newTerminal(cmd.ErrOrStderr())
	s.flagsGiven = map[string]bool{}
	s.flags.VisitAll(func(flag *pflag.Flag) { s.flagsGiven[flag.Name] = flag.Changed })
	if s.root && s.flagsGiven["project"] {
		return errors.New("--root cannot go with --project")
	}
	return s.fromEnvironment(s.flags)
}

// run makes a command's RunE, in which the client and the terminals are ready, and every call carries --reason.
func (s *session) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.begin(cmd); err != nil {
			return err
		}
		options, err := s.transport.options()
		if err != nil {
			return err
		}
		if s.client, err = client.New(s.server, append(options, s.tokenOption())...); err != nil {
			return fmt.Errorf("--server: %w", err)
		}
		defer s.client.Close()
		s.reason = strings.Join(strings.Fields(s.reason), " ") // A header has one line, and a commit's message may have more.
		return s.addAdvice(body(client.ContextWithReason(cmd.Context(), s.reason), args))
	}
}

var shellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine formats a command for the user to run next. It repeats this command's
// connection flags, except the token.
func (s *session) commandLine(words ...string) string {
	for _, name := range []string{"server", "tls", "plaintext", "server-ca", "server-name"} {
		if !s.flagsGiven[name] {
			continue
		}
		value := s.flags.Lookup(name).Value.String()
		if !shellWord.MatchString(value) {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		words = append(words, "--"+name+"="+value)
	}
	return "fleetgate " + strings.Join(words, " ")
}

// transport is the TLS flags. With none set, the client chooses by the address.
type transport struct {
	tls, plaintext     bool
	caFile, serverName string
}

func (t transport) options() ([]client.Option, error) {
	switch secure := t.tls || t.caFile != "" || t.serverName != ""; {
	case secure && t.plaintext:
		return nil, errors.New("--plaintext cannot go with --tls, --server-ca or --server-name")
	case t.plaintext:
		return []client.Option{client.WithPlaintext()}, nil
	case !secure:
		return nil, nil
	}
	config := &tls.Config{ServerName: t.serverName}
	if t.caFile != "" {
		pem, err := os.ReadFile(t.caFile)
		if err != nil {
			return nil, fmt.Errorf("--server-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--server-ca: %s holds no PEM certificate", t.caFile)
		}
	}
	return []client.Option{client.WithTLS(config)}, nil
}
