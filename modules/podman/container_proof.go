package podman

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/replace"
	"gopack/modules/podman/grammar"
)

// proof is what inspect shows of a flag, for a container or pod whose command cannot be read.
type proof struct {
	values []string
	// whole reports that the values can only have come from the flag, so that its removal shows too.
	// Otherwise they are mixed with the image's and Podman's own, and prove only what the task does say.
	whole bool
}

// compareWithProofs records what the proofs show to differ, and warns of the flags that they cannot judge.
func compareWithProofs(call *module.Call, found *replace.Differences, subject string, cause error,
	table flagTable, wanted *grammar.Command, proofs map[string]proof, unjudged []string,
) {
	actual := &grammar.Command{Pod: wanted.Pod, Values: map[string][]string{}}
	for _, flag := range slices.Sorted(maps.Keys(proofs)) {
		actual.Values[flag] = proofs[flag].values
		have, want := actual.Meaning(flag), wanted.Meaning(flag)
		if flag == "env" {
			// A bare name takes its value from whoever made the container.
			want = slices.DeleteFunc(want, func(entry string) bool { return !strings.Contains(entry, "=") })
		}
		switch missing := lacking(want, have); {
		case proofs[flag].whole && !slices.Equal(have, want):
			found.Add(table.optionFor(flag), actual.Shown(flag), wanted.Shown(flag))
		case len(missing) > 0 && flag == "env":
			// The present values may have come from a secret.
			found.Add("env", nil, missing)
		case len(missing) > 0:
			found.Add(table.optionFor(flag), actual.Shown(flag), wanted.Shown(flag))
		}
	}
	for _, flag := range wanted.Settings() {
		if _, proved := proofs[flag]; !proved && flag != "env-file" && flag != "label-file" {
			unjudged = append(unjudged, table.optionFor(flag))
		}
	}
	if len(*found) == 0 {
		call.Warn("The command that made %s cannot be compared with the task (%v), so only what `podman inspect` shows was. "+
			"Not compared: %s. Run the task once with `recreate: true` to be sure.",
			subject, cause, strings.Join(append(unjudged, "options that were removed"), ", "))
	}
}

func (t *containerTask) compareWithInspect(found *replace.Differences, seen containerSurvey, cause error) {
	have := textsOfArray(seen.container.Get("Config.Cmd"))
	sameImage := seen.image.Get("Id").Str == seen.container.Get("Image").Str
	if want := commandOrDefault(t.wanted, seen.image); (sameImage || len(t.command) > 0) && len(want) > 0 && !slices.Equal(have, want) {
		found.Add("command", listOrNil(have), listOrNil(t.command))
	}
	proofs := containerProofs(seen.container, t.wanted)
	var unjudged []string
	if t.unread != nil {
		// Whatever the task seems to lack may be among the arguments that could not be read.
		for flag, shown := range proofs {
			proofs[flag] = proof{values: shown.values}
		}
		unjudged = append(unjudged, "cmd_args")
	}
	compareWithProofs(t.call, found, "the container "+t.name, cause, containerFlags, t.wanted, proofs, unjudged)
}

func containerProofs(container gjson.Result, wanted *grammar.Command) map[string]proof {
	config, host := container.Get("Config"), container.Get("HostConfig")
	text := func(item gjson.Result, whole bool) proof { return proof{[]string{item.String()}, whole} }
	list := func(item gjson.Result) proof { return proof{values: textsOfArray(item)} }
	alone := container.Get("Pod").Str == ""
	proofs := map[string]proof{
		"env": list(config.Get("Env")), "label": {values: sortedPairs(textsOfObject(config.Get("Labels")))},
		"hostname": text(config.Get("Hostname"), false), "user": text(config.Get("User"), false),
		"workdir": text(config.Get("WorkingDir"), false), "stop-signal": text(config.Get("StopSignal"), false),
		"stop-timeout": text(config.Get("StopTimeout"), false), "tty": text(config.Get("Tty"), true),
		"interactive": text(config.Get("OpenStdin"), true), "privileged": text(host.Get("Privileged"), true),
		"read-only": text(host.Get("ReadonlyRootfs"), true), "rm": text(host.Get("AutoRemove"), false),
		"memory": text(host.Get("Memory"), alone), "cpu-shares": text(host.Get("CpuShares"), false),
		"dns": list(host.Get("Dns")), "dns-search": list(host.Get("DnsSearch")), "add-host": list(host.Get("ExtraHosts")),
	}
	if policy := host.Get("RestartPolicy"); wanted.Last("restart") != "unless-stopped" {
		proofs["restart"] = proof{[]string{policy.Get("Name").Str + ":" + policy.Get("MaximumRetryCount").String()}, alone}
	}
	if alone && !host.Get("PublishAllPorts").Bool() {
		addPortProof(proofs, host.Get("PortBindings"), wanted)
	}
	// Podman rewrites a mount's options and a relative source, so only plain mounts can be proved.
	if !slices.ContainsFunc(wanted.Meaning("volume"), func(volume string) bool {
		return strings.HasPrefix(volume, ".") || !strings.HasSuffix(volume, ":") && !strings.HasSuffix(volume, ":ro")
	}) {
		proofs["volume"] = proof{values: mountedVolumes(container)}
	}
	if !slices.ContainsFunc(wanted.Meaning("network"), func(network string) bool { return strings.Contains(network, ":") || network == "private" }) {
		joined := slices.Collect(maps.Keys(container.Get("NetworkSettings.Networks").Map()))
		proofs["network"] = proof{values: append(joined, host.Get("NetworkMode").Str)}
	}
	return proofs
}

// addPortProof adds the published ports, unless the task leaves a host port for Podman to choose.
func addPortProof(proofs map[string]proof, bindings gjson.Result, wanted *grammar.Command) {
	if slices.ContainsFunc(wanted.Meaning("publish"), func(mapping string) bool {
		return strings.HasSuffix(mapping[:max(strings.LastIndexByte(mapping, ':'), 0)], ":")
	}) {
		return
	}
	var mappings []string
	for inside, outside := range bindings.Map() {
		for _, binding := range outside.Array() {
			mappings = append(mappings, strings.TrimPrefix(binding.Get("HostIp").Str+":"+binding.Get("HostPort").Str+":"+inside, ":"))
		}
	}
	slices.Sort(mappings)
	proofs["publish"] = proof{mappings, true}
}

func mountedVolumes(container gjson.Result) (volumes []string) {
	for _, mount := range container.Get("Mounts").Array() {
		source, mode := mount.Get("Source").Str, "ro"
		if mount.Get("Type").Str == "volume" {
			source = mount.Get("Name").Str
		}
		if mount.Get("RW").Bool() {
			mode = "rw"
		}
		volumes = append(volumes, source+":"+mount.Get("Destination").Str+":"+mode)
	}
	return volumes
}
