// Package program runs other programs, always by argv and never through a shell.
package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// ErrMissing is wrapped by the error for a program that is not installed.
var ErrMissing = errors.New("is not installed")

// ErrTimeout is wrapped by the error for a program that outlived its Timeout.
var ErrTimeout = errors.New("did not finish")

// Find returns a program's path. It looks in PATH, then in the sbin folders that PATH often lacks over SSH.
func Find(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	if strings.Contains(name, "/") {
		return "", fmt.Errorf("%s %w, or is not executable", name, ErrMissing)
	}
	for _, dir := range []string{"/usr/local/sbin", "/usr/sbin", "/sbin"} {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w: it is not in PATH (%s)", name, ErrMissing, os.Getenv("PATH"))
}

// Command is a program to run.
type Command struct {
	Argv  []string
	Stdin io.Reader
	// Env holds NAME=value entries that are added to our own environment.
	Env []string
	Dir string
	// Timeout, unless zero, is how long the program may run.
	Timeout time.Duration
	// Inherit lists open files that the program keeps, such as a lock that must outlive us if we are killed.
	Inherit []*os.File
}

// Output is what a program left.
type Output struct {
	Stdout, Stderr string
	// Status is the exit status, or minus the signal that ended the program.
	Status int
}

// ExitError reports a program that ran and failed.
type ExitError struct {
	// Program is the program's name without its arguments, which may be long or private.
	Program string
	Output
}

func (e *ExitError) Error() string {
	reason := strings.TrimSpace(e.Stderr)
	if reason == "" {
		reason = strings.TrimSpace(e.Stdout)
	}
	return fmt.Sprintf("%s exited with status %d: %s", e.Program, e.Status, reason)
}

// Run waits for the program. A status other than 0 is an *ExitError, and the Output comes with it.
func (c Command) Run(ctx context.Context) (Output, error) {
	path, err := Find(c.Argv[0])
	if err != nil {
		return Output{}, err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("%w in %s", ErrTimeout, c.Timeout))
		defer cancel()
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, &stdout, &stderr
	cmd.Dir, cmd.ExtraFiles = c.Dir, c.Inherit
	cmd.Env = append(cmd.Environ(), c.Env...)
	// A daemon that the program leaves behind may hold its pipes for good.
	cmd.WaitDelay = 2 * time.Second
	err = cmd.Run()

	output := Output{Stdout: stdout.String(), Stderr: stderr.String()}
	var exit *exec.ExitError
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return output, nil
	case ctx.Err() != nil:
		return output, fmt.Errorf("%s %w", c.Argv[0], context.Cause(ctx))
	case errors.As(err, &exit):
		output.Status = exit.ExitCode()
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			output.Status = -int(status.Signal())
		}
		return output, &ExitError{Program: c.Argv[0], Output: output}
	default:
		return output, fmt.Errorf("cannot run %s: %w", c.Argv[0], err)
	}
}
