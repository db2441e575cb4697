package docs

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const patience = 3 * time.Minute

// shell is one reader's terminal: variables, functions and background jobs last from command to command.
type shell struct {
	*machine
	input io.Writer
	// replies has a line for each line of input.
	replies *bufio.Scanner
}

// The trap on ERR also sees a failure inside a loop, a function or a substitution.
const preamble = `set -Euo pipefail
trap 'echo $? >>"$RECORD/exits"' ERR`

func newShell(t *testing.T) *shell {
	t.Helper()
	s := &shell{machine: newMachine(t)}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	bash := exec.CommandContext(ctx, "bash", "--norc")
	bash.Dir, bash.Env, bash.Stderr = s.dir, s.env, t.Output()
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := bash.StdinPipe()
	require.NoError(t, err)
	replies, err := bash.StdoutPipe()
	require.NoError(t, err)
	bash.Cancel = sync.OnceValue(func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGTERM) })

	// Every descendant inherits this pipe, so its end says that the last server has left the folder.
	ended, held, err := os.Pipe()
	require.NoError(t, err)
	defer held.Close()
	bash.ExtraFiles = []*os.File{held}
	require.NoError(t, bash.Start())
	t.Cleanup(func() {
		defer cancel()
		defer ended.Close()
		_ = bash.Cancel() // A shell that has ended may have left jobs.
		require.NoError(t, ended.SetReadDeadline(time.Now().Add(patience)))
		_, err := io.ReadAll(ended)
		require.NoError(t, err, "a job would not stop")
		_ = bash.Wait()
	})
	s.input, s.replies = input, bufio.NewScanner(replies)
	s.send(preamble + "; echo")
	return s
}

// send returns the shell's reply, or false if the shell has ended.
func (s *shell) send(line string) (string, bool) {
	_, _ = fmt.Fprintln(s.input, line)
	alive := s.replies.Scan()
	return s.replies.Text(), alive
}

// run runs a command, and says what is wrong with its outcome.
func (s *shell) run(c command) error {
	s.t.Helper()
	s.needs(c.programs)
	record, err := os.MkdirTemp(s.records, "")
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(record, "command"), []byte(s.localize(c.text)+"\n"), 0o600))

	s.send("export RECORD='" + record + "'; echo")
	const source = `source "$RECORD/command" </dev/null >"$RECORD/stdout" 2>"$RECORD/stderr"`
	if c.endless {
		s.interrupt(source, record)
	} else if _, alive := s.send(source + "; echo"); !alive {
		return fmt.Errorf("%s: %s\nended the shell, or ran out of time:\n%s", c.where, c.text, read(record, "stderr"))
	}

	o := outcome{refusals: refusals(record), output: read(record, "stdout") + read(record, "stderr")}
	for field := range strings.FieldsSeq(read(record, "exits")) {
		exit, _ := strconv.Atoi(field)
		o.exits = append(o.exits, exit)
	}
	if err := c.judge(o); err != nil {
		return fmt.Errorf("%s: %s\n%w:\n%s", c.where, c.text, err, o.output)
	}
	return nil
}

// interrupt runs a command as a process group of its own, until it prints something or fails.
func (s *shell) interrupt(source, record string) {
	s.t.Helper()
	reply, _ := s.send("set -m; " + source + " & set +m; disown; echo $!")
	group, err := strconv.Atoi(reply)
	require.NoError(s.t, err)
	defer func() { _ = syscall.Kill(-group, syscall.SIGKILL) }()
	require.Eventually(s.t, func() bool { return read(record, "stdout")+read(record, "exits") != "" }, patience, 10*time.Millisecond)
}

// read takes an absent file for an empty one.
func read(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return string(content)
}
