//go:build unix

package program

import (
	"context"
	"os/exec"
	"syscall"
)

// runGroup runs a command in a process group of its own, which a stop reaches whole and the terminal's Ctrl-C does not.
func runGroup(ctx context.Context, cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err := cmd.Run()
	if ctx.Err() != nil && cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails if none is left
	}
	return err
}
