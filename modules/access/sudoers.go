// Package access stands in for the modules that decide who may log in, use sudo or reach a file, and whom a host trusts.
package access

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Sudoers stands in for community.general.sudoers.
var Sudoers = &module.Module{
	Name: "sudoers", Peers: []string{"community.general.sudoers"}, InterpreterOnly: true,
	Summary:     "Keep one rule of sudo in a file of its own",
	Description: []string{"`visudo` checks the rule first, and the file is replaced in one step."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The file's name. sudo skips a name that has a dot."},
		stateOption("Whether the file exists."),
		{Name: "user", Doc: "The user that the rule is for."},
		{Name: "group", Doc: "The group that the rule is for."},
		{Name: "commands", Type: option.List, Elements: option.Str, Doc: "What may be run, in the syntax of sudoers, or `ALL`."},
		{Name: "runas", Doc: "As whom it may be run. Unset, as root."},
		{Name: "host", Default: "ALL", Doc: "On which hosts the rule holds."},
		{Name: "nopassword", Type: option.Bool, Default: true, Doc: "Ask for no password."},
		{Name: "setenv", Type: option.Bool, Default: false, Doc: "Let the user keep or set environment variables."},
		{Name: "noexec", Type: option.Bool, Default: false, Doc: "Keep the commands from starting others."},
		{Name: "sudoers_path", Default: "/etc/sudoers.d", Doc: "The folder of the file."},
		{Name: "validation", Default: "detect", Choices: []string{"absent", "detect", "required"},
			Doc: "Whether `visudo` checks the rule: never, if it is installed, or always."},
	},
	Rules: []option.Rule{option.Exclusive("user", "group"), option.NeedsIf("state", "present", "commands")},
	Examples: `
- name: Let the deploy user restart the site
  community.general.sudoers:
    name: deploy
    user: deploy
    commands: /usr/bin/systemctl restart site
`,
	Logic: module.Converges(manageSudoers),
}

func stateOption(doc string) option.Option {
	return option.Option{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: doc}
}

type sudoersTask struct {
	Name, State, User, Group, Host, SudoersPath, Validation string
	RunAs                                                   *string
	Commands                                                []string
	NoPassword, SetEnv, NoExec                              bool
}

func (t *sudoersTask) Validate() error {
	if !filepath.IsLocal(t.Name) {
		return fmt.Errorf("name must be that of a file in sudoers_path, and %q is not", t.Name)
	}
	if t.State == "present" && t.User == "" && t.Group == "" {
		return errors.New("state is present, so one of user and group is required")
	}
	options := map[string]*string{"user": &t.User, "group": &t.Group, "host": &t.Host, "runas": t.RunAs}
	for i := range t.Commands {
		options[fmt.Sprintf("commands[%d]", i)] = &t.Commands[i]
	}
	return conffile.OneLine(options)
}

func manageSudoers(call *module.Call, t *sudoersTask) error {
	wanted := file.File{Path: filepath.Join(t.SudoersPath, t.Name), Absent: t.State == "absent"}
	if !wanted.Absent {
		wanted.Content, wanted.Attributes.Mode = []byte(t.rule()), fileattr.ExactMode(0o440)
		if strings.Contains(t.Name, ".") || strings.HasSuffix(t.Name, "~") {
			call.Warn("sudo skips the file %s, because its name has a dot or ends in a tilde.", wanted.Path)
		}
		if t.Validation == "required" {
			if err := call.Require("visudo"); err != nil {
				return err
			}
		}
		if !fileattr.IsDir(t.SudoersPath) && !call.Check {
			return fmt.Errorf("the folder %s does not exist; is sudo installed?", t.SudoersPath)
		}
	}
	link := wanted.Path
	wanted.Path = fileattr.Follow(link)
	_, err := call.Converge(file.Resource(link, func() (*converge.Change, error) {
		if wanted.Absent && wanted.Path != link {
			return removeLink(link), nil
		}
		change, err := wanted.Plan(call.Host)
		if err == nil && len(change.Steps) > 0 && !wanted.Absent {
			err = t.check(call)
		}
		return change, err
	}))
	return err
}

// removeLink removes a symbolic link, and leaves the file that it leads to.
func removeLink(path string) *converge.Change {
	return converge.Do(file.Snapshot{Path: path}.Restore)
}

func (t *sudoersTask) rule() string {
	rule := t.User
	if rule == "" {
		rule = "%" + t.Group
	}
	if rule += " " + t.Host + "="; t.RunAs != nil {
		rule += "(" + *t.RunAs + ")"
	}
	if t.NoExec {
		rule += "NOEXEC:"
	}
	if t.NoPassword {
		rule += "NOPASSWD:"
	}
	if t.SetEnv {
		rule += "SETENV:"
	}
	return rule + " " + strings.Join(t.Commands, ", ") + "\n"
}

func (t *sudoersTask) check(call *module.Call) error {
	if t.Validation == "absent" || !call.Host.Has("visudo") {
		return nil
	}
	output, err := call.Host.Run(host.Command{Argv: []string{"visudo", "-c", "-f", "-"}, Stdin: strings.NewReader(t.rule())})
	if _, rejected := errors.AsType[*host.ExitError](err); rejected {
		call.Result["stdout"], call.Result["stderr"] = output.Stdout, output.Stderr
		return fmt.Errorf("Failed to validate sudoers rule:\n%s", output.Reason()) //nolint:staticcheck // Plays match the peer's wording.
	}
	return err
}
