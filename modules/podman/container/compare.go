package container

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

// differences lists the options in which the container is not as the task wants it.
func (t *task) differences(seen observation) (found converge.Differences) {
	argv, cmdArgsErr := seen.container.Config.CreateCommand, t.cmdArgsErr
	if cmdArgsErr != nil {
		// Arguments that we cannot read are no difference if the stored command has them word for word.
		if i := indexOfWords(argv, t.CmdArgs); i >= 0 {
			argv, cmdArgsErr = slices.Concat(argv[:i], argv[i+len(t.CmdArgs):]), nil
		}
	}
	stored, err := grammar.ParseStored(argv, false)
	if err == nil && cmdArgsErr == nil {
		found = t.compareCommands(stored, seen)
	} else {
		stored, found = nil, t.compareWithInspect(seen, cmp.Or(err, cmdArgsErr))
		if cmdArgsErr != nil && len(argv) > 0 && !errors.Is(err, grammar.ErrOtherCommand) {
			found.Add("cmd_args", nil, t.CmdArgs)
		}
	}
	found = append(found, t.compareImages(stored, seen)...)
	for _, path := range t.entryFiles() {
		if _, err := os.Stat(path); err != nil && len(found) == 0 {
			t.call.Warn("The container %s cannot be compared with a file that it was made from: %v", t.Name, err)
		}
	}
	if err := common.CheckNoByteOrderMark(t.entryFiles()...); err != nil && len(found) == 0 {
		t.call.Warn("%v.", err)
	}
	for _, difference := range changedInputs(t.client, t.wanted, seen) {
		// If an option names another file or secret, the content differs too. The option is listed only once.
		if !slices.Contains(found.Options(), difference.Option) {
			found = append(found, difference)
		}
	}
	return found
}

// indexOfWords returns where words first stand together in argv, or -1.
func indexOfWords(argv, words []string) int {
	for i := range len(argv) - len(words) + 1 {
		if slices.Equal(argv[i:i+len(words)], words) {
			return i
		}
	}
	return -1
}

func (t *task) compareCommands(stored *grammar.Command, seen observation) (found converge.Differences) {
	sameImage := seen.image.ID == seen.container.Image
	for _, flag := range grammar.Differing(stored, t.wanted) {
		switch {
		case addedByUnit(flag, stored, t.wanted, seen.container):
		case stored.Values[flag] == nil && isHostDefault(flag, t.wanted, seen.container):
		case sameImage && slices.Equal(withoutImageDefaults(flag, stored, seen), withoutImageDefaults(flag, t.wanted, seen)):
		default:
			found = append(found, workload.FlagDifference(flagTable, flag, stored, t.wanted))
		}
	}
	before, after := stored.Args, t.wanted.Args
	if sameImage {
		before, after = commandOrDefault(stored, seen.image), commandOrDefault(t.wanted, seen.image)
	}
	switch {
	case slices.Equal(before, after):
	case len(found) == 0 && t.runsAsPeerSplitIt(stored, seen.container):
		t.call.Warn("The container %s runs with the quotes and backslashes of `command` in its arguments, as containers.podman passes them. "+
			"Its next replacement reads them as a shell would: give `command` as a list to keep them.", t.Name)
	default:
		found.Add("command", workload.ListOrNil(stored.Args), workload.ListOrNil(t.wanted.Args))
	}
	return found
}

// runsAsPeerSplitIt reports a working container whose `command` was split only at spaces, as the Python module splits it.
func (t *task) runsAsPeerSplitIt(stored *grammar.Command, container *podman.Container) bool {
	text, isText := t.Command.(string)
	return isText && slices.Equal(stored.Args, strings.Fields(text)) && container.IsUp() && container.RestartCount == 0
}

// addedByUnit reports a flag that `podman generate systemd --new` or Quadlet sets in its own way.
func addedByUnit(flag string, stored, wanted *grammar.Command, container *podman.Container) bool {
	if container.Config.Labels[podman.UnitLabel] == "" {
		return false
	}
	switch flag {
	case "pod", "pod-id-file":
		// The unit names the pod by a file, so we can only compare whether the container is in a pod.
		return stored.Last("pod-id-file") != "" && (wanted.Last("pod") != "" || wanted.Last("pod-id-file") != "")
	case "restart":
		return stored.Values[flag] == nil
	case "sdnotify":
		return wanted.Values[flag] == nil
	}
	return slices.Contains([]string{"cgroups", "cidfile", "conmon-pidfile", "rm"}, flag)
}

// isHostDefault reports that a flag asks for what the container got without it, from containers.conf or from the kind of host.
func isHostDefault(flag string, wanted *grammar.Command, container *podman.Container) bool {
	config := container.HostConfig
	actual, known := map[string]string{
		"cgroupns": config.CgroupMode, "ipc": config.IpcMode, "log-driver": config.LogConfig.Type,
		"network": config.NetworkMode, "pids-limit": config.PidsLimit.String(),
	}[flag]
	meaning := wanted.Meaning(flag)
	if flag == "network" && actual == "bridge" {
		joined := slices.Collect(maps.Keys(container.NetworkSettings.Networks))
		return slices.Equal(joined, []string{"podman"}) && (slices.Equal(meaning, joined) || slices.Equal(meaning, []string{actual}))
	}
	return known && slices.Equal(meaning, []string{actual})
}

// withoutImageDefaults returns a flag's meaning without the values that only repeat the image's own settings.
func withoutImageDefaults(flag string, command *grammar.Command, seen observation) []string {
	meaning, image := command.Meaning(flag), seen.image.Config
	var repeated []string
	switch flag {
	case "env":
		// An entry that repeats the image's still matters if it overrides one from elsewhere.
		if len(command.Values["env-file"])+len(command.Values["env-merge"])+len(command.Values["unsetenv"]) == 0 &&
			!command.On("env-host") && !command.On("unsetenv-all") {
			return workload.Without(meaning, image.Env)
		}
	case "label":
		// A label file may have given the container another value than the image's.
		inherited := maps.Clone(image.Labels)
		maps.DeleteFunc(inherited, func(key, text string) bool { return seen.container.Config.Labels[key] != text })
		return workload.Without(meaning, common.Pairs(inherited))
	case "expose":
		return workload.Without(meaning, grammar.MeaningOf(flag, slices.Collect(maps.Keys(image.ExposedPorts))...))
	case "entrypoint":
		if image.Entrypoint != nil {
			list, _ := json.Marshal(image.Entrypoint)
			repeated = []string{string(list)}
		}
	case "user":
		if command.Last("userns") == "" {
			repeated = []string{image.User}
		}
	case "workdir":
		repeated = []string{cmp.Or(image.WorkingDir, "/")}
	case "stop-signal":
		if command.Last("systemd") != "always" {
			repeated = []string{cmp.Or(image.StopSignal, "SIGTERM")}
		}
	}
	if slices.Equal(meaning, grammar.MeaningOf(flag, repeated...)) {
		return nil
	}
	return meaning
}

func commandOrDefault(command *grammar.Command, image podman.Image) []string {
	if len(command.Args) == 0 && command.Values["entrypoint"] == nil {
		return image.Config.Cmd
	}
	return command.Args
}

// compareImages compares IDs where it can, and otherwise names. stored may be nil.
func (t *task) compareImages(stored *grammar.Command, seen observation) (found converge.Differences) {
	name := cmp.Or(seen.container.ImageName, seen.container.Rootfs)
	sameName := name == t.Image || name == localImageName(t.Image) || slices.Contains(seen.image.RepoTags, name)
	if stored != nil {
		sameName = sameName || stored.Image == t.Image || t.localImage() != "" && localImageName(stored.Image) == t.localImage()
	}
	switch id, wantedID := seen.container.Image, seen.image.ID; {
	case wantedID != "" && wantedID == id:
		// A unit that makes its own container, and Podman's auto-update, both go by the name.
		goesByName := t.units.New || seen.container.Config.Labels["io.containers.autoupdate"] != ""
		if goesByName && stored != nil && !strings.HasSuffix("/"+name, "/"+t.localImage()) && localImageName(stored.Image) != t.localImage() {
			found.Add("image", stored.Image, t.Image)
		}
	case !sameName:
		found.Add("image", name, t.Image)
	case wantedID == "":
	case t.ImageStrict:
		found.Add("image", name+" "+shortID(id), t.Image+" "+shortID(wantedID))
	default:
		t.call.Warn("The tag %s has moved to the image %s, but the container %s still has %s. Set `image_strict: true` to replace it.",
			t.Image, shortID(wantedID), t.Name, shortID(id))
	}
	return found
}
