package pod

import (
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

// differences lists the options in which the pod is not as the task wants it.
func (t *task) differences(pod *podman.Pod) (found converge.Differences) {
	if stored, err := grammar.ParseStored(pod.CreateCommand, true); err != nil {
		var unknown []string
		if found, unknown = inspectedSettings(pod, t.wanted).Compare(flagTable, t.wanted); len(found) == 0 {
			workload.WarnNotCompared(t.call, "the pod "+t.Name, err, unknown)
		}
	} else {
		for _, flag := range grammar.Differing(stored, t.wanted) {
			if !t.hasSameEffect(flag, stored, pod) {
				found = append(found, workload.FlagDifference(flagTable, flag, stored, t.wanted))
			}
		}
	}
	if slices.Contains(found.Options(), "label_file") {
		return found
	}
	labels := workload.EntryFiles{
		Paths: t.wanted.Values["label-file"], Created: pod.Created, Have: pod.Labels,
		Overrides: t.wanted.Values["label"], BuiltIn: []string{podman.UnitLabel},
	}
	return append(found, labels.Compare("label_file")...)
}

// hasSameEffect reports a differing flag that a generated unit has added, or that only names the default network.
func (t *task) hasSameEffect(flag string, stored *grammar.Command, pod *podman.Pod) bool {
	madeByUnit := stored.On("replace") && stored.Last("infra-conmon-pidfile") != ""
	if madeByUnit && slices.Contains([]string{"exit-policy", "infra-conmon-pidfile", "pod-id-file"}, flag) {
		return true
	}
	meaning := strings.Join(t.wanted.Meaning(flag), ",")
	return flag == "network" && stored.Values[flag] == nil && (meaning == "bridge" || meaning == "podman") &&
		slices.Equal(pod.InfraConfig.Networks, []string{"podman"})
}

// inspectedSettings is for a pod whose stored command cannot be read.
func inspectedSettings(pod *podman.Pod, wanted *grammar.Command) workload.Settings {
	infra := pod.InfraConfig
	settings := workload.Settings{
		"label": {Values: common.Pairs(pod.Labels)}, "hostname": {Values: []string{pod.Hostname}},
		"dns": {Values: infra.DNSServer}, "dns-search": {Values: infra.DNSSearch}, "add-host": {Values: infra.HostAdd},
	}
	settings.AddPorts(infra.PortBindings, wanted)
	// A setting that the task does not give may have come from a member that made the pod with `--pod new:NAME`.
	maps.DeleteFunc(settings, func(flag string, _ workload.Setting) bool { return wanted.Values[flag] == nil })
	return settings
}
