package program

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// runGroup runs a command in a process group of its own, which the terminal's Ctrl-C does not reach. A stop ends its whole tree.
func runGroup(ctx context.Context, cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error {
		return exec.CommandContext(context.WithoutCancel(ctx), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
