package commands_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	asProgram = "TEST_AS_FLEETGATE"
	ctrlC     = "\x03"
	ctrlD     = "\x04"
	question  = "[y/N]"
)

// console is a command in its own process, on a terminal.
type console struct {
	*command
	keyboard io.Writer
}

func (w world) onTerminal(line string, env ...string) console {
	self, err := os.Executable()
	require.NoError(w.t, err)
	program := exec.CommandContext(w.t.Context(), self, append(strings.Fields(line), "--server", w.Conn.Target())...)
	program.Env = append(append(os.Environ(), asProgram+"=1", "TERM=xterm", "NO_COLOR="), env...)
	terminal, err := pty.StartWithSize(program, &pty.Winsize{Rows: 40, Cols: 120})
	require.NoError(w.t, err)
	c := console{&command{t: w.t, code: make(chan int, 1)}, terminal}
	go func() {
		defer terminal.Close()
		_, _ = io.Copy(&c.stdout, terminal) // It ends with an error when the program does.
		_ = program.Wait()
		c.code <- program.ProcessState.ExitCode()
	}()
	return c
}

// answer types keys once the terminal has shown text.
func (c console) answer(text, keys string) console {
	c.t.Helper()
	c.stdout.await(c.t, text)
	_, err := io.WriteString(c.keyboard, keys)
	require.NoError(c.t, err)
	return c
}

var (
	colors         = regexp.MustCompile(`\x1b\[\d+m`)
	otherSequences = regexp.MustCompile(`\x1b\[(J|\?7[hl])|\r`)
)

// screen returns what is left to see of output that moves up to draw again.
func screen(output string) string {
	var lines []string
	for line := range strings.Lines(otherSequences.ReplaceAllString(colors.ReplaceAllString(output, ""), "")) {
		const up = "\x1b[A"
		lines = append(lines[:len(lines)-strings.Count(line, up)], strings.ReplaceAll(line, up, ""))
	}
	return strings.Join(lines, "")
}

func TestProgressIsDrawnInPlace(t *testing.T) {
	w := start(t).withWeb()
	for nodes, noColor := range map[string]string{"4": "", "6": "1"} {
		release := w.Sim.Hold()
		resize := w.onTerminal("nodepools resize "+general+" "+nodes, "NO_COLOR="+noColor)
		resize.stdout.await(t, "  running")
		release()
		output := resize.ok()
		assert.Equal(t, "update "+general+": done\n  succeeded  resize the pool to "+nodes+" nodes\n"+general+": update done\n", screen(output))
		assert.Equal(t, noColor == "", colors.MatchString(output), "%q", output)
	}
}

func TestOnlyYesRollsNodes(t *testing.T) {
	w := start(t).withWeb()
	apply := "apply -f " + w.file("name: "+general+"\ngke: {config: {machineType: e2-highmem-16}}")
	writes := len(w.Sim.Writes())
	for _, keys := range []string{"\n", "no\n", ctrlC, ctrlD} {
		assert.Contains(t, w.onTerminal(apply).answer(question, keys).exits(1), "not yes", "%q", keys)
	}
	assert.Len(t, w.Sim.Writes(), writes)

	release := w.Sim.Hold()
	output := w.onTerminal(apply).answer(question, "y\n").answer("  running", ctrlC).exits(1)
	assert.Regexp(t, `\x1b\[31m  step 1: .*\[ROLLS_NODES\]`, output)
	release()
	resume := regexp.MustCompile(`to resume: fleetgate (.*)\r`).FindStringSubmatch(output)
	require.NotNil(t, resume, output)
	require.Contains(t, resume[1], "--server="+w.Conn.Target())
	run(t, resume[1]).ok()
	assert.Equal(t, "e2-highmem-16", w.Get(general).Text("status.observed.gke.config.machineType"))
}

func TestDeleteSaysWhatItWillDoAndHoldsToIt(t *testing.T) {
	w := start(t).withWeb()
	assert.NotContains(t, w.onTerminal("clusters delete "+web).exits(1), question, "it would be refused")
	output := screen(w.onTerminal("clusters delete --force "+web).answer(question, "n\n").exits(1))
	assert.Contains(t, output, "  - "+general+"\n")
	assert.Contains(t, output, "[DESTROYS]")

	w.Patch(web, `{"management": {"deletionPolicy": "ORPHAN"}}`).Succeeds()
	forget := w.onTerminal("clusters delete --force " + web)
	forget.stdout.await(t, question)
	w.Patch(web, `{"management": {"deletionPolicy": "DELETE"}}`).Succeeds()
	output = forget.answer(question, "y\n").exits(1)
	assert.Contains(t, output, "record")
	assert.NotContains(t, output, "[DESTROYS]")
	assert.Contains(t, output, "ETAG_MISMATCH")

	w.onTerminal("clusters delete --force "+web).answer(question, "yes\n").ok()
	w.Get(web).Refused("NOT_FOUND")
}
