//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// site is a temporary folder, and what runs in it.
type site struct {
	dir   string
	stops []func()
}

func newSite() (*site, error) {
	dir, err := os.MkdirTemp("", "fleetgate-bench-")
	if err != nil {
		return nil, err
	}
	// Under root, Postgres runs as another user, who must reach its folder.
	return &site{dir: dir}, os.Chmod(dir, 0o711)
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) close() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
	_ = os.RemoveAll(s.dir) // It is temporary.
}

// process is a server that the benchmark started.
type process struct {
	pid   pid
	log   string
	ended chan struct{}
	// stop ends it, and waits. It may be called again.
	stop func()
}

// start runs a program with no environment but PATH, so that nothing points it beyond loopback.
func (s *site) start(ctx context.Context, program string, args ...string) (*process, error) {
	log, err := os.CreateTemp(s.dir, filepath.Base(program)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, []string{"PATH=" + os.Getenv("PATH")}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	p := &process{pid: pid(cmd.Process.Pid), log: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Its log says more.
		close(p.ended)
	}()
	p.stop = func() {
		cancel()
		<-p.ended
	}
	s.stops = append(s.stops, p.stop)
	return p, nil
}

// await waits until p answers a GET of path.
func (p *process) await(ctx context.Context, c *client, path string) error {
	return until(ctx, 5*time.Millisecond, func() (bool, error) {
		select {
		case <-p.ended:
			log, _ := os.ReadFile(p.log)
			return false, fmt.Errorf("%s ends with:\n%s", filepath.Base(p.log), log[max(0, len(log)-2000):])
		default:
			return c.call(ctx, "GET", path, "", nil) == nil, nil
		}
	})
}

// output runs a program to its end.
func output(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(program), err, out)
	}
	return string(out), nil
}

func listen(ctx context.Context) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
}

// freeAddresses returns n different addresses on loopback.
func freeAddresses(ctx context.Context, n int) (addresses []string, err error) {
	for range n {
		listener, err := listen(ctx)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
