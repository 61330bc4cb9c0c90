// Package exec holds docker_container_exec.
package exec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
	"gopack/modules/docker/common"
)

// Module is docker_container_exec.
var Module = &module.Module{
	Name: "docker_container_exec", Peers: []string{"community.docker.docker_container_exec"}, Group: "docker",
	Summary:     "Run a command in a Docker container",
	Description: []string{"Runs one command, with no shell and no time limit, and always reports a change. Check mode skips the task."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "container", Required: true, Doc: "The container's name, or at least 12 digits of its ID."},
		{Name: "argv", Type: option.List, Elements: option.Str, Doc: "The command, as a list of words."},
		{Name: "command", Doc: "The command, as one line that is split as a shell would split it."},
		{Name: "chdir", Doc: "The folder to run it in."},
		{Name: "user", Doc: "The user to run it as."},
		{Name: "env", Type: option.Dict, Doc: "More environment variables. Each value must be text."},
		{Name: "stdin", Doc: "What the command reads."},
		{Name: "stdin_add_newline", Type: option.Bool, Default: true, Doc: "Add a line break to `stdin`."},
		{Name: "strip_empty_ends", Type: option.Bool, Default: true, Doc: "Remove the line breaks at the end of `stdout` and `stderr`."},
		{Name: "tty", Type: option.Bool, Default: false, Doc: "Give the command a terminal. All its output is then in `stdout`."},
		{Name: "detach", Type: option.Bool, Default: false, Doc: "Start the command and do not wait for it."},
	}),
	Rules:    []option.Rule{option.Exclusive("argv", "command"), option.OneOf("argv", "command")},
	Examples: "- name: Migrate the database\n  gopack.core.docker_container_exec:\n    container: web\n    argv: [manage, migrate]\n",
	Returns: []module.Return{
		{Name: "stdout", When: "without `detach`", Doc: "What the command printed."},
		{Name: "stderr", When: "without `detach`", Doc: "What it printed as errors."},
		{Name: "rc", Type: option.Int, When: "without `detach`", Doc: "Its exit status. Any but 0 fails the task."},
		{Name: "exec_id", When: "with `detach`", Doc: "The daemon's ID of the command."},
	},
	Logic: module.Plans(run),
}

type options struct {
	common.APIOptions
	Container, Command, Chdir, User              string
	Argv                                         []string
	Env                                          *value.Dict
	Stdin                                        *string
	StdinAddNewline, StripEmptyEnds, TTY, Detach bool
}

func (o *options) Validate() (err error) {
	for name, item := range o.Env.All() {
		if _, isText := item.(string); !isText {
			return fmt.Errorf("Non-string value found for env option %s; put it in quotes", name) //nolint:staticcheck // Plays match the peer's words.
		}
	}
	if o.Detach && o.Stdin != nil {
		return errors.New("with detach, stdin cannot be provided")
	}
	if o.Argv == nil {
		if o.Argv, err = shellwords.Split(o.Command); err != nil {
			return fmt.Errorf("cannot split command: %w", err)
		}
	}
	if len(o.Argv) == 0 {
		return errors.New("the command is empty")
	}
	return nil
}

func run(call *module.Call, o *options) (*module.Plan, error) {
	if call.Check {
		call.Result["skipped"], call.Result["msg"] = true, "check mode does not run a command"
		return nil, nil
	}
	daemon, err := o.Connect(call)
	if err != nil {
		return nil, err
	}
	container, err := daemon.Container(o.Container)
	switch {
	case err != nil:
		return nil, err
	case container == nil:
		return nil, fmt.Errorf("Could not find container %q", o.Container) //nolint:staticcheck // Plays match the peer's words.
	case container.State.Status == "paused":
		return nil, fmt.Errorf("the container %q has been paused", o.Container)
	}
	return &module.Plan{Changed: true, Apply: func() error {
		if err := o.exec(call, daemon, container.ID); err != nil {
			return fmt.Errorf("cannot run the command in %s: %w", o.Container, err)
		}
		return nil
	}}, nil
}

func (o *options) exec(call *module.Call, daemon *docker.Client, id string) error {
	// The peer never makes a terminal. With `tty` it only puts both streams in stdout, and plays expect no CR there.
	terminal := o.TTY && !call.AsPeer
	ctx, cancel := context.WithCancelCause(call.Host.Context)
	defer cancel(nil)
	created, err := daemon.API.ExecCreate(ctx, id, client.ExecCreateOptions{
		Cmd: o.Argv, User: o.User, WorkingDir: o.Chdir, Env: common.Pairs(common.Texts(o.Env), "="), TTY: terminal,
		AttachStdin: o.Stdin != nil, AttachStdout: !o.Detach, AttachStderr: !o.Detach,
	})
	if err != nil {
		return err
	}
	if o.Detach {
		call.Result["exec_id"] = created.ID
		_, err := daemon.API.ExecStart(ctx, created.ID, client.ExecStartOptions{Detach: true, TTY: terminal})
		return err
	}
	attached, err := daemon.API.ExecAttach(ctx, created.ID, client.ExecAttachOptions{TTY: terminal})
	if err != nil {
		return err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	if o.Stdin != nil {
		go func() {
			// A command need not read all of its input.
			if _, _ = io.WriteString(attached.Conn, *o.Stdin); o.StdinAddNewline {
				_, _ = io.WriteString(attached.Conn, "\n")
			}
			if terminal {
				// A terminal learns of the end from Ctrl-D. Closing it would cut the output off.
				_, _ = io.WriteString(attached.Conn, "\x04\x04")
			} else {
				_ = attached.CloseWrite()
			}
		}()
	}
	printed := io.TeeReader(attached.Reader, host.WatchIdle(ctx, cancel, call.Host.IdleLimit(host.ProgramIdle), func() int { return localPID(daemon, created.ID) }))
	stdout, stderr := memory.Buffer{Limit: memory.Output}, memory.Buffer{Limit: memory.Output}
	switch {
	case terminal:
		_, err = io.Copy(&stdout, printed)
	case o.TTY:
		_, err = stdcopy.StdCopy(&stdout, &stdout, printed)
	default:
		_, err = stdcopy.StdCopy(&stdout, &stderr, printed)
	}
	// Docker has no call that ends an exec.
	if cause := context.Cause(ctx); errors.Is(cause, host.ErrIdle) {
		err = fmt.Errorf("it %w, and may still run; %s", cause, host.IdleAdvice)
	} else if errors.Is(err, memory.ErrTooLarge) {
		return fmt.Errorf("its output %w; send it to a file. The command may still run", err)
	}
	for key, text := range map[string]string{"stdout": stdout.Take(), "stderr": stderr.Take()} {
		if call.Result[key] = text; o.StripEmptyEnds {
			call.Result[key] = strings.TrimRight(text, "\r\n")
		}
	}
	// A command may close its output before it ends.
	for err == nil {
		var ended gjson.Result
		if ended, err = daemon.Get("/exec/"+created.ID+"/json", nil); err == nil && !ended.Get("Running").Bool() {
			call.Result["rc"] = ended.Get("ExitCode").Int()
			break
		}
		call.Host.Sleep(20 * time.Millisecond)
	}
	return err
}

// localPID returns the process of an exec, or 0 if the daemon is on another machine.
func localPID(daemon *docker.Client, execID string) int {
	if !strings.HasPrefix(daemon.API.DaemonHost(), "unix:") {
		return 0
	}
	// With no answer, only the output counts as progress.
	described, _ := daemon.Get("/exec/"+execID+"/json", nil)
	return int(described.Get("Pid").Int())
}
