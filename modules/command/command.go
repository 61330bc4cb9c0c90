package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"syscall"
	"time"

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
	Logic: module.Plans(planCommand),
}

type commandOptions struct {
	Cmd, RawParams, Chdir, Executable, Stdin                       string
	Argv                                                           []string
	Creates, Removes                                               *string
	UsesShell, ExpandArgumentVars, StdinAddNewline, StripEmptyEnds bool
}

func planCommand(call *module.Call, options *commandOptions) (*module.Plan, error) {
	call.Result = module.Result{"stdout": "", "stderr": "", "rc": nil, "cmd": nil, "start": nil, "end": nil, "delta": nil, "msg": ""}
	argv, err := commandLine(call, options)
	if err != nil {
		return nil, err
	}
	dir, err := workingDir(options.Chdir)
	if err != nil {
		return nil, fmt.Errorf("Unable to change directory before execution: %w", err) //nolint:staticcheck // Playbooks match the builtin's words.
	}
	if path, reason := options.reasonToSkip(dir); path != "" {
		verb := "Did"
		if call.Check {
			verb = "Would"
		}
		call.Result["rc"], call.Result["stdout"] = 0, fmt.Sprintf("skipped, since %s %s", path, reason)
		call.Result["msg"] = fmt.Sprintf("%s not run command since '%s' %s", verb, path, reason)
		return nil, nil
	}
	if call.Check {
		call.Result["rc"], call.Result["msg"] = 0, "Command would have run if not in check mode"
		if options.Creates == nil && options.Removes == nil {
			call.Result["skipped"] = true
			return nil, nil
		}
	}
	return &module.Plan{Changed: true, Apply: func() error { return runCommand(call, options, argv, dir) }}, nil
}

// reasonToSkip returns the path of `creates` or `removes` if it shows that the work is already done.
func (o *commandOptions) reasonToSkip(dir string) (path, reason string) {
	switch {
	case o.Creates != nil && *o.Creates != "" && anyMatch(dir, *o.Creates):
		return *o.Creates, "exists"
	case o.Removes != nil && *o.Removes != "" && !anyMatch(dir, *o.Removes):
		return *o.Removes, "does not exist"
	}
	return "", ""
}

// commandLine returns the words to run. It also sets `cmd` in the result, which shows them before any expansion.
func commandLine(call *module.Call, options *commandOptions) (argv []string, err error) {
	text, words := options.RawParams+options.Cmd, options.Argv
	if strings.TrimSpace(text) == "" && len(words) == 0 {
		call.Result["rc"] = 256
		return nil, errors.New("no command given")
	}
	if options.UsesShell {
		call.Result["cmd"] = text
		if len(words) > 0 {
			call.Result["cmd"], text = words, shellwords.Join(words)
		}
		return []string{cmp.Or(options.Executable, call.Setting("shell_executable"), "/bin/sh"), "-c", text}, nil
	}
	if options.Executable != "" {
		call.Warn("The option 'executable' is for the shell module. Not using '%s'.", options.Executable)
	}
	if len(words) == 0 {
		if words, err = shellwords.Split(text); err != nil {
			return nil, fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	call.Result["cmd"] = words
	for _, word := range words {
		if options.ExpandArgumentVars {
			word = call.Host.ExpandPath(word)
		}
		argv = append(argv, word)
	}
	return argv, nil
}

func runCommand(call *module.Call, options *commandOptions, argv []string, dir string) error {
	var stdin io.Reader = os.Stdin
	if text := options.Stdin; text != "" {
		if options.StdinAddNewline {
			text += "\n"
		}
		stdin = strings.NewReader(text)
	}
	start := call.Host.Now()
	output, err := execute(call.Host, argv, dir, stdin)
	end := call.Host.Now()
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
	if options.StripEmptyEnds {
		output.Stdout, output.Stderr = strings.TrimRight(output.Stdout, "\r\n"), strings.TrimRight(output.Stderr, "\r\n")
	}
	// `changed` is set here because a program that failed has still run.
	const layout = "2006-01-02 15:04:05.000000"
	maps.Copy(call.Result, module.Result{
		"changed": true, "rc": output.Status, "stdout": output.Stdout, "stderr": output.Stderr,
		"start": start.Format(layout), "end": end.Format(layout), "delta": formatDelta(end.Sub(start)),
	})
	if output.Status != 0 {
		// Playbooks match the builtin's words, which changed in ansible-core 2.21.
		if call.Core() >= 21 {
			return errors.New("The command exited with a non-zero return code.") //nolint:staticcheck // These are the builtin's words.
		}
		return errors.New("non-zero return code")
	}
	return nil
}

// formatDelta writes a duration as Python's timedelta does.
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
