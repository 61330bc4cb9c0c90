package podman

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
)

// ContainerExec is podman_container_exec.
var ContainerExec = &module.Module{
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
		executableOption,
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
	Plan: planContainerExec,
}

func containerExecArgs(args option.Args) (argv []string, err error) {
	words := args.Strings("argv")
	if args.Has("command") {
		if words, err = shellwords.Split(args.String("command")); err != nil {
			return nil, fmt.Errorf("cannot split command into words: %w", err)
		}
	}
	if len(words) == 0 {
		return nil, errors.New("the command is empty: give it in `command` or `argv`")
	}
	for _, name := range []string{"detach", "privileged", "tty"} {
		if args.Bool(name) {
			argv = append(argv, "--"+name)
		}
	}
	for key, item := range args.Dict("env").All() {
		text, isText := item.(string)
		if !isText {
			return nil, fmt.Errorf("env.%s is %s, which YAML did not read as a string; put it in quotes", key, value.Repr(item))
		}
		argv = append(argv, "--env", key+"="+text)
	}
	for _, name := range []string{"user", "workdir"} {
		if args.Has(name) {
			argv = append(argv, "--"+name, args.String(name))
		}
	}
	return slices.Concat(argv, []string{args.String("name")}, words), checkResourceName("container", args.String("name"))
}

func planContainerExec(call *module.Call) (*module.Plan, error) {
	argv, err := containerExecArgs(call.Args)
	if err != nil {
		return nil, err
	}
	call.Result["podman_command"], call.Result["rc"], call.Result["stdout"], call.Result["stderr"] = argv, 0, "", ""
	return &module.Plan{Changed: true, Apply: func() error {
		output, err := newEngine(call, call.Args.String("executable")).change(append([]string{"container", "exec"}, argv...)...)
		call.Result["rc"], call.Result["stdout"], call.Result["stderr"] = output.Status, output.Stdout, output.Stderr
		if call.Args.Bool("detach") {
			call.Result["exec_id"] = strings.TrimSpace(output.Stdout)
		}
		// Statuses from 125 up are Podman's own: the command never ran.
		if err != nil && output.Status > 0 && (output.Status < 125 || output.Status > 127) {
			call.Result["changed"] = true
		}
		return err
	}}, nil
}
