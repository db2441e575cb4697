package soak

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

type replica struct {
	address string
	// released is the path of the released binary if it runs that, or else "".
	released string
	cmd      *exec.Cmd
	// up says that it is worth calling. Clients also meet it going down.
	up     atomic.Bool
	starts int
}

func (f *fleet) command(released string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(f, err)
	cmd := exec.CommandContext(context.WithoutCancel(f.Context()), cmp.Or(released, self), append(args, "--database-url", f.database)...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "GORACE=halt_on_error=1")
	cmd.Stderr = bugWatch{f.T}
	return cmd
}

func (f *fleet) migrate(released string) { require.NoError(f, f.command(released, "migrate").Run()) }

func (f *fleet) start(r *replica) {
	r.starts++
	// The short run needs frequent syncs to meet any, and at that rate a long run's clusters would keep a core busy.
	syncInterval := 20 * time.Second
	if *operations > 5000 {
		syncInterval = time.Minute
	}
	r.cmd = f.command(r.released, "serve", "--http-listen", r.address, "--grpc-listen=127.0.0.1:0", "--admin=user:soak", "--sync-interval", syncInterval.String(),
		"--token-file", filepath.Join(f.dir, "tokens.yaml"), "--credentials-dir", f.dir)
	if r.released == "" {
		r.cmd.Args = append(r.cmd.Args, "--webhook-key-file", filepath.Join(f.dir, "webhook.key"), "--webhook-allow=127.0.0.1")
	}
	r.cmd.Env = append(r.cmd.Env, "PGAPPNAME="+r.process())
	require.NoError(f, r.cmd.Start())
	f.until("a replica is ready", func() bool {
		status, _ := f.send(r, "GET", "projects", "")
		return status == http.StatusOK
	})
	r.up.Store(true)
}

// process names the replica's current process to Postgres.
func (r *replica) process() string {
	return fmt.Sprintf("%s/%d/released=%t", r.address, r.starts, r.released != "")
}

func (r *replica) stop(signal os.Signal) error {
	r.up.Store(false)
	_ = r.cmd.Process.Signal(signal)
	return r.cmd.Wait()
}
