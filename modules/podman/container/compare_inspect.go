package container

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

// compareWithInspect is for a container whose stored command cannot be compared with the task. cause says why not.
func (t *task) compareWithInspect(seen observation, cause error) (found converge.Differences) {
	have, want := seen.container.Config.Cmd, commandOrDefault(t.wanted, seen.image)
	if (seen.image.ID == seen.container.Image || len(t.words) > 0) && len(want) > 0 && !slices.Equal(have, want) {
		found.Add("command", workload.ListOrNil(have), workload.ListOrNil(t.words))
	}
	settings := inspectedSettings(seen.container, t.wanted)
	var unread []string
	if t.cmdArgsErr != nil {
		// A flag that the task seems to lack may be among the arguments that could not be read.
		for flag, setting := range settings {
			settings[flag] = workload.Setting{Values: setting.Values}
		}
		unread = []string{"cmd_args"}
	}
	differences, unknown := settings.Compare(flagTable, t.wanted)
	if found = append(found, differences...); len(found) == 0 {
		workload.WarnNotCompared(t.call, "the container "+t.Name, cause, append(unread, unknown...))
	}
	return found
}

func inspectedSettings(container *podman.Container, wanted *grammar.Command) workload.Settings {
	config, host := container.Config, container.HostConfig
	one := func(item any, exact bool) workload.Setting {
		return workload.Setting{Values: []string{fmt.Sprint(item)}, Exact: exact}
	}
	// A member of a pod inherits some settings from it.
	alone := container.Pod == ""
	settings := workload.Settings{
		"env": {Values: config.Env}, "label": {Values: common.Pairs(config.Labels)},
		"dns": {Values: host.DNS}, "dns-search": {Values: host.DNSSearch}, "add-host": {Values: host.ExtraHosts},
		"hostname": one(config.Hostname, false), "user": one(config.User, false), "workdir": one(config.WorkingDir, false),
		"stop-signal": one(config.StopSignal, false), "stop-timeout": one(config.StopTimeout, false),
		"tty": one(config.Tty, true), "interactive": one(config.OpenStdin, true),
		"privileged": one(host.Privileged, true), "read-only": one(host.ReadonlyRootfs, true),
		"rm": one(host.AutoRemove, false), "memory": one(host.Memory, alone), "cpu-shares": one(host.CPUShares, false),
	}
	if wanted.Last("restart") != "unless-stopped" {
		settings["restart"] = one(fmt.Sprintf("%s:%d", cmp.Or(host.RestartPolicy.Name, "no"), host.RestartPolicy.MaximumRetryCount), alone)
	}
	if alone && !host.PublishAllPorts {
		settings.AddPorts(host.PortBindings, wanted)
	}
	// Podman rewrites a mount's options and a relative source, so only plain mounts can be compared.
	if !slices.ContainsFunc(wanted.Meaning("volume"), func(volume string) bool {
		return strings.HasPrefix(volume, ".") || !strings.HasSuffix(volume, ":") && !strings.HasSuffix(volume, ":ro")
	}) {
		settings["volume"] = workload.Setting{Values: mountedVolumes(container)}
	}
	if !slices.ContainsFunc(wanted.Meaning("network"), func(network string) bool { return strings.Contains(network, ":") || network == "private" }) {
		settings["network"] = workload.Setting{Values: append(slices.Sorted(maps.Keys(container.NetworkSettings.Networks)), host.NetworkMode)}
	}
	return settings
}

func mountedVolumes(container *podman.Container) (volumes []string) {
	for _, mount := range container.Mounts {
		source, mode := mount.Source, "ro"
		if mount.Type == "volume" {
			source = mount.Name
		}
		if mount.RW {
			mode = "rw"
		}
		volumes = append(volumes, source+":"+mount.Destination+":"+mode)
	}
	return volumes
}
