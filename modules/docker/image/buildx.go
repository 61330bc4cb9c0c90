package image

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/docker/common"
)

// Build is docker_image_build.
var Build = &module.Module{
	Name: "docker_image_build", Peers: []string{"community.docker.docker_image_build"}, Group: "docker",
	Summary:     "Build a Docker image with Buildx",
	Description: []string{"Runs the host's `docker buildx build`. A build that gives the same image again is no change, unless it has other `outputs`."},
	Options: common.WithCLIOptions(slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The image's name, with or without a tag."},
		tagOption,
		{Name: "rebuild", Default: "never", Choices: []string{"never", "always"}, Doc: "Whether to build an image that the host has."},
	}, sharedBuildTable, option.Table{
		{Name: "platform", Type: option.List, Elements: option.Str, Doc: "The platforms to build for."},
		{Name: "secrets", Type: option.List, Elements: option.Dict, Doc: "Secrets that a `RUN --mount=type=secret` can read.", Options: option.Table{
			{Name: "id", Required: true, Doc: "The secret's name in the Dockerfile."},
			{Name: "type", Required: true, Choices: []string{"file", "env", "value"}, Doc: "Where it comes from: `src`, `env` or `value`."},
			{Name: "src", Type: option.Path, Doc: "A file on the host."},
			{Name: "env", Doc: "The name of an environment variable."},
			{Name: "value", Secret: true, Doc: "The secret itself. It never stands on a command line."},
		}, Rules: []option.Rule{
			option.Exclusive("src", "env", "value"),
			option.NeedsIf("type", "file", "src"), option.NeedsIf("type", "env", "env"), option.NeedsIf("type", "value", "value"),
		}},
		{Name: "outputs", Type: option.List, Elements: option.Dict, Doc: "Where the result goes. The image `name` is always made too.", Options: option.Table{
			{Name: "type", Required: true, Choices: []string{"local", "tar", "oci", "docker", "image"}, Doc: "The exporter of Buildx."},
			{Name: "dest", Type: option.Path, Doc: "The file or folder to write."},
			{Name: "context", Doc: "For `docker`, the context to load the image in."},
			{Name: "name", Type: option.List, Elements: option.Str, Doc: "For `image`, its names."},
			{Name: "push", Type: option.Bool, Default: false, Doc: "For `image`, whether to push it."},
		}, Rules: []option.Rule{
			option.NeedsIf("type", "local", "dest"), option.NeedsIf("type", "tar", "dest"), option.NeedsIf("type", "oci", "dest"),
			option.Exclusive("dest", "name"), option.Exclusive("dest", "push"), option.Exclusive("context", "name"), option.Exclusive("context", "push"),
		}},
	})),
	Examples: "- name: Build the web server\n  gopack.core.docker_image_build:\n    name: web:1.4\n    path: /srv/web\n    rebuild: always\n",
	Returns: []module.Return{
		imageReturn, actionReturn,
		{Name: "command", Type: option.List, When: "after a build", Doc: "The arguments of `docker`, with the values of `args` masked."},
		{Name: "stdout", When: "after a build", Doc: "What Buildx printed."},
		{Name: "stderr", When: "after a build", Doc: "The build's log."},
	},
	Logic: module.Converges(runBuild),
}

type buildOptions struct {
	docker.CLISettings
	sharedBuild
	Name, Tag, Rebuild string
	Platform           []string
	Secrets            []struct{ ID, Type, Src, Env, Value string }
	Outputs            []buildOutput
}

type buildOutput struct {
	Type, Dest, Context string
	Name                []string
	Push                bool
}

func runBuild(call *module.Call, o *buildOptions) error {
	n, err := parseName(o.Name, o.Tag)
	if err != nil {
		return err
	} else if n.isID() || n.hasDigest() {
		return errors.New("Image name must not be a digest, but have a tag") //nolint:staticcheck // Plays match the peer's words.
	}
	dir := call.Host.Abs(o.Path)
	dockerfile, err := findDockerfile(dir, o.Dockerfile)
	if err != nil {
		return err
	}
	command, err := o.command(n, dir, dockerfile)
	if err != nil {
		return err
	}
	cli := docker.NewCLI(call.Host, o.CLISettings)
	look := func() (image docker.Image, err error) {
		images, err := cli.Images(n.String())
		if len(images) > 0 {
			image = images[0]
		}
		call.Result["image"] = shown(image)
		return image, err
	}
	outcome, err := call.Converge(converge.Resource{Kind: "image", Name: n.String(), Plan: func() (*converge.Change, error) {
		before, err := look()
		if err != nil || (before.ID != "" && o.Rebuild == "never") {
			return nil, err
		}
		change := &converge.Change{}
		change.Add(fmt.Sprintf("Built image %s from %s", n, o.Path), func() error {
			if err := o.build(call, cli, command, n, dockerfile); err != nil {
				return err
			}
			after, err := look()
			if err == nil && after.ID != "" && after.ID == before.ID && len(o.Outputs) == 0 {
				return converge.ErrUnchanged
			}
			return err
		})
		return change, nil
	}})
	call.Result["actions"] = outcome.Actions
	return err
}

func (o *buildOptions) build(call *module.Call, cli *docker.CLI, command host.Command, n name, dockerfile string) error {
	shownArgs := slices.Clone(command.Argv)
	for i := 1; i < len(shownArgs); i++ {
		if key, _, _ := strings.Cut(shownArgs[i], "="); shownArgs[i-1] == "--build-arg" {
			shownArgs[i] = key + "=" + module.Masked
		}
	}
	secrets := slices.Collect(maps.Values(common.Texts(o.Args)))
	call.HideInLogs(secrets...)
	output, err := cli.Run(command)
	log := module.Redact(output.Stderr, secrets)
	call.Result["command"], call.Result["stdout"], call.Result["stderr"] = shownArgs, module.Redact(output.Stdout, secrets), log
	if errors.As(err, new(*host.ExitError)) {
		log = strings.TrimSpace(log)
		last := strings.LastIndex("\n"+log, "\nERROR: ")
		if last < 0 {
			return buildFailure(n, dockerfile, "", log)
		}
		return buildFailure(n, dockerfile, strings.TrimPrefix(log[last:], "ERROR: "), log[:last])
	}
	return err
}

func (o *buildOptions) command(n name, dir, dockerfile string) (host.Command, error) {
	command := host.Command{Argv: []string{"buildx", "build", "--progress", "plain", "--file", dockerfile}, Changes: true}
	add := func(flag string, values ...string) {
		for _, text := range values {
			if text != "" {
				command.Argv = append(command.Argv, flag, text)
			}
		}
	}
	add("--cache-from", o.CacheFrom...)
	add("--network", o.Network)
	add("--add-host", common.Pairs(common.Texts(o.EtcHosts), ":")...)
	add("--build-arg", common.Pairs(common.Texts(o.Args), "=")...)
	add("--target", o.Target)
	add("--platform", o.Platform...)
	add("--label", common.Pairs(common.Texts(o.Labels), "=")...)
	if o.Pull {
		command.Argv = append(command.Argv, "--pull")
	}
	if o.Nocache {
		command.Argv = append(command.Argv, "--no-cache")
	}
	if o.ShmSize != "" {
		count, err := common.Bytes("shm_size", o.ShmSize)
		if err != nil {
			return command, err
		}
		add("--shm-size", strconv.FormatInt(count, 10))
	}
	for i, secret := range o.Secrets {
		switch variable := fmt.Sprintf("GOPACK_BUILD_SECRET_%d", i); secret.Type {
		case "file":
			add("--secret", fields("id", secret.ID, "type", "file", "src", secret.Src))
		case "env":
			add("--secret", fields("id", secret.ID, "type", "env", "env", secret.Env))
		default:
			command.Env = append(command.Env, variable+"="+secret.Value)
			add("--secret", fields("id", secret.ID, "type", "env", "env", variable))
		}
	}
	if len(o.Outputs) == 0 {
		add("--tag", n.String())
	}
	add("--output", o.outputs(n)...)
	command.Argv = append(command.Argv, "--", dir)
	return command, nil
}

// outputs returns the values of --output. If there are any, one of them makes the task's image.
func (o *buildOptions) outputs(n name) (values []string) {
	makesImage := len(o.Outputs) == 0
	for _, output := range o.Outputs {
		if output.Type != "image" {
			values = append(values, fields("type", output.Type, "dest", output.Dest, "context", output.Context))
			continue
		}
		if len(output.Name) == 0 {
			output.Name = []string{n.String()}
		}
		makesImage = makesImage || slices.Contains(output.Name, n.String())
		values = append(values, fields("type", "image", "name", strings.Join(output.Name, ","), "push", strconv.FormatBool(output.Push)))
	}
	if !makesImage {
		values = append(values, fields("type", "image", "name", n.String()))
	}
	return values
}

// fields returns keys and values as the line of CSV that Buildx reads. An empty value is left out.
func fields(keysAndValues ...string) string {
	var record []string
	for pair := range slices.Chunk(keysAndValues, 2) {
		if pair[1] != "" {
			record = append(record, pair[0]+"="+pair[1])
		}
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{record})
	return strings.TrimSuffix(line.String(), "\n")
}
