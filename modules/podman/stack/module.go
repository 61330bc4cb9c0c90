// Package stack holds podman_quadlet, which installs a set of Quadlet files as one, and podman_quadlet_info.
package stack

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/stack"
	"gopack/internal/value"
	"gopack/modules/podman/common"
	"gopack/modules/podman/container"
)

// Module is podman_quadlet.
var Module = &module.Module{
	Name: "podman_quadlet", Peers: []string{"containers.podman.podman_quadlet"}, Group: "podman",
	Summary: "Install a set of Quadlet files, and roll its services out and back as one",
	Description: []string{
		"Installs or removes Quadlet files together with the files that they read. It does not need the `podman quadlet` command, " +
			"and keeps the same lists of installed files as that does.",
		"With `quadlet_state: started` it checks the whole set with the host's generator, reloads systemd once, and restarts the services " +
			"that a change reaches, in the order of their dependencies. If one does not start or become healthy, every file and service is put back.",
	},
	Options: option.Table{
		{Name: "state", Default: "present", Choices: []string{"present", "absent"},
			Doc: "Whether the files are installed. A removal stops their services, and leaves networks, volumes and images."},
		{Name: "name", Type: option.List, Elements: option.Str,
			Doc: "With `content`, the name of the set. With `state: absent`, the sets or the Quadlet files to remove; the extension is optional. " +
				"Removing one file of a set removes the whole set."},
		{Name: "src", Doc: "A Quadlet file, a `.quadlets` file or a folder on the host, or a URL. A folder gives its name to the set."},
		{Name: "content", Type: option.Dict, Private: true, Doc: "In place of `src`: the text of each file, by the file's name."},
		{Name: "files", Type: option.List, Elements: option.Str, Doc: "More files on the host, or URLs, to install with the set."},
		{Name: "quadlet_dir", Type: option.Path,
			Doc: "The folder to install in. Unset, it is `/etc/containers/systemd` for root and `~/.config/containers/systemd` for others."},
		{Name: "quadlet_state", Choices: []string{"started", "healthy", "stopped"},
			Doc: "Also check the set, and start or stop its services. Unset, no service is started. " +
				"`healthy` is `started`, and also fails if a service that the change did not reach is unhealthy."},
		{Name: "settle_time", Type: option.Float, Default: 1, Doc: "How many seconds each container must stay up after its start."},
		{Name: "healthy_wait_timeout", Type: option.Float, Default: 300,
			Doc: "How many seconds each container's health check may take to pass. With `0` there is no limit."},
		{Name: "reload_systemd", Type: option.Bool, Default: true, Doc: "Reload systemd if a Quadlet file changes."},
		{Name: "force", Type: option.Bool, Default: true, Doc: "Stop a running service whose file is removed. If false, the task fails instead."},
		{Name: "all", Type: option.Bool, Default: false, Doc: "With `state: absent`, remove every Quadlet in `quadlet_dir`."},
		common.ExecutableOption,
		cmdArgsOption,
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `stdout`, `stderr` and the `_debug` keys."},
	},
	Rules: []option.Rule{option.Exclusive("all", "name"), option.Exclusive("src", "content"), option.Needs("content", "name")},
	Examples: `- name: Run the shop, or keep the former release running if this one fails
  gopack.core.podman_quadlet:
    name: shop
    quadlet_state: started
    content:
      shop.network: "[Network]"
      shop.container: |
        [Container]
        Image=registry.example.com/shop:1.4
        Network=shop.network
        HealthCmd=wget -qO- http://localhost/

- name: Install the files of a folder on the host
  gopack.core.podman_quadlet:
    src: /srv/blog

- name: Stop the shop and remove its files
  gopack.core.podman_quadlet:
    name: shop
    state: absent
`,
	Returns: []module.Return{
		{Name: "actions", Type: option.List, Doc: "What was done, such as `installed quadlets from /srv/blog` or `restarted shop.service`."},
		{Name: "podman_actions", Type: option.List, Doc: "The `podman` commands that changed something, such as a pull."},
		{Name: "quadlets", Type: option.List, Doc: "The `source` that was installed or each `name` that was removed, with its folder as `path`."},
		{Name: "services", Type: option.List, When: "with `state: present`", Doc: "The services that the set makes."},
		{Name: "stdout", When: "with `debug`", Doc: "What the last of those commands printed."},
		{Name: "stderr", When: "with `debug`", Doc: "What the last of those commands printed as errors."},
		{Name: "_debug_spec", Type: option.Dict, When: "with `debug`", Doc: "How the source was read: `mode`, `marker_name`, `desired_files` and `removal_target`."},
		{Name: "_debug_installed_files", Type: option.List, When: "with `debug`", Doc: "The files that the set had before."},
	},
	Logic: module.Converges(run),
}

var cmdArgsOption = option.Option{Name: "cmd_args", Type: option.List, Elements: option.Str,
	Doc: "Global arguments for any `podman` command that the task runs."}

type options struct {
	State, Src, QuadletDir, QuadletState, Executable string
	Name, Files, CmdArgs                             []string
	Content                                          *value.Dict
	SettleTime, HealthyWaitTimeout                   time.Duration
	ReloadSystemd, Force, All, Debug                 bool
}

func (o *options) Validate() error {
	switch present := o.State == "present"; {
	case !present && len(o.Name) == 0 && !o.All:
		return errors.New("for state 'absent', either 'name' or 'all' must be specified")
	case present && o.Src == "" && o.Content == nil:
		return errors.New("state is present but all of the following are missing: src")
	case present && o.Content != nil && len(o.Name) != 1:
		return errors.New("with content, name must be the one name of the set")
	case present && o.QuadletState != "" && !o.ReloadSystemd:
		return errors.New("quadlet_state has to reload systemd; leave reload_systemd out")
	case o.SettleTime < 0 || o.HealthyWaitTimeout < 0:
		return errors.New("settle_time and healthy_wait_timeout must not be negative")
	}
	return checkLocal(o.CmdArgs)
}

// checkLocal declines a task that is meant for another machine's Podman, since we work on this host's files.
func checkLocal(globalArgs []string) error {
	for _, arg := range globalArgs {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains([]string{"--remote", "-r", "--connection", "-c", "--url"}, flag) {
			return module.NotServed("gopack does not manage the Quadlets of a remote Podman (%s in cmd_args)", flag)
		}
	}
	return nil
}

// task is one run of the module.
type task struct {
	*options
	call   *module.Call
	host   *host.Host
	folder *stack.Folder
}

func run(call *module.Call, o *options) (err error) {
	h, scope := call.Host, systemd.OwnScope(call.Host)
	client := podman.New(h, o.Executable)
	client.GlobalArgs = o.CmdArgs
	t := &task{options: o, call: call, host: h, folder: &stack.Folder{
		Podman: client, Settle: o.SettleTime, HealthTimeout: o.HealthyWaitTimeout,
		ChangedInputs: func(c *podman.Container) (converge.Differences, error) { return container.ChangedInputs(client, c) },
	}}
	standard, err := scope.QuadletDir(h)
	if err != nil && o.QuadletDir == "" {
		return err
	}
	t.folder.Dir = h.Abs(cmp.Or(o.QuadletDir, standard))
	call.Result["quadlets"] = []any{}
	if t.folder.Systemd, err = systemd.Open(h, systemd.Settings{Scope: scope, Warn: call.Warn}); err != nil {
		return err
	}
	defer t.folder.Systemd.Close()

	var outcome converge.Outcome
	if o.State == "absent" {
		outcome, err = t.remove()
	} else {
		outcome, err = t.install()
	}
	common.Report(call.Result, client, outcome)
	if !o.Debug {
		delete(call.Result, "stdout")
		delete(call.Result, "stderr")
	}
	return err
}
