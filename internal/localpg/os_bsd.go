//go:build unix && !linux

package localpg

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// endWithParent has no means here. The next Start ends an orphaned server instead.
func endWithParent(*syscall.SysProcAttr) {}

func pathForOtherUser(*exec.Cmd, *os.File) (string, error) {
	return "", errors.New("PostgreSQL does not run as root, and no other user can reach root's folder; run as an ordinary user")
}
