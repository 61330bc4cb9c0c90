package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
)

// Command is ansible.builtin.command. Ansible sends a shell task as this module with _uses_shell.
var Command = &module.Module{
	Name:            "command",
	Peers:           []string{"ansible.builtin.command", "ansible.builtin.shell"},
	InterpreterOnly: true,
	Summary:         "Run a program, or a line of shell",
	Description: []string{
		"`command` splits its text into words and runs them with no shell. `shell` gives its text to `/bin/sh`.",
		"A task that runs always reports a change. In check mode it is skipped, unless `creates` or `removes` decides.",
	},
	Options: option.Table{
		{Name: "cmd", Doc: "The command line."},
		{Name: "argv", Type: option.List, Elements: option.Str, Doc: "The program and its arguments, a word each."},
		{Name: "chdir", Type: option.Path, Doc: "The folder to run in. `creates` and `removes` are relative to it."},
		{Name: "creates", Type: option.Path, Doc: "A path or glob. If it exists, nothing is run."},
		{Name: "removes", Type: option.Path, Doc: "A path or glob. Unless it exists, nothing is run."},
		{Name: "executable", Doc: "For `shell`, the shell to use."},
		{Name: "expand_argument_vars", Type: option.Bool, Default: true, Doc: "For `command`, expand `$VAR` and `~` in each word."},
		{Name: "stdin", Doc: "Text for the program's standard input."},
		{Name: "stdin_add_newline", Type: option.Bool, Default: true, Doc: "End `stdin` with a line break."},
		{Name: "strip_empty_ends", Type: option.Bool, Default: true, Doc: "Drop the line breaks that end `stdout` and `stderr`."},
		{Name: "_raw_params", Doc: "The free-form command line. Ansible sets it."},
		{Name: "_uses_shell", Type: option.Bool, Default: false, Doc: "Whether the task is `shell`. Ansible sets it."},
	},
	Rules: []option.Rule{option.OneOf("_raw_params", "cmd", "argv"), option.Exclusive("_raw_params", "cmd", "argv")},
	Examples: `
- name: Make a host key once
  ansible.builtin.command:
    argv: [ssh-keygen, -t, ed25519, -N, "", -f, /etc/backup_key]
    creates: /etc/backup_key
`,
	Returns: []module.Return{
		{Name: "cmd", Type: option.Raw, Doc: "The words that were run, or for `shell` the text."},
		{Name: "rc", Type: option.Int, Doc: "The exit status, or minus the signal that ended the program."},
		{Name: "stdout", Type: option.Str, Doc: "What the program wrote to standard output."},
		{Name: "stderr", Type: option.Str, Doc: "What the program wrote to standard error."},
		{Name: "stdout_lines", Type: option.List, Doc: "`stdout`, a line each. Ansible adds it."},
		{Name: "stderr_lines", Type: option.List, Doc: "`stderr`, a line each. Ansible adds it."},
		{Name: "start", Type: option.Str, Doc: "The host's local time at the start."},
		{Name: "end", Type: option.Str, Doc: "The host's local time at the end."},
		{Name: "delta", Type: option.Str, Doc: "How long the program ran."},
		{Name: "msg", Type: option.Str, Doc: "Why nothing was run, or why the task failed."},
	},
	Plan: planCommand,
}

func planCommand(call *module.Call) (*module.Plan, error) {
	args := call.Args
	call.Result = module.Result{"stdout": "", "stderr": "", "rc": nil, "cmd": nil, "start": nil, "end": nil, "delta": nil, "msg": ""}
	argv, err := commandLine(call)
	if err != nil {
		return nil, err
	}
	if dir := args.String("chdir"); dir != "" {
		if err := os.Chdir(dir); err != nil {
			return nil, fmt.Errorf("Unable to change directory before execution: %w", err) //nolint:staticcheck // Playbooks match the builtin's words.
		}
	}
	if path, finding := reasonToSkip(args); path != "" {
		verb := "Did"
		if call.Check {
			verb = "Would"
		}
		call.Result["rc"], call.Result["stdout"] = 0, fmt.Sprintf("skipped, since %s %s", path, finding)
		call.Result["msg"] = fmt.Sprintf("%s not run command since '%s' %s", verb, path, finding)
		return &module.Plan{}, nil
	}
	if call.Check {
		call.Result["rc"], call.Result["msg"] = 0, "Command would have run if not in check mode"
		if !args.Has("creates") && !args.Has("removes") {
			call.Result["skipped"] = true
			return &module.Plan{}, nil
		}
	}
	return &module.Plan{Changed: true, Apply: func() error { return runCommand(call, argv) }}, nil
}

// reasonToSkip returns the path, if any, that shows the work to be done already.
func reasonToSkip(args option.Args) (path, finding string) {
	if path = args.String("creates"); path != "" && anyMatch(path) {
		return path, "exists"
	}
	if path = args.String("removes"); path != "" && !anyMatch(path) {
		return path, "does not exist"
	}
	return "", ""
}

// commandLine returns what to execute, and reports it as `cmd` the way that the task wrote it.
func commandLine(call *module.Call) ([]string, error) {
	args := call.Args
	text, words := args.String("_raw_params")+args.String("cmd"), args.Strings("argv")
	if strings.TrimSpace(text) == "" && len(words) == 0 {
		call.Result["rc"] = 256
		return nil, errors.New("no command given")
	}
	if args.Bool("_uses_shell") {
		call.Result["cmd"] = text
		if len(words) > 0 {
			call.Result["cmd"], text = words, shellwords.Join(words)
		}
		return []string{cmp.Or(args.String("executable"), call.Setting("shell_executable"), "/bin/sh"), "-c", text}, nil
	}
	if args.String("executable") != "" {
		call.Warn("The option 'executable' is for the shell module. Not using '%s'.", args.String("executable"))
	}
	if len(words) == 0 {
		var err error
		if words, err = shellwords.Split(text); err != nil {
			return nil, fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	call.Result["cmd"] = words
	argv := slices.Clone(words)
	if args.Bool("expand_argument_vars") {
		for i, word := range words {
			argv[i] = thehost.TODO().ExpandPath(word)
		}
	}
	return argv, nil
}

func runCommand(call *module.Call, argv []string) error {
	var stdin io.Reader = os.Stdin
	if text := call.Args.String("stdin"); text != "" {
		if call.Args.Bool("stdin_add_newline") {
			text += "\n"
		}
		stdin = strings.NewReader(text)
	}
	start := time.Now()
	output, err := execute(argv, stdin)
	end := time.Now()
	if err != nil {
		var number syscall.Errno
		errors.As(err, &number)
		call.Result = module.Result{"rc": int(number), "cmd": shellwords.Join(argv), "stdout": "", "stderr": ""}
		if call.Core() >= 22 {
			// From this version the builtin reports the words as a list.
			call.Result["cmd"] = argv
		}
		return err
	}
	if call.Args.Bool("strip_empty_ends") {
		output.Stdout, output.Stderr = strings.TrimRight(output.Stdout, "\r\n"), strings.TrimRight(output.Stderr, "\r\n")
	}
	const layout = "2006-01-02 15:04:05.000000"
	maps.Copy(call.Result, module.Result{
		"changed": true, "rc": output.Status, "stdout": output.Stdout, "stderr": output.Stderr,
		"start": start.Format(layout), "end": end.Format(layout), "delta": formatDelta(end.Sub(start)),
	})
	if output.Status != 0 {
		// Playbooks match the builtin's words, which changed in ansible-core 2.21.
		if call.Core() >= 21 {
			return errors.New("The command exited with a non-zero return code.") //nolint:staticcheck // See above.
		}
		return errors.New("non-zero return code")
	}
	return nil
}

// formatDelta spells a duration as Python's timedelta does.
func formatDelta(d time.Duration) string {
	const day = 24 * time.Hour
	clock := fmt.Sprintf("%d:%02d:%02d.%06d", d%day/time.Hour, d%time.Hour/time.Minute, d%time.Minute/time.Second, d%time.Second/time.Microsecond)
	switch days := int64(d / day); days {
	case 0:
		return clock
	case 1:
		return "1 day, " + clock
	default:
		return fmt.Sprintf("%d days, %s", days, clock)
	}
}
