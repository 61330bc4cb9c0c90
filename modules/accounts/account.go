// Package accounts holds the user, group and getent modules.
package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/module"
)

// lockFile makes our changes to accounts take turns. It is beside the databases so that only their owner can hold it.
const lockFile = "/etc/.gopack-accounts.lock"

// toolset is the family of programs that edits accounts.
type toolset int

const (
	shadowUtils toolset = iota
	libuser
	busyBox
)

// account is what the user and group modules share: some options, and the steps that run the account tools.
type account struct {
	Name, State                     string
	Local, System, Force, NonUnique bool

	call  *module.Call
	host  *host.Host
	tools toolset
	// change collects the steps of the plan that is being made.
	change *converge.Change
	// output collects what the tools print, and holds the status of one that failed.
	output host.Output
}

func (a *account) Validate() error {
	if a.Name == "" || a.Name[0] == '-' || strings.ContainsAny(a.Name, ":/,") || strings.ContainsFunc(a.Name, unicode.IsControl) {
		return fmt.Errorf("%q cannot be an account's name: a name is not empty, does not start with a dash, "+
			"and holds no colon, slash, comma or control character", a.Name)
	}
	return nil
}

// converge runs the steps that addSteps adds, and reports what the tools printed.
func (a *account) converge(call *module.Call, kind string, addSteps func() error, undoers ...converge.AnyUndoer) error {
	a.call, a.host = call, call.Host
	if a.Local {
		a.tools = libuser
	} else if !a.host.Has("useradd") && a.host.Has("adduser") {
		a.tools = busyBox
	}
	_, err := call.Converge(converge.Resource{
		Kind: kind, Name: a.Name, Scope: kind, LockFile: a.host.Path(lockFile), Plan: a.plan(addSteps), Undoers: undoers,
	})
	call.Result["name"], call.Result["state"] = a.Name, a.State
	for key, v := range map[string]any{"stdout": a.output.Stdout, "stderr": a.output.Stderr, "rc": a.output.Status} {
		if v != "" && v != 0 {
			call.Result[key] = v
		}
	}
	return err
}

// plan turns a function that adds steps into a Plan.
func (a *account) plan(addSteps func() error) converge.Plan {
	return func() (*converge.Change, error) {
		a.change = &converge.Change{}
		return a.change, addSteps()
	}
}

func (a *account) addStep(do func() error) { a.change.Add("", do) }

func (a *account) addCommand(argv ...string) {
	a.addStep(func() error { return a.run("", argv...) })
}

// addTool adds a step that runs a program with these flags and then the account's name.
func (a *account) addTool(program string, flags ...[]string) {
	a.addCommand(slices.Concat([]string{program}, slices.Concat(flags...), []string{a.Name})...)
}

// run runs an account tool. Secrets go in as input, which keeps them out of the process list.
func (a *account) run(input string, argv ...string) error {
	// The tool inherits the lock. If it outlives a killed run, the next run waits for it.
	// In a session of its own, it also outlives a closed terminal, and so never stops between two of its files.
	output, err := a.host.Run(host.Command{
		Argv: argv, Stdin: strings.NewReader(input), Changes: true, KeepLocks: true, Attributes: &syscall.SysProcAttr{Setsid: true},
	})
	if a.output.Status = output.Status; err == nil {
		a.output.Stdout += output.Stdout
		a.output.Stderr += output.Stderr
	}
	return err
}

// tool returns the name of a shadow-utils program, or of libuser's counterpart.
func (a *account) tool(name string) string {
	if a.tools == libuser {
		return "l" + name
	}
	return name
}

// lookUp finds the task's user or group, or returns nil. With `local`, it must be in the file.
func lookUp[T any](a *account, file string, byName func(string) (T, error)) (*T, error) {
	if a.Local && entryNamed(fileEntries(a.host, file), a.Name) == nil {
		return nil, nil
	}
	entry, err := byName(a.Name)
	if errors.Is(err, host.ErrUnknownAccount) {
		return nil, nil
	}
	return &entry, err
}
