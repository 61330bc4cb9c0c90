// Package podman holds the modules that drive the podman program.
package podman

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	thehost "gopack/internal/host"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/program"
)

var executableOption = option.Option{Name: "executable", Default: "podman",
	Doc: "The `podman` program: a name to look up in `PATH`, or a path."}

const (
	// queryTimeoutVariable sets, in seconds, how long Podman may take to answer a question.
	queryTimeoutVariable = "GOPACK_PODMAN_TIMEOUT"
	defaultQueryTimeout  = 2 * time.Minute
	// changeTimeoutFactor makes a change's limit of a question's: a create may have to copy a whole image.
	changeTimeoutFactor = 5
)

// engine runs the podman program for one task. Its queries may run side by side.
type engine struct {
	ctx        context.Context
	executable string
	// actions holds the commands that change something, for `podman_actions`. It is never nil.
	actions []string
	// commands holds the same commands as lists of arguments.
	commands [][]string
	// last is what the latest change printed, for `stdout` and `stderr`.
	last program.Output
	// grace is how long the containers that a change may stop are allowed to take over it.
	grace time.Duration

	env      []string
	dir      string
	patience time.Duration
	// version returns Podman's version, such as 4.3.1. Only the first call starts a process.
	version func() (string, error)
}

func newEngine(call *module.Call, executable string) *engine {
	e := &engine{ctx: call.Context, executable: cmp.Or(executable, "podman"), actions: []string{}, patience: defaultQueryTimeout}
	if seconds, err := strconv.ParseFloat(os.Getenv(queryTimeoutVariable), 64); err == nil && seconds > 0 {
		e.patience = durationOf(seconds)
	}
	if os.Geteuid() != 0 {
		e.env = thehost.TODO().SessionEnv()
		// Rootless Podman enters its working folder again by name, and become_user leaves us in the login user's home.
		if cwd, err := os.Getwd(); err != nil || !filepath.IsAbs(cwd) || unix.Access(cwd, unix.X_OK) != nil {
			e.dir = "/"
		}
	}
	e.version = sync.OnceValues(e.readVersion)
	return e
}

// durationOf takes seconds, and caps them so that sums of durations do not overflow.
func durationOf(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), 1e9) * float64(time.Second))
}

// podmanError reports a podman command that ran and failed.
type podmanError struct {
	// command is the subcommand without its arguments, which may be long or private.
	command string
	program.Output
}

func (e *podmanError) Error() string {
	reason := strings.TrimSpace(e.Stderr)
	if reason == "" {
		reason = strings.TrimSpace(e.Stdout)
	}
	return fmt.Sprintf("`%s` exited with status %d: %s", e.command, e.Status, reason)
}

// isNotFound reports whether Podman failed because the thing that it was asked about does not exist.
func isNotFound(err error) bool {
	var failure *podmanError
	if !errors.As(err, &failure) {
		return false
	}
	text := strings.ToLower(failure.Stderr)
	return slices.ContainsFunc([]string{
		"no such container", "no such pod", "no such volume", "no such secret", "no such object", "no such image",
		"no such network", "network not found", "image not known", "no secret with name or id",
	}, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// invocation is a command with more to it than its arguments.
type invocation struct {
	args  []string
	stdin io.Reader
	env   []string
	// timeout, unless zero, is how long it may run.
	timeout time.Duration
	inherit []*os.File
}

// invoke runs podman and records nothing. A status other than 0 is a *podmanError, and the output comes with it.
func (e *engine) invoke(in invocation) (program.Output, error) {
	if verbOf(in.args) == "pull" {
		closeFiles, err := in.movePassphrases()
		defer closeFiles()
		if err != nil {
			return program.Output{}, err
		}
	}
	output, err := program.Command{
		Argv: e.argv(in.args...), Stdin: in.stdin, Env: slices.Concat(e.env, in.env),
		Dir: e.dir, Timeout: in.timeout, Inherit: in.inherit,
	}.Run(e.ctx)
	var exit *program.ExitError
	switch {
	case errors.As(err, &exit):
		return output, &podmanError{command: e.subcommand(in.args), Output: output}
	case errors.Is(err, program.ErrMissing):
		return output, fmt.Errorf("%w; install Podman, or name the program with `executable`", err)
	case errors.Is(err, program.ErrTimeout):
		return output, fmt.Errorf("`%s` %w in %s: Podman may be hung or waiting for a lock; if it is only slow, set %s to more than %g seconds",
			e.subcommand(in.args), program.ErrTimeout, in.timeout, queryTimeoutVariable, e.patience.Seconds())
	}
	return output, err
}

// argv returns the whole command line for a subcommand.
func (e *engine) argv(args ...string) []string {
	return append([]string{e.executable}, args...)
}

// subcommandWords returns the leading words that say what a command does, such as `pod create`.
func subcommandWords(args []string) []string {
	if len(args) > 1 && slices.Contains([]string{"container", "pod", "network", "volume", "secret", "image", "generate"}, args[0]) {
		return args[:2]
	}
	return args[:1]
}

func verbOf(args []string) string {
	words := subcommandWords(args)
	return words[len(words)-1]
}

func (e *engine) subcommand(args []string) string {
	return e.executable + " " + strings.Join(subcommandWords(args), " ")
}

// query asks something that changes nothing, under a time limit, and returns the standard output.
func (e *engine) query(args ...string) (string, error) {
	output, err := e.invoke(invocation{args: args, timeout: e.patience})
	return output.Stdout, err
}

// queryJSON is query for a command that prints JSON. No output at all reads as null.
func (e *engine) queryJSON(args ...string) (gjson.Result, error) {
	text, err := e.query(args...)
	if err != nil {
		return gjson.Result{}, err
	}
	if strings.TrimSpace(text) != "" && !gjson.Valid(text) {
		return gjson.Result{}, fmt.Errorf("`%s` did not print JSON, but: %.200q", e.subcommand(args), text)
	}
	return gjson.Parse(text), nil
}

// inspect describes one container, pod, network, volume, secret or image.
// For one that does not exist the error is nil, and the result's Exists is false.
func (e *engine) inspect(kind, name string) (gjson.Result, error) {
	if name == "" || strings.ContainsRune(name, 0) {
		return gjson.Result{}, nil
	}
	found, err := e.queryJSON(kind, "inspect", "--", name)
	switch {
	case isNotFound(err):
		return gjson.Result{}, nil
	case found.IsArray():
		return found.Get("0"), err
	}
	return found, err
}

// record notes a command in `podman_actions` without running it, as check mode needs.
func (e *engine) record(args ...string) {
	e.actions = append(e.actions, strings.Join(e.argv(args...), " "))
	e.commands = append(e.commands, args)
}

// changeTimeout is how long a change may take. Transfers, builds and the user's own programs have no limit.
func (e *engine) changeTimeout(args []string) time.Duration {
	if slices.Contains([]string{"pull", "push", "build", "exec", "scp", "--ssh"}, verbOf(args)) {
		return 0
	}
	return changeTimeoutFactor*e.patience + e.grace
}

// allowStop extends the limit on changes by a container's stop timeout. A negative one waits for good.
func (e *engine) allowStop(seconds float64) {
	if seconds < 0 {
		seconds = math.Inf(1)
	}
	e.grace = max(e.grace, durationOf(seconds))
}

// change records and runs a command that changes something.
func (e *engine) change(args ...string) (program.Output, error) {
	return e.changeWith(invocation{args: args})
}

func (e *engine) changeWith(in invocation) (program.Output, error) {
	e.record(in.args...)
	in.timeout = cmp.Or(in.timeout, e.changeTimeout(in.args))
	output, err := e.invoke(in)
	e.last = output
	return output, err
}

func (e *engine) readVersion() (string, error) {
	text, err := e.query("--version")
	if err != nil {
		return "", err
	}
	_, version, found := strings.Cut(text, " version ")
	if !found {
		return "", fmt.Errorf("%s does not look like Podman: `--version` printed %.200q", e.executable, text)
	}
	return strings.TrimSpace(version), nil
}

// atLeast reports whether Podman is this version or a later one.
func (e *engine) atLeast(major, minor int) (bool, error) {
	version, err := e.version()
	if err != nil {
		return false, err
	}
	var have [2]int
	if _, err := fmt.Sscanf(version, "%d.%d", &have[0], &have[1]); err != nil {
		return false, fmt.Errorf("cannot read Podman's version %q", version)
	}
	return slices.Compare(have[:], []int{major, minor}) >= 0, nil
}

// facts turns what inspect printed into a result's value. What does not exist is an empty mapping.
func facts(inspected gjson.Result) json.RawMessage {
	if !inspected.Exists() {
		return json.RawMessage("{}")
	}
	return json.RawMessage(inspected.Raw)
}
