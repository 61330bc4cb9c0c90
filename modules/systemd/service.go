package systemd

import (
	"time"

	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Service is the builtin that Ansible falls back on when it does not know the host's init system.
var Service = &module.Module{
	Name:            "service",
	Peers:           []string{"ansible.builtin.service"},
	InterpreterOnly: true,
	Stateless:       true,
	Summary:         "Start, stop and enable a service on a systemd host",
	Description: []string{
		"Works as `ansible.builtin.systemd` does. Hosts with another init system need Python.",
	},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The service."},
		{Name: "state", Choices: states, Doc: "`started` and `stopped` act only when needed. `restarted` and `reloaded` always act."},
		{Name: "enabled", Type: option.Bool, Doc: "Whether the service starts at boot."},
		{Name: "sleep", Type: option.Int, Doc: "Seconds between the stop and the start of a restart."},
		{Name: "pattern", Doc: "Text to look for among the processes in place of a status. A task that sets it needs Python."},
		{Name: "runlevel", Default: "default", Doc: "OpenRC's run level. A task that sets another needs Python."},
		{Name: "arguments", Aliases: []string{"args"}, Default: "", Doc: "More words for an init script. A task that sets any needs Python."},
	},
	Rules: []option.Rule{option.OneOf("state", "enabled")},
	Examples: `
- name: Run a service now and at boot
  ansible.builtin.service:
    name: etcd.service
    state: started
    enabled: true
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The name, as given."},
		{Name: "state", Type: option.Str, When: "`state` is set", Doc: "`started` or `stopped`."},
		{Name: "enabled", Type: option.Bool, When: "`enabled` is set", Doc: "The value asked for."},
		unitReturns[0], unitReturns[1],
	},
	Declines: []string{"pattern", "arguments", "runlevel"},
	Logic:    module.Converges(runService),
}

type serviceOptions struct {
	stateOptions
	Sleep time.Duration
}

// openSystem declines the task unless systemd is the host's init.
func openSystem(call *module.Call) (*systemd.Manager, error) {
	if !systemd.Booted(call.Host) {
		return nil, module.NotServed("%s: gopack serves it only on a host that runs systemd, and this one does not", call.Name)
	}
	return systemd.Open(call.Host, systemd.Settings{Scope: systemd.System, Warn: call.Warn})
}

func runService(call *module.Call, o *serviceOptions) error {
	manager, err := openSystem(call)
	if err != nil {
		return err
	}
	defer manager.Close()
	t, err := newTask(call, o.stateOptions)
	if err != nil {
		return err
	}
	t.pause = o.Sleep
	return t.run(manager)
}
