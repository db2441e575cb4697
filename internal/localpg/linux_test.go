//go:build linux

package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ownerEnv = "LOCALPG_TEST_OWNER_DIR"

// TestMain doubles as a process that owns a server, for tests to kill.
func TestMain(m *testing.M) {
	dir := os.Getenv(ownerEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	s, err := Start(context.Background(), Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestServerEndsWithKilledOwner(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = append(os.Environ(), ownerEnv+"="+dir)
	owner.Stderr = os.Stderr
	_, err := owner.StdinPipe()
	require.NoError(t, err)
	stdout, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	url, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	remember(t, strings.TrimSpace(url))

	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	require.Eventually(t, func() bool {
		file, err := lock(filepath.Join(dir, serverLockFile))
		return err == nil && file.Close() == nil
	}, time.Minute, pollInterval, "a PostgreSQL process outlived its owner")

	requireRemembered(t, start(t, Options{Dir: dir}).URL())
}

func TestRecoversFromKilledServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, err := Start(t.Context(), Options{Dir: dir})
	require.NoError(t, err)
	remember(t, s.URL())
	require.NoError(t, s.process.cmd.Process.Kill())
	require.ErrorContains(t, s.Stop(), "killed")

	s = start(t, Options{Dir: dir})
	requireRemembered(t, s.URL())
	require.NoError(t, s.Stop())

	// As after a reboot: the dead server's id now belongs to another process of its user.
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	bystander.SysProcAttr = s.process.cmd.SysProcAttr
	p, err := spawn(bystander)
	require.NoError(t, err)
	pid := strconv.Itoa(p.pid())
	writeFile(t, filepath.Join(dir, serverPIDFile), pid)
	writeFile(t, filepath.Join(dir, clusterDir, dataDir, postmasterFile), pid+"\n")

	requireRemembered(t, start(t, Options{Dir: dir}).URL())
	assert.NoError(t, p.cmd.Process.Signal(syscall.Signal(0)), "the bystander must be left alone")
}

// Without a parent-death signal, as on macOS, a killed owner leaves its server running.
func TestOrphanIsReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	orphan, err := Start(t.Context(), Options{Dir: dir})
	require.NoError(t, err)
	remember(t, orphan.URL())
	orphan.folder.close()

	requireRemembered(t, start(t, Options{Dir: dir}).URL())
	<-orphan.process.done
}

func TestServerIsDetached(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "private")
	var (
		s      *Server
		err    error
		thread = make(chan int)
	)
	go func() {
		runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
		s, err = Start(t.Context(), Options{Dir: dir})
		thread <- syscall.Gettid()
	}()
	tid := <-thread
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		// Go parks the main thread instead of ending it.
		return tid == os.Getpid() || syscall.Tgkill(os.Getpid(), tid, 0) != nil
	}, time.Minute, pollInterval)
	remember(t, s.URL())

	group, err := syscall.Getpgid(s.process.pid())
	require.NoError(t, err)
	assert.NotEqual(t, syscall.Getpgrp(), group, "Ctrl-C must not reach the server")
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
	require.NoError(t, s.Stop())
}

func TestFindPicksByVersion(t *testing.T) {
	install := func(version string) string {
		dir := t.TempDir()
		for _, name := range []string{"initdb", "postgres"} {
			script := "#!/bin/sh\necho '" + name + " (PostgreSQL) " + version + "'\n"
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
		}
		return dir
	}
	tooOld, first, second := install("12.4"), install("41.2 (Debian 41.2-1)"), install("42beta1")
	t.Setenv(BinEnv, "")
	t.Setenv("PATH", tooOld+":"+first+":"+second)

	for major, want := range map[int]Programs{0: {first, 41}, 42: {second, 42}} {
		got, err := find(t.Context(), major)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
