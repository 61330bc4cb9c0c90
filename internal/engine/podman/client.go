// Package podman drives the podman program. It knows nothing of Ansible.
package podman

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
)

const (
	// timeoutVariable sets, in seconds, how long Podman may take to answer a question.
	timeoutVariable     = "GOPACK_PODMAN_TIMEOUT"
	defaultQueryTimeout = 2 * time.Minute
	// A change gets several times as long as a question, because a create may have to copy a whole image.
	changeTimeoutFactor = 5
)

// Client runs the podman program for one task. Its queries may run side by side.
type Client struct {
	Host       *host.Host
	Executable string
	// GlobalArgs is optional. It goes before each subcommand.
	GlobalArgs []string
	// LastOutput is what the latest change printed.
	LastOutput host.Output

	env          []string
	dir          string
	queryTimeout time.Duration
	// stopTimeout is how long the containers that a change may stop are allowed to take over it.
	stopTimeout time.Duration
	version     func() (string, error)
}

// New returns a client. An empty executable means "podman".
func New(h *host.Host, executable string) *Client {
	c := &Client{Host: h, Executable: cmp.Or(executable, "podman"), queryTimeout: defaultQueryTimeout}
	if seconds, err := strconv.ParseFloat(h.Getenv(timeoutVariable), 64); err == nil && seconds > 0 {
		c.queryTimeout = durationOf(seconds)
	}
	if h.UID != 0 {
		c.env = h.SessionEnv()
		// Rootless Podman enters its working folder again by name, and become_user leaves us in the login user's home.
		if unix.Access(h.Dir, unix.X_OK) != nil {
			c.dir = "/"
		}
	}
	c.version = sync.OnceValues(c.readVersion)
	return c
}

// durationOf caps the seconds, so that a sum of durations cannot overflow.
func durationOf(seconds float64) time.Duration {
	return time.Duration(min(seconds, 1e9) * float64(time.Second))
}

// Error reports a podman command that ran and failed.
type Error struct {
	// Command is the subcommand without its arguments, which may be long or private.
	Command string
	host.Output
}

func (e *Error) Error() string {
	return fmt.Sprintf("`%s` exited with status %d: %s", e.Command, e.Status, e.Reason())
}

// Says reports whether err is an *Error in which Podman printed one of the phrases, given in lower case.
func Says(err error, phrases ...string) bool {
	failure, is := errors.AsType[*Error](err)
	return is && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(failure.Stderr), phrase) })
}

// IsNotFound reports whether Podman failed because the thing that it was asked about does not exist.
func IsNotFound(err error) bool {
	return Says(err, "no such container", "no such pod", "no such volume", "no such secret", "no such object", "no such image",
		"no such network", "network not found", "image not known", "no secret with name or id")
}

// Run runs a command whose Argv begins with the subcommand. Its default time limit is that of a query or of a change.
// A status other than 0 is an *Error, and the output comes with it.
func (c *Client) Run(command host.Command) (host.Output, error) {
	args := command.Argv
	if Verb(args) == "pull" || Verb(args) == "build" {
		closeFiles, err := movePassphrases(c.Host, &command)
		defer closeFiles()
		if err != nil {
			return host.Output{}, err
		}
	}
	command.Argv, command.Env = slices.Concat([]string{c.Executable}, c.GlobalArgs, command.Argv), slices.Concat(c.env, command.Env)
	command.Dir, command.Timeout = cmp.Or(command.Dir, c.dir), cmp.Or(command.Timeout, c.timeoutOf(command.Changes, args))
	if command.Timeout == host.NoTimeout && command.IdleTimeout == 0 {
		command.IdleTimeout, command.IsHelper = c.idleTimeoutOf(Verb(args)), helperOf(args)
	}
	if command.Changes && command.Timeout != host.NoTimeout && command.Attributes == nil {
		// In a session of its own, Podman finishes a short change even if our terminal closes or Ctrl-C is pressed.
		command.Attributes = &syscall.SysProcAttr{Setsid: true}
	}
	command.ShowOutput = slices.Contains([]string{"pull", "push", "build", "load"}, Verb(args))
	output, err := c.Host.Run(command)
	for retries := 0; err != nil && retries < mostRetries && lostRace(args, output); retries++ {
		output, err = c.Host.Run(command)
	}
	if command.Changes {
		c.LastOutput = output
	}
	switch {
	case errors.As(err, new(*host.ExitError)):
		return output, &Error{Command: c.Line(Subcommand(args)...), Output: output}
	case errors.Is(err, host.ErrMissing):
		return output, fmt.Errorf("%w; install Podman, or name the program with `executable`", err)
	case errors.Is(err, host.ErrIdle):
		return output, fmt.Errorf("`%s` %w for %s, and was stopped; %s", c.Line(Subcommand(args)...), host.ErrIdle, command.IdleTimeout, host.IdleAdvice)
	case errors.Is(err, host.ErrTimeout):
		return output, fmt.Errorf("`%s` %w in %s: Podman may be hung or waiting for a lock; if it is only slow, set %s to more than %g seconds",
			c.Line(Subcommand(args)...), host.ErrTimeout, command.Timeout, timeoutVariable, c.queryTimeout.Seconds())
	}
	return output, err
}

// mostRetries limits how often a command is repeated that has lost a race.
const mostRetries = 5

// lostRace reports whether a container ended by itself just as Podman was stopping it. Podman 4 then
// gives up, which happens often to a container that keeps ending and being restarted.
func lostRace(args []string, output host.Output) bool {
	return slices.Contains([]string{"rm", "stop", "restart"}, Verb(args)) &&
		strings.Contains(output.Stderr, "sending SIGKILL to container") && strings.Contains(output.Stderr, "container state improper")
}

// Query asks something that changes nothing, and returns the standard output.
func (c *Client) Query(args ...string) (string, error) {
	output, err := c.Run(host.Command{Argv: args})
	return output.Stdout, err
}

// Change runs a command that changes something.
func (c *Client) Change(args ...string) error {
	_, err := c.Run(host.Command{Argv: args, Changes: true})
	return err
}

// Line returns a command as a result lists it.
func (c *Client) Line(args ...string) string { return c.Executable + " " + strings.Join(args, " ") }

// timeoutOf gives no limit to transfers, builds and the user's own programs, which only have to make progress.
// A login only asks a registry, and is timed as a query.
func (c *Client) timeoutOf(changes bool, args []string) time.Duration {
	switch {
	case slices.Contains([]string{"pull", "push", "build", "exec", "scp"}, Verb(args)):
		return host.NoTimeout
	case changes && Verb(args) != "login" && Verb(args) != "logout":
		return changeTimeoutFactor*c.queryTimeout + c.stopTimeout
	}
	return c.queryTimeout
}

func (c *Client) idleTimeoutOf(verb string) time.Duration {
	if slices.Contains([]string{"pull", "push", "scp", "create"}, verb) {
		return c.Host.IdleLimit(host.TransferIdle)
	}
	return c.Host.IdleLimit(host.ProgramIdle)
}

// helperOf finds the work of an exec. It runs below a conmon that has left Podman's tree of processes.
func helperOf(args []string) func(argv []string) bool {
	if Verb(args) != "exec" {
		return nil
	}
	return func(argv []string) bool {
		// conmon has the container's name after -n, and its ID after -c.
		isOurs := func(flag string) bool {
			i := slices.Index(argv, flag) + 1
			return i > 0 && i < len(argv) && slices.ContainsFunc(args, func(word string) bool { return IsCalled(word, argv[i], argv[i]) })
		}
		return slices.Contains(argv, "--exec-attach") && (isOurs("-n") || isOurs("-c"))
	}
}

// AllowStop extends the limit on changes by a container's stop timeout. A negative one waits for ever.
func (c *Client) AllowStop(seconds float64) {
	if seconds < 0 {
		seconds = math.Inf(1)
	}
	c.stopTimeout = max(c.stopTimeout, durationOf(seconds))
}

// Subcommand returns the words that say what a command does, such as `pod create`.
func Subcommand(args []string) []string {
	// Global flags come first. Each of those that we pass has a value, in the same word or in the next.
	for len(args) > 2 && strings.HasPrefix(args[0], "--") {
		if !strings.Contains(args[0], "=") {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) > 1 && slices.Contains([]string{"container", "pod", "network", "volume", "secret", "image", "generate"}, args[0]) {
		return args[:2]
	}
	return args[:1]
}

// Verb returns the last word of the subcommand.
func Verb(args []string) string {
	words := Subcommand(args)
	return words[len(words)-1]
}
