package docker

import (
	"slices"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/container"
)

// Container is docker_container.
var Container = &module.Module{
	Name:    "docker_container",
	Peers:   []string{"community.docker.docker_container"},
	Group:   "docker",
	Summary: "Manage a Docker container",
	Description: []string{
		"Creates, starts, stops and removes a container. The options that a task gives are compared with `docker inspect`, " +
			"allowing for what the image supplies; `comparisons` says how strictly.",
		"Limits, the restart policy and networks are changed in place. For anything else the container is replaced: " +
			"the old one is kept until the new one has started, and comes back if it fails.",
	},
	Options: withSharedOptions(slices.Concat(containerControls, optionsOf(containerFields))),
	Rules:   []option.Rule{option.NeedsIf("state", "present", "image"), option.Needs("log_options", "log_driver"), option.Needs("restart_retries", "restart_policy")},
	Lacks:   []string{"kernel_memory"},
	Examples: `
- name: Run a web server, and wait until it is healthy
  gopack.core.docker_container:
    name: web
    image: nginx:1.27
    state: healthy
    published_ports: ["8080:80"]
    volumes: ["/srv/www:/usr/share/nginx/html:ro"]
    restart_policy: unless-stopped
    healthcheck:
      test: curl -f http://localhost/
      interval: 5s

- name: Run a job and keep its output
  gopack.core.docker_container:
    name: migrate
    image: app:2
    command: [app, migrate]
    detach: false
    cleanup: true
  register: migration
`,
	Returns: []module.Return{
		{Name: "container", Type: option.Dict,
			Doc: "What `docker inspect` shows, or nothing if there is no container. With `detach: false`, `Output` holds what it wrote."},
		{Name: "ansible_facts", Type: option.Dict, When: "there is a container", Doc: "The same again as `docker_container`, where older roles read it."},
		{Name: "status", Type: option.Int, When: "the container ran with `detach: false`", Doc: "Its exit status."},
		actionsReturn,
	},
	Logic: module.Converges(runContainer),
}

// containerControls are the options that say what to do, not what the container is.
var containerControls = option.Table{
	{Name: "name", Required: true, Doc: "The container's name."},
	{Name: "state", Default: "started", Choices: []string{"absent", "present", "healthy", "started", "stopped"},
		Doc: "`present` neither starts nor stops it. `healthy` is `started`, and waits for its health check if it has one."},
	{Name: "image", Doc: "The image, by name or ID. Without it, a container that has to be replaced keeps its image and all that the task does not set."},
	{Name: "pull", Type: option.Raw, Default: "missing",
		Doc: "When to pull the image: `never`, `missing` (or false) or `always` (or true). The credentials are those of `docker login`."},
	{Name: "pull_check_mode_behavior", Default: "image_not_present", Choices: []string{"image_not_present", "always"},
		Doc: "When check mode counts `pull: always` as a change."},
	{Name: "platform", Doc: "The platform that the image must be built for, such as `linux/arm64`. Needs API 1.41."},
	{Name: "comparisons", Type: option.Dict,
		Doc: "For an option, or `*` for all: `strict`, `ignore` or `allow_more_present`. " +
			"Sets and mappings allow more by default, `stop_timeout` is ignored, and the rest are strict."},
	{Name: "image_comparison", Default: "desired-image", Choices: []string{"desired-image", "current-image"},
		Doc: "Which image's variables, labels, ports and volumes the container is expected to have."},
	{Name: "image_label_mismatch", Default: "ignore", Choices: []string{"ignore", "fail"},
		Doc: "What to do when `labels` is strict and leaves out a label that comes with the image."},
	{Name: "image_name_mismatch", Default: "recreate", Choices: []string{"ignore", "recreate"},
		Doc: "What to do when the container has the right image under another name."},
	{Name: "recreate", Type: option.Bool, Default: false, Doc: "Replace the container even if nothing differs."},
	{Name: "restart", Type: option.Bool, Default: false, Doc: "Restart the container if it is running."},
	{Name: "paused", Type: option.Bool, Doc: "Whether a started container should be paused."},
	{Name: "settle_time", Type: option.Float, Default: container.DefaultSettle.Seconds(), PeerDefault: 0,
		Doc: "Seconds for which a container must not fail after it is started."},
	{Name: "healthy_wait_timeout", Type: option.Float, Default: 300, Doc: "Seconds that `state: healthy` waits. 0 is no limit."},
	{Name: "removal_wait_timeout", Type: option.Float, Doc: "Seconds to wait for a container that is being removed. Unset, `timeout`."},
	{Name: "force_kill", Aliases: []string{"forcekill"}, Type: option.Bool, Default: false, Doc: "Stop the container with `kill_signal`."},
	{Name: "kill_signal", Doc: "The signal for `force_kill`. Unset, `SIGKILL`."},
	{Name: "keep_volumes", Type: option.Bool, Default: true, Doc: "Keep the anonymous volumes of a container that is removed."},
	{Name: "cleanup", Type: option.Bool, Default: false, Doc: "With `detach: false`, remove the container when it has ended."},
	{Name: "output_logs", Type: option.Bool, Default: false, Doc: "With `detach: false`, copy the container's output to the host's system log."},
	{Name: "command_handling", Default: "correct", Choices: []string{"compatibility", "correct"},
		Doc: "`compatibility` joins a list in `command` or `entrypoint` with spaces, and splits it again."},
	{Name: "container_default_behavior", Default: "no_defaults", Choices: []string{"compatibility", "no_defaults"},
		Doc: "`compatibility` makes `detach` default to true, `memory` to 0, and `auto_remove`, `init`, `interactive`, `paused`, `privileged`, `read_only` and `tty` to false."},
	{Name: "networks_cli_compatible", Type: option.Bool, Default: true,
		Doc: "Use the first of `networks` in place of the default bridge, as `docker run --network` does."},
	{Name: "default_host_ip", Doc: "The address for published ports that name none. Empty text leaves the choice to Docker."},
}
