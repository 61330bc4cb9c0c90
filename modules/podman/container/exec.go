package container

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

// Exec is podman_container_exec.
var Exec = &module.Module{
	Name: "podman_container_exec", Peers: []string{"containers.podman.podman_container_exec"}, Group: "podman",
	Summary: "Run a command in a Podman container",
	Description: []string{
		"Runs one command in a running container, with no shell. The task always reports a change, and fails unless `rc` is 0.",
		"In check mode the command is not run.",
	},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The container."},
		{Name: "command", Doc: "The command, split into words as a shell would. It wins over `argv`."},
		{Name: "argv", Type: option.List, Elements: option.Str, Doc: "The command, as a list of words."},
		{Name: "env", Type: option.Dict, Doc: "Environment variables for the command."},
		{Name: "user", Doc: "The user to run as, or `USER:GROUP`."},
		{Name: "workdir", Doc: "The folder to run in."},
		{Name: "detach", Type: option.Bool, Default: false, Doc: "Do not wait for the command."},
		{Name: "privileged", Type: option.Bool, Default: false, Doc: "Give the command all capabilities."},
		{Name: "tty", Type: option.Bool, Default: false, Doc: "Give the command a terminal."},
		common.ExecutableOption,
	},
	Rules: []option.Rule{option.OneOf("argv", "command")},
	Examples: `- name: Reload the web server
  gopack.core.podman_container_exec:
    name: web
    argv: [nginx, -s, reload]
`,
	Returns: []module.Return{
		{Name: "rc", Type: option.Int, Doc: "The command's exit status, or Podman's if the command could not be started."},
		{Name: "stdout", Doc: "What the command printed."},
		{Name: "stderr", Doc: "What the command printed as errors."},
		{Name: "exec_id", When: "with `detach`", Doc: "The ID of the exec session."},
		{Name: "podman_command", Type: option.List, Doc: "The arguments of `podman container exec`."},
	},
	Logic: module.Plans(planExec),
}

type execOptions struct {
	Name, Executable        string
	Command, User, Workdir  *string
	Argv                    []string
	Env                     *value.Dict
	Detach, Privileged, Tty bool
}

// Validate also turns Command into Argv.
func (o *execOptions) Validate() (err error) {
	if o.Command != nil {
		if o.Argv, err = shellwords.Split(*o.Command); err != nil {
			return fmt.Errorf("cannot split command into words: %w", err)
		}
	}
	if len(o.Argv) == 0 {
		return errors.New("the command is empty: give it in `command` or `argv`")
	}
	for key, item := range o.Env.All() {
		if _, isText := item.(string); !isText {
			return fmt.Errorf("env.%s is %s, which YAML did not read as a string; put it in quotes", key, value.Repr(item))
		}
	}
	if o.Name == "" || o.Name[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a container: it must not be empty or begin with a dash", o.Name)
	}
	return nil
}

func (o *execOptions) args() (args []string) {
	add := func(given bool, words ...string) {
		if given {
			args = append(args, words...)
		}
	}
	add(o.Detach, "--detach")
	add(o.Privileged, "--privileged")
	add(o.Tty, "--tty")
	for key, item := range o.Env.All() {
		args = append(args, "--env", key+"="+value.Str(item))
	}
	if o.User != nil {
		args = append(args, "--user", *o.User)
	}
	if o.Workdir != nil {
		args = append(args, "--workdir", *o.Workdir)
	}
	return slices.Concat(args, []string{o.Name}, o.Argv)
}

func planExec(call *module.Call, o *execOptions) (*module.Plan, error) {
	args := o.args()
	call.Result["podman_command"], call.Result["rc"], call.Result["stdout"], call.Result["stderr"] = args, 0, "", ""
	return &module.Plan{Changed: true, Apply: func() error {
		output, err := podman.New(call.Host, o.Executable).Run(host.Command{Argv: append([]string{"container", "exec"}, args...), Changes: true})
		call.Result["rc"], call.Result["stdout"], call.Result["stderr"] = output.Status, output.Stdout, output.Stderr
		if o.Detach {
			call.Result["exec_id"] = strings.TrimSpace(output.Stdout)
		}
		// The statuses 125 to 127 are Podman's own, and mean that the command never ran.
		if err != nil && output.Status > 0 && (output.Status < 125 || output.Status > 127) {
			call.Result["changed"] = true
		}
		return err
	}}, nil
}
