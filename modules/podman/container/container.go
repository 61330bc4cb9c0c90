// Package container holds podman_container, podman_containers and podman_container_exec.
package container

import (
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
	"gopack/modules/podman/generate"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/workload"
)

var optionTable = slices.Concat(option.Table{
	{Name: "name", Required: true, Doc: "The container's name."},
	{Name: "state", Default: "started", Choices: []string{"absent", "present", "stopped", "started", "healthy", "created", "quadlet"},
		Doc: "`started` makes the container match the task and run; `healthy` also waits for its health check. " +
			"`present` and `created` make it match, and leave it running only if it ran. " +
			"`stopped` stops it, or creates it if it is missing, and never replaces it. `quadlet` writes a Quadlet file instead."},
	{Name: "image", Doc: "The image. Without it, an existing container is only started, stopped or removed."},
	{Name: "command", Type: option.Raw, Doc: "The command: a list of words, or text that is split as a shell would, with nothing expanded."},
	{Name: "cmd_args", Type: option.List, Elements: option.Str, SecretsIn: common.PasswordsInArguments,
		Doc: "Further arguments for `podman run`, a word each. They are compared like the other options."},
	{Name: "image_strict", Type: option.Bool, Default: true, PeerDefault: false,
		Doc: "Replace the container when its image's tag has moved to another image. If false, that only gets a warning."},
	{Name: "recreate", Type: option.Bool, Default: false,
		Doc: "Replace the container even if nothing differs, and even if that removes containers that depend on it."},
	{Name: "force_restart", Aliases: []string{"restart"}, Type: option.Bool, Default: false,
		Doc: "Restart the container even if nothing differs."},
	{Name: "settle_time", Type: option.Float,
		Doc: "The seconds for which a new container must not fail. Unset, a replacement gets one second, and a first container is not watched."},
	{Name: "healthy_wait_timeout", Type: option.Float, Default: 300,
		Doc: "The seconds that `state: healthy` waits for the health check to pass. With 0 there is no limit."},
	{Name: "detach", Type: option.Bool, Default: true, Doc: "If false, wait for the container to end and return its output."},
	{Name: "stop_time", Doc: "The seconds to wait before a kill when this task stops the container."},
	{Name: "restart_time", Doc: "The seconds to wait before a kill when this task restarts the container."},
	{Name: "delete_time", Doc: "The seconds to wait before a kill when this task removes a running container."},
	{Name: "delete_depend", Type: option.Bool, Doc: "When removing it, also remove the containers that depend on it."},
	{Name: "delete_volumes", Type: option.Bool, Doc: "When removing or replacing it, also remove its anonymous volumes."},
	{Name: "force_delete", Type: option.Bool, Default: true, Doc: "With `state: absent`, remove it even if it runs."},
	generate.Option,
	common.ExecutableOption,
	{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `podman_version`."},
}, flagTable.Options(), quadlet.ContainerTable())

var rules = []option.Rule{option.Exclusive("no_hosts", "etc_hosts")}

// Module is podman_container.
var Module = &module.Module{
	Name:      "podman_container",
	Peers:     []string{"containers.podman.podman_container"},
	Group:     "podman",
	Stateless: true,
	Options:   optionTable,
	Rules:     rules,
	Summary:   "Run a Podman container, and replace it safely when its settings change",
	Description: []string{
		"Compares the task with the command that made the container, by meaning, and with its image, env files and secrets. " +
			"A container made by hand or by another module is adopted without a restart.",
		"A replacement keeps the old container until the new one runs, and puts it back if the new one fails. Writes to volumes are not undone.",
	},
	Examples: `- name: Run a web server, and keep the old one unless the new one is healthy
  gopack.core.podman_container:
    name: web
    image: localhost/web:2
    state: healthy
    publish: ["8080:80"]
    network: ["lan:alias=www"]
    env:
      MODE: production
    healthcheck: wget -q -O /dev/null http://localhost/

- name: Run it as a service
  gopack.core.podman_container:
    name: web
    image: localhost/web:2
    state: quadlet
    quadlet_state: started

- name: Remove it
  gopack.core.podman_container:
    name: web
    state: absent
`,
	Returns: append([]module.Return{
		{Name: "container", Type: option.Dict, Doc: "What `podman container inspect` says. Empty if there is no container."},
	}, workload.Returns...),
	Logic: module.Converges(run),
}

func run(call *module.Call, o *options) error {
	t, err := newTask(call, call.Args, o, podman.New(call.Host, o.Executable))
	var outcome converge.Outcome
	if err == nil && o.State != "quadlet" {
		call.Result["podman_quadlet"] = quadlet.Text(call, t.quadletTask())
		err = common.ReportVersion(call.Result, t.client, o.Debug)
	}
	if err == nil {
		outcome, err = t.converge()
	}
	common.Report(call.Result, t.client, outcome)
	call.Result["stdout"], call.Result["stderr"] = t.output.Stdout, t.output.Stderr
	call.Result["container"], call.Result["podman_systemd"] = t.facts(), t.unitTexts
	if t.reason != "" {
		call.Result["reason"] = t.reason
	}
	return err
}
