package container

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

// changedInputs lists the env files, label files and secrets of a command that no longer hold what the container got.
func changedInputs(client *podman.Client, command *grammar.Command, seen observation) converge.Differences {
	container := seen.container
	ownImage := func() podman.ImageConfig {
		if container.Image != "" && container.Image != seen.image.ID {
			image, _ := inspectImage(client, container.Image)
			return image.Config
		}
		return seen.image.Config
	}
	variables := workload.EntriesByKey(container.Config.Env)
	env := workload.EntryFiles{
		Paths: command.Values["env-file"], Created: container.Created, Have: variables,
		Inherited: func() map[string]string { return workload.EntriesByKey(ownImage().Env) },
		Overrides: slices.Concat(command.Values["env"], command.Values["env-merge"], secretVariables(command)),
		BuiltIn:   builtInVariables(client.Host, command, variables),
	}
	labels := workload.EntryFiles{
		Paths: command.Values["label-file"], Created: container.Created, Have: container.Config.Labels,
		Inherited: func() map[string]string { return ownImage().Labels },
		Overrides: command.Values["label"], BuiltIn: []string{podman.UnitLabel},
	}
	return slices.Concat(env.Compare("env_file"), labels.Compare("label_file"),
		workload.NamesOnly("secrets", replacedSecrets(client, command, seen), " (old data)", " (new data)"))
}

// builtInVariables names those of a container's variables that Podman may have set by itself.
func builtInVariables(h *host.Host, command *grammar.Command, have map[string]string) []string {
	if command.On("env-host") {
		return []string{"*"}
	}
	names := []string{"HOME", "HOSTNAME", "container", "container_uuid", "NOTIFY_SOCKET", "LISTEN_*"}
	usual := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "TERM": "xterm"}
	for _, proxy := range []string{"http_proxy", "https_proxy", "ftp_proxy", "no_proxy"} {
		usual[proxy], usual[strings.ToUpper(proxy)] = h.Getenv(proxy), h.Getenv(strings.ToUpper(proxy))
	}
	for name, text := range usual {
		if have[name] == text {
			names = append(names, name)
		}
	}
	return names
}

// staleInputs is changedInputs for the container's own command, and also reports a tag that has moved. It is for Quadlet's containers.
func staleInputs(client *podman.Client, container *podman.Container, imageStrict bool) (converge.Differences, error) {
	command, err := commandOf(container)
	if err != nil {
		return nil, fmt.Errorf("cannot read the command that made the container %s: %w", container.Name, err)
	}
	seen := observation{container: container}
	if seen.secrets, err = podman.InspectMany[podman.Secret](client, "secret", secretNamesOf(command)...); err != nil {
		return nil, err
	}
	if !command.On("rootfs") {
		if seen.image, err = inspectImage(client, localImageName(command.Image)); err != nil {
			return nil, err
		}
	}
	found := changedInputs(client, command, seen)
	if imageStrict && seen.image.ID != "" && seen.image.ID != container.Image {
		found.Add("image", shortID(container.Image), shortID(seen.image.ID))
	}
	return found, nil
}
