// Package systemd holds the modules that manage systemd's units.
package systemd

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// managerTable holds the options that managerOptions reads.
var managerTable = option.Table{
	{Name: "scope", Default: "system", Choices: []string{"system", "user", "global"},
		Doc: "Whose units are meant: the host's, those of the user that the task runs as, or the unit files of all users. " +
			"`user` works under `become_user` with no environment set. `global` has no manager, so it cannot start or stop."},
	{Name: "linger", Type: option.Bool, Default: false,
		Doc: "With `scope: user`, turn lingering on, so that the user's manager runs without a login, and wait for that manager. " +
			"Where there is no polkit, the user needs `sudo` with no password. `false` leaves lingering as it is."},
	{Name: "settle_time", Type: option.Float, Default: systemd.DefaultSettle.Seconds(), PeerDefault: 0.0,
		Doc: "Seconds to watch the unit after a start, restart or reload. One that dies or enters a restart loop fails the task. " +
			"`0` turns this off, and is the default under an `ansible.builtin` name."},
	{Name: "timeout", Type: option.Float,
		Doc: "Seconds to wait for a job. The failure names the step that is stuck, or the job that it waits behind. " +
			"Unset, the task waits as long as systemd does."},
}

// unitReturns are the keys that the modules return.
var unitReturns = []module.Return{
	{Name: "status", Type: option.Dict, Doc: "The unit's properties before the task, as `systemctl show` prints them. Empty where no manager runs."},
	{Name: "status_after", Type: option.Dict, Doc: "The same after the task. In check mode it equals `status`."},
	{Name: "failed_unit", Type: option.Str, When: "a job failed", Doc: "The unit at fault, which may be a dependency."},
	{Name: "result", Type: option.Str, When: "a job failed", Doc: "What happened, in systemd's word, such as `exit-code` or `timeout`."},
	{Name: "exit_status", Type: option.Int, When: "a process of the unit ended", Doc: "Its exit status, or minus the signal that ended it."},
	{Name: "journal", Type: option.List, When: "a job failed", Doc: "The last journal lines of that run."},
}

// managerOptions say which manager a task talks to, and how long it waits.
type managerOptions struct {
	Scope      systemd.Scope
	Linger     bool
	SettleTime time.Duration
	Timeout    *time.Duration
}

func (o *managerOptions) Validate() error {
	const year = 365 * 24 * time.Hour
	switch {
	case o.SettleTime < 0 || o.SettleTime > year:
		return fmt.Errorf("settle_time must be from 0 seconds to a year, got: %v", o.SettleTime.Seconds())
	case o.Timeout != nil && (*o.Timeout <= 0 || *o.Timeout > year):
		return fmt.Errorf("timeout must be more than 0 seconds and at most a year, or unset for no limit, got: %v", o.Timeout.Seconds())
	case o.Linger && o.Scope != systemd.User:
		return errors.New("linger needs `scope: user`: it keeps the manager of the user that the task runs as")
	}
	return nil
}

// withManager connects to the task's manager for the time of work, after it has turned lingering on if the task asks.
// In check mode, work is not called if only lingering would start that manager.
func (o *managerOptions) withManager(call *module.Call, work func(*systemd.Manager) error) error {
	settings := systemd.Settings{Scope: o.Scope, Settle: o.SettleTime, Warn: call.Warn}
	if o.Timeout != nil {
		settings.Timeout = *o.Timeout
	}
	manager, err := systemd.Open(call.Host, settings)
	defer func() { manager.Close() }()
	if o.Linger && (err == nil || errors.Is(err, systemd.ErrNoUserManager)) {
		_, err = call.Converge(converge.Resource{Plan: func() (*converge.Change, error) {
			if lingering, err := systemd.Lingering(call.Host); err != nil || (lingering && manager != nil) {
				return nil, err
			}
			return &converge.Change{Steps: []converge.Step{{Do: func() (err error) {
				manager.Close()
				manager, err = systemd.Linger(call.Host, settings)
				return err
			}}}}, nil
		}})
	}
	if err != nil || manager == nil {
		return reportStatus(call, nil, nil, false, err)
	}
	return work(manager)
}

// reportStatus puts the unit before and after the task into the result, with the details of a job that failed.
// The unit is read again only if a step ran. It returns the task's error.
func reportStatus(call *module.Call, manager *systemd.Manager, before *systemd.Unit, ran bool, err error) error {
	if failure, is := errors.AsType[*systemd.Failure](err); is {
		call.Result["failed_unit"], call.Result["result"] = failure.Unit, failure.Result
		call.Result["journal"] = append([]string{}, failure.Journal...)
		if failure.ExitStatus != nil {
			call.Result["exit_status"] = *failure.ExitStatus
		}
	}
	status := cmp.Or(before, &systemd.Unit{}).Status()
	statusAfter := status
	if ran && before != nil {
		after, readErr := manager.Unit(before.Name)
		if err = cmp.Or(err, readErr); readErr == nil {
			statusAfter = after.Status()
		}
	}
	call.Result["status"], call.Result["status_after"] = status, statusAfter
	return err
}
