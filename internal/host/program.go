package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gopack/internal/host/memory"
)

const (
	// DefaultTimeout is how long a program may run if its Command does not say.
	DefaultTimeout = time.Hour
	// NoTimeout is for the user's own programs, which Ansible's `timeout` limits.
	NoTimeout time.Duration = -1
)

var (
	// ErrMissing is wrapped by the error for a program that is not installed.
	ErrMissing = errors.New("is not installed")
	// ErrTimeout is wrapped by the error for a program that outlived its Timeout.
	ErrTimeout = errors.New("did not finish")
)

// Command is a program to run, always by its arguments and never through a shell.
type Command struct {
	Argv []string
	// Changes marks a command that changes the host. It is refused during planning, and results list it.
	Changes bool
	// Timeout is how long the program may run. Zero means DefaultTimeout.
	Timeout time.Duration
	// IdleTimeout is optional. It is how long the program may go without progress: without printing, moving data or computing.
	IdleTimeout time.Duration
	// IsHelper is optional. It tells, by its arguments, a process whose progress counts although it is not the program's descendant.
	IsHelper func(argv []string) bool
	// WaitDelay is how long the output may take to arrive after the program has ended. Zero means one second.
	WaitDelay time.Duration

	Stdin io.Reader
	// Stdout and Stderr are optional. They take the program's output in place of Output.
	Stdout, Stderr io.Writer
	// ShowOutput lets the latest line that the program printed be shown as progress. The user's own programs may print secrets.
	ShowOutput bool
	// Env holds NAME=value entries that are added to the host's environment.
	Env []string
	// Dir is optional. The default is the host's working directory.
	Dir string
	// Path is optional. It names the file to run, so that Argv[0] is not looked up.
	Path string
	// Files become the program's descriptors 3, 4 and so on.
	Files []*os.File
	// KeepLocks hands the task's locks to the program. If we are killed, the next run then waits for it.
	// Do not set it for a program that leaves a daemon behind, which would hold the locks for ever.
	KeepLocks bool
	// MustFinish sends the program's output through files. If we are killed, a pipe would end it half-way with SIGPIPE.
	// Do not set it for a program that hands its output to scripts, in which `>/dev/stderr` would empty the file.
	MustFinish bool
	// Attributes is optional. It sets the program's user, session or terminal.
	Attributes *syscall.SysProcAttr

	activity *Activity
}

// String returns the command's words with spaces between them, for people to read.
func (c Command) String() string { return strings.Join(c.Argv, " ") }

// title names the program and its subcommand. Other arguments may be private, as may any of the user's own programs.
func (c Command) title() string {
	name := filepath.Base(c.Argv[0])
	for _, word := range c.Argv[1:min(len(c.Argv), 3)] {
		if c.Timeout == NoTimeout && !c.ShowOutput || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
			break
		}
		name += " " + word
	}
	return name
}

// Output is what a program left.
type Output struct {
	Stdout, Stderr string
	// Status is the exit status, or minus the signal that ended the program.
	Status int
}

// Reason returns the program's own words for a failure.
func (o Output) Reason() string {
	return cmp.Or(strings.TrimSpace(o.Stderr), strings.TrimSpace(o.Stdout))
}

// ExitError reports a program that ran and failed.
type ExitError struct {
	// Program is the program's name without its arguments, which may be long or private.
	Program string
	Output
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("%s exited with status %d: %s", e.Program, e.Status, e.Reason())
}

// Programs starts programs: real processes, or a test's scripts.
type Programs interface {
	// IsExecutable reports whether path is a program that we may run.
	IsExecutable(path string) bool
	// Run waits for a command whose Path and whole Env are filled in. An exit status is no error.
	Run(context.Context, Command) (Output, error)
}

// Run is one entry of the history of programs.
type Run struct {
	Argv    []string
	Changes bool
	Status  int
	Took    time.Duration
}

// Find returns a program's path. It looks in PATH, then in the sbin folders that PATH often lacks over SSH.
func (h *Host) Find(name string) (string, error) {
	if strings.Contains(name, "/") {
		if !h.Programs.IsExecutable(name) {
			return "", fmt.Errorf("%s %w, or is not executable", name, ErrMissing)
		}
		return name, nil
	}
	for dir := range strings.SplitSeq(h.Getenv("PATH")+":/usr/local/sbin:/usr/sbin:/sbin", ":") {
		// A relative entry would run whatever lies in the working directory.
		if path := strings.TrimRight(dir, "/") + "/" + name; strings.HasPrefix(dir, "/") && h.Programs.IsExecutable(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w: it is not in PATH (%s)", name, ErrMissing, h.Getenv("PATH"))
}

// Has reports whether a program is installed.
func (h *Host) Has(name string) bool {
	_, err := h.Find(name)
	return err == nil
}

// Run waits for a program. A status other than 0 is an *ExitError, and the Output comes with it.
func (h *Host) Run(c Command) (Output, error) {
	run := Run{Argv: c.Argv, Changes: c.Changes}
	c, err := h.complete(c)
	if err != nil {
		return Output{}, err
	}
	ctx := h.Context
	if limit := cmp.Or(c.Timeout, DefaultTimeout); limit != NoTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w in %s", ErrTimeout, limit))
		defer cancel()
	}
	began := h.Now()
	c.activity = h.Begin("%s", c.title())
	defer c.activity.End()
	output, err := h.Programs.Run(ctx, c)
	run.Status, run.Took = output.Status, h.Since(began)
	h.Traced(began, strings.Join(run.Argv, " "), output.Status)
	h.mutex.Lock()
	h.history = append(h.history, run)
	h.mutex.Unlock()

	switch name := run.Argv[0]; {
	case err == nil && output.Status == 0:
		return output, nil
	case ctx.Err() != nil:
		return output, fmt.Errorf("%s %w", name, context.Cause(ctx))
	case errors.Is(err, ErrIdle):
		return output, fmt.Errorf("%s %w", name, err)
	case errors.Is(err, memory.ErrTooLarge):
		return output, fmt.Errorf("%s was stopped, because its output %w; send it to a file", name, err)
	case err != nil:
		return output, fmt.Errorf("cannot run %s: %w", name, err)
	default:
		return output, &ExitError{Program: name, Output: output}
	}
}

// complete fills in what a command takes from the host.
func (h *Host) complete(c Command) (_ Command, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if c.Changes && h.readOnly {
		return c, fmt.Errorf("a bug in gopack, please report it: %s was about to change the host during planning", c.Argv[0])
	}
	if c.Path == "" {
		if c.Path, err = h.Find(c.Argv[0]); err != nil {
			return c, err
		}
		c.Argv = slices.Concat([]string{c.Path}, c.Argv[1:])
	}
	if c.KeepLocks {
		c.Files = slices.Concat(c.Files, h.locks)
	}
	c.Env = slices.Concat(h.Env, c.Env)
	return c, nil
}

// History returns the programs that have run, in the order in which they ended.
func (h *Host) History() []Run {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clip(h.history)
}

// SetReadOnly makes Run refuse, or allow again, the commands that change something. It returns the former setting.
func (h *Host) SetReadOnly(readOnly bool) (former bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	former, h.readOnly = h.readOnly, readOnly
	return former
}
