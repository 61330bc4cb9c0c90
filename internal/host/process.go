package host

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// processes runs real programs.
type processes struct{}

func (processes) IsExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func (processes) Run(ctx context.Context, c Command) (Output, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, c.Path)
	cmd.Args, cmd.Env, cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = c.Argv, c.Env, c.Dir, c.Files, c.Attributes
	if filepath.IsAbs(c.Dir) {
		cmd.Env = append(cmd.Env, "PWD="+c.Dir)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	if c.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if c.Stderr == nil {
		cmd.Stderr = &stderr
	}
	// A daemon that the program leaves behind may hold its pipes for ever.
	cmd.WaitDelay = cmp.Or(c.WaitDelay, time.Second)
	err := cmd.Run()

	output := Output{Stdout: stdout.String(), Stderr: stderr.String()}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		output.Status = exit.ExitCode()
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			output.Status = -int(status.Signal())
		}
		return output, nil
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return output, nil
	}
	return output, err
}
