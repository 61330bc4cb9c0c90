package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"gopack/internal/host/memory"
)

// processes runs real programs.
type processes struct{}

func (processes) IsExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func (processes) Run(ctx context.Context, c Command) (Output, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout, stderr := &memory.Buffer{Limit: memory.Output}, &memory.Buffer{Limit: memory.Output}
	cmd := exec.CommandContext(ctx, c.Path)
	cmd.Args, cmd.Env, cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = c.Argv, c.Env, c.Dir, c.Files, c.Attributes
	if filepath.IsAbs(c.Dir) {
		cmd.Env = append(cmd.Env, "PWD="+c.Dir)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	if c.Stdout == nil {
		cmd.Stdout = cancellingWriter{stdout, cancel}
	}
	if c.Stderr == nil {
		cmd.Stderr = cancellingWriter{stderr, cancel}
	}
	if c.ShowOutput {
		cmd.Stdout, cmd.Stderr = io.MultiWriter(cmd.Stdout, c.activity), io.MultiWriter(cmd.Stderr, c.activity)
	}
	// A daemon that the program leaves behind may hold its pipes for ever.
	cmd.WaitDelay = cmp.Or(c.WaitDelay, time.Second)
	var printed atomic.Int64
	if c.IdleTimeout > 0 {
		cmd.Stdout, cmd.Stderr = countingWriter{cmd.Stdout, &printed}, countingWriter{cmd.Stderr, &printed}
		// A build has containers and mounts to remove.
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	}
	finish := func() {}
	if c.MustFinish {
		finishStdout, finishStderr := throughFile(&cmd.Stdout), throughFile(&cmd.Stderr)
		finish = func() { finishStdout(); finishStderr() }
	}
	if err := cmd.Start(); err != nil {
		finish()
		return Output{}, err
	}
	if c.IdleTimeout > 0 {
		go cancelWhenIdle(ctx, cancel, c, func() int { return cmd.Process.Pid }, &printed)
	}
	err := cmd.Wait()
	finish()

	output := Output{Stdout: stdout.Take(), Stderr: stderr.Take()}
	if cause := context.Cause(ctx); errors.Is(cause, ErrIdle) || errors.Is(cause, memory.ErrTooLarge) {
		return output, cause
	}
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

// cancellingWriter ends the program when a write is refused. Closing its pipe is not enough, since it may ignore that.
type cancellingWriter struct {
	io.Writer
	cancel context.CancelCauseFunc
}

func (w cancellingWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if err != nil {
		w.cancel(err)
	}
	return n, err
}
