// Package accounts holds the user, group and getent modules.
package accounts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode"

	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/program"
)

// lockPath serialises our changes to accounts. It is beside the databases so that only their owner can hold it.
const lockPath = "/etc/.gopack-accounts.lock"

// work is the steps that bring an account to its wanted state. None means that it is there already.
type work struct {
	call  *module.Call
	args  arguments
	steps []func() error
	// held is the lock, which each program inherits: one that outlives a killed run must still keep the next run waiting.
	held []*os.File
}

// planWork plans with decide. Applying decides again under the lock, as another run may have been there first.
// report fills the result from the host as it then is.
func planWork(call *module.Call, decide, report func(*work) error) (*module.Plan, error) {
	w := &work{call: call, args: arguments{call.Args}}
	if err := decide(w); err != nil {
		return nil, err
	}
	plan := &module.Plan{Changed: len(w.steps) > 0}
	if call.Check || !plan.Changed {
		return plan, report(w)
	}
	plan.Apply = func() error {
		lock, err := safefile.Acquire(lockPath, 10*time.Minute)
		if err == nil {
			defer lock.Release()
			w.held = []*os.File{lock.File}
		} else if !errors.Is(err, fs.ErrPermission) && os.Geteuid() == 0 {
			call.Warn("Going on without a lock: %v", err)
		}
		w.steps = nil
		clear(call.Result)
		if err := decide(w); err != nil {
			return err
		}
		plan.Changed = len(w.steps) > 0
		for done, step := range w.steps {
			if err := step(); err != nil {
				call.Result["changed"] = done > 0 || call.Result["changed"] == true
				return err
			}
		}
		return report(w)
	}
	return plan, nil
}

func (w *work) do(step func() error) { w.steps = append(w.steps, step) }

// run adds a step that runs a program.
func (w *work) run(argv ...string) { w.feed("", argv...) }

// feed adds a step that runs a program with input, which is how a secret stays out of the process list.
func (w *work) feed(input string, argv ...string) {
	w.do(func() error {
		output, err := program.Command{Argv: argv, Stdin: strings.NewReader(input), Inherit: w.held}.Run(w.call.Context)
		if err != nil {
			if output.Status != 0 {
				w.call.Result["rc"] = output.Status
			}
			return err
		}
		for key, text := range map[string]string{"stdout": output.Stdout, "stderr": output.Stderr} {
			if earlier, _ := w.call.Result[key].(string); text != "" {
				w.call.Result[key] = earlier + text
			}
		}
		return nil
	})
}

// toolset is the family of programs that edits accounts.
type toolset int

const (
	shadowUtils toolset = iota
	libuser
	busyBox
)

func (w *work) toolset() toolset {
	switch {
	case w.args.Bool("local"):
		return libuser
	case !installed("useradd") && installed("adduser"):
		return busyBox
	default:
		return shadowUtils
	}
}

// tool names a shadow-utils program, or libuser's counterpart.
func (w *work) tool(name string) string {
	if w.toolset() == libuser {
		return "l" + name
	}
	return name
}

func installed(name string) bool {
	_, err := program.Find(name)
	return err == nil
}

func checkName(name string) error {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, ":/,") || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%q cannot be an account's name: a name is not empty, does not start with a dash, "+
			"and holds no colon, slash, comma or control character", name)
	}
	return nil
}
