// Package manager holds what the modules of all package managers share: running the manager, and fetching files for it.
package manager

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Command returns a command whose output is in English, and that asks no questions.
func Command(argv ...string) host.Command {
	return host.Command{Argv: argv, Env: []string{
		"LANG=C.UTF-8", "LC_ALL=C.UTF-8", "LANGUAGE=C", "DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical",
	}}
}

// Query runs a program that changes nothing.
func Query(h *host.Host, argv ...string) (host.Output, error) { return h.Run(Command(argv...)) }

// ChangeCommand returns a command that changes the host. It has no deadline, because a package manager that is killed leaves a mess.
func ChangeCommand(argv ...string) host.Command {
	command := Command(argv...)
	command.Changes, command.ShowOutput, command.Timeout = true, true, host.NoTimeout
	return command
}

// Change runs a ChangeCommand.
func Change(h *host.Host, argv ...string) (host.Output, error) { return h.Run(ChangeCommand(argv...)) }

// LockTimeout is how long a module with no `lock_timeout` option waits for the package manager's lock.
const LockTimeout = time.Minute

// ChangeWhenFree is Change for a program that gives up on a lock, and then says one of the phrases.
// It tries again until the timeout has passed.
func ChangeWhenFree(h *host.Host, timeout time.Duration, phrases []string, argv ...string) (host.Output, error) {
	for began := h.Now(); ; h.Sleep(time.Second) {
		output, err := Change(h, argv...)
		if err == nil || !Mentions(output.Stderr, phrases...) || h.Since(began) >= timeout {
			return output, err
		}
	}
}

// Mentions reports whether the text holds any of the phrases.
func Mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Exited reports that a program ran to its end, with any status.
func Exited(err error) bool {
	_, exited := errors.AsType[*host.ExitError](err)
	return err == nil || exited
}

// Work reports whether it changed the host, or would. After a failure it reports whether the host is left changed.
type Work func() (changed bool, err error)

// Always is the Work that foretells a change.
func Always() (bool, error) { return true, nil }

// Plan is for a change of which only the package manager can tell. Check mode calls simulate, and a real run only apply.
func Plan(call *module.Call, simulate, apply Work) (*converge.Change, error) {
	if call.Check {
		if changes, err := simulate(); err != nil || !changes {
			return nil, err
		}
	}
	return converge.Do(func() error {
		switch changed, err := apply(); {
		case changed:
			return converge.LeftChanged(err)
		case err != nil:
			return err
		default:
			return converge.ErrUnchanged
		}
	}), nil
}

// Converge carries out a Plan. It takes no lock, since each package manager has its own.
func Converge(call *module.Call, simulate, apply Work) error {
	_, err := call.Converge(converge.Resource{Plan: func() (*converge.Change, error) { return Plan(call, simulate, apply) }})
	return err
}

// Prepare runs what is no change to the host, such as refreshing a cache. Check mode leaves it out.
func Prepare(call *module.Call, do func() error) error {
	_, err := call.Converge(converge.Resource{Plan: func() (*converge.Change, error) {
		return &converge.Change{Steps: []converge.Step{{Effect: converge.Passive, Do: do}}}, nil
	}})
	return err
}

// Report puts a program's output in the result, after that of earlier programs.
func Report(call *module.Call, output host.Output) {
	for key, text := range map[string]string{"stdout": output.Stdout, "stderr": output.Stderr} {
		earlier, _ := call.Result[key].(string)
		call.Result[key] = earlier + text
	}
}

// Stdout and Stderr document the keys that Report sets.
var (
	Stdout = module.Return{Name: "stdout", Type: option.Str, When: "the package manager ran", Doc: "Its output."}
	Stderr = module.Return{Name: "stderr", Type: option.Str, When: "the package manager ran", Doc: "Its errors and warnings."}
)

// When returns the words if the condition holds.
func When(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}

// Lines returns the lines of a program's output that are not empty, without the spaces around them.
func Lines(output string) []string {
	lines := []string{}
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// CheckNames refuses a name that the package manager would take for an option.
func CheckNames(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(strings.TrimSpace(name), "-") {
			return fmt.Errorf("%q is not a package: a name cannot begin with a dash", name)
		}
	}
	return nil
}

// OneLine refuses a value that would add a line to the file that it goes into.
func OneLine(option, text string) error {
	if strings.ContainsAny(text, "\r\n\x00") {
		return fmt.Errorf("%s must be one line of text", option)
	}
	return nil
}
