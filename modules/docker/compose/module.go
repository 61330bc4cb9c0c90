// Package compose holds docker_compose_v2, which drives the host's `docker compose`.
package compose

import (
	"fmt"
	"strconv"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/docker/common"
)

// Module is docker_compose_v2.
var Module = &module.Module{
	Name: "docker_compose_v2", Peers: []string{"community.docker.docker_compose_v2"}, Group: "docker",
	Summary: "Bring a Docker Compose project up or down",
	Description: []string{
		"Runs the host's `docker compose`, version 2.18 or later. `changed` and `actions` come from the project's containers, networks, " +
			"volumes and images before and after, and not from what Compose prints.",
		"Check mode asks Compose for a dry run. It cannot tell whether a pull or a build would give a newer image.",
	},
	Options: common.WithCLIOptions(option.Table{
		{Name: "project_src", Type: option.Path, Doc: "The project's folder on the host."},
		{Name: "definition", Type: option.Dict, Private: true, Doc: "In place of `project_src`: the content of a Compose file."},
		{Name: "project_name", Doc: "The project's name. Unset, Compose takes it from the file or the folder."},
		{Name: "files", Type: option.List, Elements: option.Path, Doc: "The Compose files, from `project_src`."},
		{Name: "env_files", Type: option.List, Elements: option.Path, Doc: "Files to read in place of `.env`, from `project_src`."},
		{Name: "profiles", Type: option.List, Elements: option.Str, Doc: "The profiles to turn on."},
		{Name: "check_files_existing", Type: option.Bool, Default: true,
			Doc: "Without `files`, fail if `project_src` has no Compose file of a usual name. Turn it off if `COMPOSE_FILE` names one."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present", "stopped", "restarted"},
			Doc: "`present` is `up`, and `absent` is `down`. `stopped` creates the containers and stops them. `restarted` restarts those that exist."},
		{Name: "services", Type: option.List, Elements: option.Str, Doc: "The services to act on. Unset, all."},
		{Name: "dependencies", Type: option.Bool, Default: true, Doc: "Also act on the services that those depend on."},
		{Name: "scale", Type: option.Dict, Doc: "How many containers to run, by the service's name."},
		{Name: "pull", Default: "policy", Choices: []string{"always", "missing", "never", "policy"}, Doc: "When to pull. `policy` leaves it to the Compose file."},
		{Name: "build", Default: "policy", Choices: []string{"always", "never", "policy"}, Doc: "When to build. `policy` leaves it to the Compose file."},
		{Name: "ignore_build_events", Type: option.Bool, Default: true, Doc: "If false, a build counts as a change even if no container is replaced."},
		{Name: "recreate", Default: "auto", Choices: []string{"always", "never", "auto"}, Doc: "When to replace a container. `auto` does if its settings or image differ."},
		{Name: "renew_anon_volumes", Type: option.Bool, Default: false, Doc: "Give a replaced container new anonymous volumes."},
		{Name: "remove_orphans", Type: option.Bool, Default: false, Doc: "Remove the containers of services that the project no longer has."},
		{Name: "remove_images", Choices: []string{"all", "local"}, Doc: "With `state: absent`, remove all the services' images, or those that have no name of their own."},
		{Name: "remove_volumes", Type: option.Bool, Default: false, Doc: "With `state: absent`, remove the project's volumes with their data."},
		{Name: "timeout", Type: option.Int, Doc: "How many seconds a container may take to stop."},
		{Name: "wait", Type: option.Bool, Default: false, Doc: "Wait until the containers run and are healthy."},
		{Name: "wait_timeout", Type: option.Int, Doc: "The most seconds to wait for that."},
		{Name: "assume_yes", Type: option.Bool, Default: false, Doc: "Answer yes if Compose asks, as before it replaces a volume. Needs Compose 2.32."},
	}),
	Rules: []option.Rule{
		option.Exclusive("definition", "project_src"), option.Exclusive("definition", "files"),
		option.OneOf("definition", "project_src"), option.Needs("definition", "project_name"),
	},
	Examples: "- name: Run the shop\n  gopack.core.docker_compose_v2:\n    project_src: /srv/shop\n    wait: true\n",
	Returns: []module.Return{
		{Name: "actions", Type: option.List, Doc: "What was done: `what` kind of thing, its `id`, and a `status` such as `Creating` or `Recreate`."},
		{Name: "containers", Type: option.List, Doc: "What `docker compose ps --all` shows."},
		{Name: "images", Type: option.List, Doc: "What `docker compose images` shows."},
		{Name: "stdout", When: "if there is any", Doc: "What Compose printed."},
		{Name: "stderr", When: "if there is any", Doc: "Its progress and its errors."},
		{Name: "cmd", When: "if Compose fails", Doc: "The command that failed."},
		{Name: "rc", Type: option.Int, When: "if Compose fails", Doc: "Its exit status."},
	},
	Logic: module.Converges(run),
}

type options struct {
	docker.CLISettings
	ProjectSrc, ProjectName, State, Pull, Build, Recreate, RemoveImages string
	Files, EnvFiles, Profiles, Services                                 []string
	Definition, Scale                                                   *value.Dict
	Timeout, WaitTimeout                                                *int
	CheckFilesExisting, Dependencies, IgnoreBuildEvents, Wait           bool
	RenewAnonVolumes, RemoveOrphans, RemoveVolumes, AssumeYes           bool
}

func (o *options) Validate() error {
	for service, count := range o.Scale.All() {
		if number, err := strconv.Atoi(value.Str(count)); err != nil || number < 0 {
			return fmt.Errorf("the value %s for `scale[%s]` is not an integer of 0 or more", value.Repr(count), service)
		}
	}
	return nil
}

// arguments collects the words of a command.
type arguments []string

func (a *arguments) addIf(wanted bool, words ...string) {
	if wanted {
		*a = append(*a, words...)
	}
}

func (a *arguments) addNumber(flag string, number *int) {
	if number != nil {
		*a = append(*a, flag, strconv.Itoa(*number))
	}
}

// up returns the command that creates the containers. A dry run starts none, because it would wait for ever for one that has to finish.
// It neither pulls nor builds what the host has, because it would take the result for a new image.
func (o *options) up(start, dryRun bool) []string {
	args := arguments{"up", "--detach", "--quiet-pull"}
	args.addIf(o.Pull != "policy" && (!dryRun || o.Pull != "always"), "--pull", o.Pull)
	args.addIf(o.Build == "always" && !dryRun, "--build")
	args.addIf(o.Build == "never", "--no-build")
	args.addIf(o.Recreate == "always", "--force-recreate")
	args.addIf(o.Recreate == "never", "--no-recreate")
	args.addIf(o.RemoveOrphans, "--remove-orphans")
	args.addIf(o.RenewAnonVolumes, "--renew-anon-volumes")
	args.addIf(!o.Dependencies, "--no-deps")
	args.addIf(o.AssumeYes, "-y")
	for _, pair := range common.Pairs(common.Texts(o.Scale), "=") {
		args = append(args, "--scale", pair)
	}
	if args.addIf(!start || dryRun, "--no-start"); start && !dryRun && o.Wait {
		args = append(args, "--wait")
		args.addNumber("--wait-timeout", o.WaitTimeout)
	}
	return o.finish(args, dryRun)
}

// commands returns what to run for the task's state.
func (o *options) commands(dryRun bool) [][]string {
	switch o.State {
	case "present":
		return [][]string{o.up(true, dryRun)}
	case "stopped":
		return [][]string{o.up(false, dryRun), o.finish(arguments{"stop"}, dryRun)}
	case "restarted":
		args := arguments{"restart"}
		args.addIf(!o.Dependencies, "--no-deps")
		return [][]string{o.finish(args, dryRun)}
	}
	args := arguments{"down"}
	args.addIf(o.RemoveOrphans, "--remove-orphans")
	args.addIf(o.RemoveImages != "", "--rmi", o.RemoveImages)
	args.addIf(o.RemoveVolumes, "--volumes")
	return [][]string{o.finish(args, dryRun)}
}

func (o *options) finish(args arguments, dryRun bool) []string {
	args.addNumber("--timeout", o.Timeout)
	args.addIf(dryRun, "--dry-run")
	return append(append(args, "--"), o.Services...)
}
