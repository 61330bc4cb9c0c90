package lxd

import (
	"fmt"

	"github.com/canonical/lxd/shared/osarch"

	"gopack/internal/converge"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Container is lxd_container.
var Container = &module.Module{
	Name:    "lxd_container",
	Peers:   []string{"community.general.lxd_container"},
	Group:   "lxd",
	Summary: "Manage LXD and Incus containers and virtual machines",
	Description: []string{
		"Creates an instance, keeps its settings, and starts, stops, freezes or deletes it. An instance is never rebuilt, " +
			"and is started only when `state` asks for that.",
		"If an instance does not start with new settings, it gets its former ones back, and runs again if it ran before.",
	},
	Options: withServerOptions(
		option.Option{Name: "name", Required: true, Doc: "The instance's name, as `NAME` or `REMOTE:NAME`."},
		option.Option{Name: "state", Default: started, Choices: []string{started, stopped, restarted, absent, frozen},
			Doc: "The state to leave the instance in. `restarted` starts one that is stopped."},
		option.Option{Name: "type", Default: "container", Choices: []string{"container", "virtual-machine"}, Doc: "What to create."},
		option.Option{Name: "source", Type: option.Dict,
			Doc: "What to create the instance from, as in LXD's API: `{type: image, alias: debian/12}`, say. " +
				"An image on a named remote is `alias: REMOTE:ALIAS`, or has the remote's name in `server` or `remote`. " +
				"On LXD 6.10 and later, `image_registry` names one of the server's image registries."},
		option.Option{Name: "config", Type: option.Dict,
			Doc: "Settings to hold. Other keys are left alone. Numbers and booleans need no quotes, and a null unsets a key."},
		option.Option{Name: "ignore_volatile_options", Type: option.Bool, Default: false,
			Doc: "Apply the `volatile.*` keys in `config` only when the instance is created."},
		option.Option{Name: "devices", Type: option.Dict, Doc: "All of the instance's own devices, each a mapping of settings under its name. Unset, they are left alone."},
		option.Option{Name: "profiles", Type: option.List, Elements: option.Str, Doc: "All of the instance's profiles, in order. Unset, they are left alone."},
		option.Option{Name: "ephemeral", Type: option.Bool,
			Doc: "Whether LXD deletes the instance when it stops. `state: stopped` then creates it anew if the task has `source`, and else leaves it absent."},
		option.Option{Name: "architecture", Doc: "The instance's architecture, such as `x86_64`."},
		option.Option{Name: "target", Doc: "The cluster member to create the instance on."},
		projectOption,
		option.Option{Name: "timeout", Type: option.Int, Default: 30, Doc: "Seconds to wait for a change of state, and again for addresses."},
		option.Option{Name: "force_stop", Type: option.Bool, Default: false, Doc: "Stop and restart by killing the instance, not by asking it to shut down."},
		option.Option{Name: "wait_for_ipv4_addresses", Type: option.Bool, Default: false,
			Doc: "Wait until each of a started instance's network devices has an IPv4 address, and fail if that outlasts `timeout`."},
		option.Option{Name: "wait_for_container", Type: option.Bool, Default: false,
			Doc: "Also wait for what others are doing to the instance when the task has nothing to change. The task's own operations are always waited for."},
	),
	Examples: `- name: Run a container on a named remote
  gopack.core.lxd_container:
    name: hostb:web
    source:
      alias: ubuntu:24.04
    config:
      boot.autostart: true
      limits.cpu: 2
    wait_for_ipv4_addresses: true

- name: Delete a container on this host
  gopack.core.lxd_container:
    name: old
    state: absent
    force_stop: true
`,
	Returns: []module.Return{
		{Name: "old_state", Type: option.Str, Doc: "`started`, `stopped`, `frozen`, `absent` or `error`, before the task."},
		{Name: "actions", Type: option.List,
			Doc: "What was done, of `create`, `apply_instance_configs`, `start`, `stop`, `restart`, `freeze`, `unfreeze` and `delete`."},
		{Name: "addresses", Type: option.Dict, When: "wait_for_ipv4_addresses is set and state is started or restarted", Doc: "Each interface's IPv4 addresses."},
		{Name: "log_verbosity", Type: option.Int, Doc: "Ansible's verbosity."},
		logsReturn,
	},
	Logic: module.Converges(convergeInstance),
}

type instanceOptions struct {
	serverOptions
	Name, State, Type, Architecture, Target, Project string
	Source, Config, Devices                          *value.Dict
	Profiles                                         []string
	Ephemeral                                        *bool
	Timeout                                          int
	IgnoreVolatileOptions, ForceStop                 bool
	WaitForIPv4Addresses, WaitForContainer           bool

	config  settings
	devices devices
}

// Validate converts the settings and the devices, and gives the architecture the name that the server uses.
func (o *instanceOptions) Validate() (err error) {
	if o.State == absent {
		return nil
	}
	if o.config, err = readSettings("config", o.Config); err != nil {
		return err
	}
	if o.devices, err = readDevices(o.Devices); err != nil || o.Architecture == "" {
		return err
	}
	id, err := osarch.ArchitectureId(o.Architecture)
	if err != nil {
		return fmt.Errorf("architecture: %w", err)
	}
	o.Architecture, err = osarch.ArchitectureName(id)
	return err
}

// instanceTask is one run of lxd_container.
type instanceTask struct {
	*task
	options *instanceOptions
	// addresses holds each interface's IPv4 addresses, once they have been read.
	addresses map[string][]string
}

// newInstanceTask returns a task that holds the instance's lock, and recovers from a change to it that was cut off.
func newInstanceTask(call *module.Call, name, project string) *task {
	t := &task{Call: call, kind: "instance", fullName: &name, project: project}
	t.undoers = []converge.AnyUndoer{t.settingsUndoer()}
	return t
}

func convergeInstance(call *module.Call, o *instanceOptions) error {
	t := &instanceTask{task: newInstanceTask(call, o.Name, o.Project), options: o}
	hideSecrets(call, o.config)
	err := t.runToState(&o.serverOptions, o.State, t.plan)
	if t.addresses != nil {
		call.Result["addresses"] = t.addresses
	}
	call.Result["log_verbosity"], _ = call.Settings.Get("verbosity").(int64)
	return err
}
