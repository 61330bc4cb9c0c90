package systemd

import (
	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	"gopack/internal/option"
)

var states = []string{"reloaded", "restarted", "started", "stopped"}

// Systemd starts, stops, enables and masks a unit.
var Systemd = &module.Module{
	Name:      "systemd",
	Aliases:   []string{"systemd_service"},
	Peers:     []string{"ansible.builtin.systemd_service", "ansible.builtin.systemd"},
	Group:     "systemd",
	Stateless: true,
	Summary:   "Start, stop, enable and mask systemd units",
	Description: []string{
		"Talks to systemd over D-Bus, with or without a dbus-daemon, and uses `systemctl` where no manager runs, as in a chroot.",
		"Started means running: the task waits for the job and then watches the unit. A failure carries the unit's result, " +
			"its exit status and its last journal lines.",
		"The order is `daemon_reload`, `daemon_reexec`, `masked`, `enabled`, `state`. A unit is disabled before it is masked.",
	},
	Options: append(option.Table{
		{Name: "name", Aliases: []string{"service", "unit"}, Doc: "One unit. With no suffix it is a `.service`. Patterns are refused."},
		{Name: "state", Choices: states,
			Doc: "`started` and `stopped` act only when needed. `restarted` and `reloaded` always act, and start a unit that is not running."},
		{Name: "enabled", Type: option.Bool, Doc: "Whether the unit starts at boot."},
		{Name: "masked", Type: option.Bool, Doc: "Whether the unit is masked, so that nothing can start it. It need not exist yet."},
		{Name: "force", Type: option.Bool, Doc: "Replace symbolic links that are in the way of enabling or masking."},
		{Name: "daemon_reload", Aliases: []string{"daemon-reload"}, Type: option.Bool, Default: false,
			Doc: "First make systemd read its unit files again. This alone does not count as a change."},
		{Name: "daemon_reexec", Aliases: []string{"daemon-reexec"}, Type: option.Bool, Default: false,
			Doc: "First make systemd execute itself again. This alone does not count as a change."},
		{Name: "no_block", Type: option.Bool, Default: false, Doc: "Queue the job, and neither wait for it nor watch the unit."},
	}, managerTable...),
	Rules: []option.Rule{
		option.Needs("state", "name"), option.Needs("enabled", "name"), option.Needs("masked", "name"),
	},
	Examples: `
- name: Run a service now and at boot
  gopack.core.systemd:
    name: nginx
    state: started
    enabled: true

- name: Restart after a unit file changed, and name the step if it hangs
  gopack.core.systemd:
    name: provision.service
    state: restarted
    daemon_reload: true
    timeout: 120

- name: Run a user's socket without a login
  become: true
  become_user: core
  gopack.core.systemd:
    name: podman.socket
    scope: user
    linger: true
    state: started
`,
	Returns: append([]module.Return{
		{Name: "name", Type: option.Str, Doc: "The name, as given."},
		{Name: "state", Type: option.Str, When: "`state` is set", Doc: "`started` or `stopped`."},
		{Name: "enabled", Type: option.Bool, When: "`enabled` is set", Doc: "The value asked for."},
	}, unitReturns...),
	Logic: module.Converges(runSystemd),
}

type systemdOptions struct {
	stateOptions
	managerOptions
	Masked                                     *bool
	Force, DaemonReload, DaemonReexec, NoBlock bool
}

func runSystemd(call *module.Call, o *systemdOptions) error {
	t, err := newTask(call, o.stateOptions)
	if err != nil {
		return err
	}
	t.masked, t.force = o.Masked, o.Force
	return o.withManager(call, func(manager *systemd.Manager) error {
		manager.NoBlock = o.NoBlock
		var first []converge.Step
		if o.DaemonReload {
			first = append(first, converge.Step{Effect: converge.Passive, Do: manager.Reload})
		}
		if o.DaemonReexec {
			first = append(first, converge.Step{Effect: converge.Passive, Do: manager.Reexecute})
		}
		return t.run(manager, first...)
	})
}
