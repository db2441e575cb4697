package localpg

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = immediateShutdown }

// pathForOtherUser passes the open folder to cmd. Its link in /proc leads straight
// there, so the user needs no right to the folders above, and gains none.
func pathForOtherUser(cmd *exec.Cmd, dir *os.File) (string, error) {
	const firstExtraFD = 3
	fd := firstExtraFD + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(cmd.ExtraFiles, dir)
	return "/proc/self/fd/" + strconv.Itoa(fd), nil
}
