// Package systemd holds the modules that manage systemd's units.
package systemd

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/units"
)

// managerOptions are those of every module that opens a manager with withManager.
var managerOptions = option.Table{
	{Name: "scope", Default: "system", Choices: []string{"system", "user", "global"},
		Doc: "Whose units are meant: the host's, those of the user that the task runs as, or the unit files of all users. " +
			"`user` works under `become_user` with no environment set. `global` has no manager, so it cannot start or stop."},
	{Name: "linger", Type: option.Bool, Default: false,
		Doc: "With `scope: user`, turn lingering on, so that the user's manager runs without a login, and wait for that manager. " +
			"Where there is no polkit, the user needs `sudo` with no password. `false` leaves lingering as it is."},
	{Name: "settle_time", Type: option.Float, Default: units.DefaultSettle.Seconds(), PeerDefault: 0.0,
		Doc: "Seconds to watch the unit after a start, restart or reload. One that dies or enters a restart loop fails the task. " +
			"`0` turns this off, and is the default under an `ansible.builtin` name."},
	{Name: "timeout", Type: option.Float,
		Doc: "Seconds to wait for a job. The failure names the step that is stuck, or the job that it waits behind. " +
			"Unset, the task waits as long as systemd does."},
}

// unitReturns are the keys that both modules return.
var unitReturns = []module.Return{
	{Name: "status", Type: option.Dict, Doc: "The unit's properties before the task, as `systemctl show` prints them. Empty where no manager runs."},
	{Name: "status_after", Type: option.Dict, Doc: "The same after the task. In check mode it equals `status`."},
	{Name: "failed_unit", Type: option.Str, When: "a job failed", Doc: "The unit at fault, which may be a dependency."},
	{Name: "result", Type: option.Str, When: "a job failed", Doc: "What happened, in systemd's word, such as `exit-code` or `timeout`."},
	{Name: "exit_status", Type: option.Int, When: "a process of the unit ended", Doc: "Its exit status, or minus the signal that ended it."},
	{Name: "journal", Type: option.List, When: "a job failed", Doc: "The last journal lines of that run."},
}

func checkManagerOptions(args option.Args) error {
	const year = 365 * 24 * 3600
	switch settle, timeout := args.Float("settle_time"), args.Float("timeout"); {
	case settle < 0 || settle > year:
		return fmt.Errorf("settle_time must be from 0 seconds to a year, got: %v", settle)
	case args.Has("timeout") && (timeout <= 0 || timeout > year):
		return fmt.Errorf("timeout must be more than 0 seconds and at most a year, or unset for no limit, got: %v", timeout)
	case args.Bool("linger") && args.String("scope") != string(units.User):
		return errors.New("linger needs `scope: user`: it keeps the manager of the user that the task runs as")
	}
	return nil
}

func settingsOf(call *module.Call) units.Settings {
	seconds := func(name string) time.Duration { return time.Duration(call.Args.Float(name) * float64(time.Second)) }
	return units.Settings{
		Scope: units.Scope(call.Args.String("scope")), Settle: seconds("settle_time"), Timeout: seconds("timeout"), Warn: call.Warn,
	}
}

// withManager plans with the task's manager. If lingering has to start that first, the planning waits until then.
func withManager(call *module.Call, settings units.Settings, plan func(*units.Manager) (*module.Plan, error)) (*module.Plan, error) {
	call.Result["status"], call.Result["status_after"] = map[string]string{}, map[string]string{}
	manager, err := units.Open(call.Context, settings)
	if call.Args.Bool("linger") {
		lingering, lingerErr := units.Lingering()
		if lingerErr != nil {
			return nil, lingerErr
		}
		if errors.Is(err, units.ErrNoUserManager) || (err == nil && !lingering) {
			outer := &module.Plan{Changed: true}
			if err == nil && call.Check {
				inner, err := plan(manager)
				if err != nil {
					return nil, err
				}
				outer.Diffs = inner.Diffs
			}
			outer.Apply = func() error {
				manager, err := units.Linger(call.Context, settings)
				if err != nil {
					return err
				}
				call.Result["changed"] = true
				inner, err := plan(manager)
				if err != nil {
					return err
				}
				err = apply(inner)
				outer.Diffs = inner.Diffs
				return err
			}
			return outer, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return plan(manager)
}

func apply(plan *module.Plan) error {
	if plan.Apply == nil {
		return nil
	}
	return plan.Apply()
}

// reportBefore returns a unit as it is before the task, which is also how a task that does nothing leaves it.
func reportBefore(call *module.Call, unit *units.Unit) {
	status := unit.Status()
	call.Result["status"], call.Result["status_after"] = status, status
}

// reportAfter returns the unit as the task leaves it, and the details of its failure.
func reportAfter(call *module.Call, manager *units.Manager, name string, outcome error) error {
	var failure *units.Failure
	if errors.As(outcome, &failure) {
		call.Result["failed_unit"], call.Result["result"] = failure.Unit, failure.Result
		call.Result["journal"] = append([]string{}, failure.Journal...)
		if failure.ExitStatus != nil {
			call.Result["exit_status"] = *failure.ExitStatus
		}
	}
	unit, err := manager.Unit(name)
	if err == nil {
		call.Result["status_after"] = unit.Status()
	}
	return cmp.Or(outcome, err)
}
