package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"gopack/internal/program"
)

// execute runs the user's own program. Unlike package program it looks nowhere but in PATH,
// leaves argv[0] as written, and takes any exit status for an answer.
func execute(argv []string, stdin io.Reader) (program.Output, error) {
	var stdout, stderr strings.Builder
	cmd := &exec.Cmd{Path: locate(argv[0]), Args: argv, Stdin: stdin, Stdout: &stdout, Stderr: &stderr}
	// A daemon that the program leaves behind may hold its pipes for good.
	cmd.WaitDelay = time.Second
	if cmd.Path == "" {
		return program.Output{}, &startError{argv[0], syscall.ENOENT}
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		number := syscall.EINVAL
		errors.As(err, &number)
		return program.Output{}, &startError{argv[0], number}
	}
	output := program.Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		output.Status = -int(status.Signal())
	}
	return output, nil
}

// locate searches PATH. Failing an executable it returns a file that is not, so that the error says so.
func locate(name string) (path string) {
	if name == "" || strings.Contains(name, "/") {
		return name
	}
	for dir := range strings.SplitSeq(cmp.Or(os.Getenv("PATH"), "/bin:/usr/bin"), ":") {
		candidate := cmp.Or(dir, ".") + "/" + name
		if _, err := exec.LookPath(candidate); err == nil {
			return candidate
		}
		if _, err := os.Stat(candidate); err == nil && path == "" {
			path = candidate
		}
	}
	return path
}

// startError is worded as the builtin's is, since playbooks look for "No such file" in it.
type startError struct {
	name   string
	number syscall.Errno
}

func (e *startError) Error() string {
	reason := e.number.Error()
	return fmt.Sprintf("Error executing command: [Errno %d] %s: '%s'", int(e.number), strings.ToUpper(reason[:1])+reason[1:], e.name)
}

func (e *startError) Unwrap() error { return e.number }
