package podman

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/replace"
	"gopack/modules/podman/grammar"
)

// differences lists what the task wants otherwise than the container has it.
func (t *containerTask) differences(seen containerSurvey) replace.Differences {
	var found replace.Differences
	argv, unread := textsOfArray(seen.container.Get("Config.CreateCommand")), t.unread
	if extra := t.args.Strings("cmd_args"); unread != nil {
		// Arguments that we cannot read are no difference if they stand in the stored command word for word.
		if i := indexOfRun(argv, extra); i >= 0 {
			argv, unread = slices.Delete(argv, i, i+len(extra)), nil
		}
	}
	stored, err := parseStored(argv, false)
	if err == nil && unread == nil {
		t.compareCommands(&found, stored, seen)
	} else {
		stored = nil
		t.compareWithInspect(&found, seen, cmp.Or(err, unread))
		if unread != nil && len(argv) > 0 && !errors.Is(err, grammar.ErrOtherCommand) {
			found.Add("cmd_args", nil, t.args.Strings("cmd_args"))
		}
	}
	t.compareImages(&found, stored, seen)
	for _, path := range slices.Concat(t.wanted.Values["env-file"], t.wanted.Values["label-file"]) {
		if _, err := os.Stat(path); err != nil && len(found) == 0 {
			t.call.Warn("The container %s cannot be compared with a file that it was made from: %v", t.name, err)
		}
	}
	for _, behind := range changesBehindNames(t.podman, t.wanted, seen) {
		// What a changed option names is bound to differ too.
		if !slices.Contains(found.Options(), behind.Option) {
			found = append(found, behind)
		}
	}
	return found
}

// indexOfRun returns where run stands in words, or -1.
func indexOfRun(words, run []string) int {
	for i := range len(words) - len(run) + 1 {
		if slices.Equal(words[i:i+len(run)], run) {
			return i
		}
	}
	return -1
}

func (t *containerTask) compareCommands(found *replace.Differences, stored *grammar.Command, seen containerSurvey) {
	sameImage := seen.image.Get("Id").Str == seen.container.Get("Image").Str
	for _, flag := range grammar.Differing(stored, t.wanted) {
		switch {
		case addedByUnit(flag, stored, t.wanted, seen.container):
		case stored.Values[flag] == nil && isHostDefault(flag, t.wanted, seen.container):
		case sameImage && slices.Equal(beyondImage(flag, stored, seen), beyondImage(flag, t.wanted, seen)):
		default:
			before, after := shownChange(flag, stored, t.wanted)
			found.Add(containerFlags.optionFor(flag), before, after)
		}
	}
	before, after := stored.Args, t.wanted.Args
	if sameImage {
		before, after = commandOrDefault(stored, seen.image), commandOrDefault(t.wanted, seen.image)
	}
	switch {
	case slices.Equal(before, after):
	case len(*found) == 0 && t.runsAsPeerSplitIt(stored, seen.container):
		t.call.Warn("The container %s runs with the quotes and backslashes of `command` in its arguments, as containers.podman passes them. "+
			"Its next replacement reads them as a shell would: give `command` as a list to keep them.", t.name)
	default:
		found.Add("command", listOrNil(stored.Args), listOrNil(t.wanted.Args))
	}
}

// runsAsPeerSplitIt reports a container that works with the task's `command` split at spaces alone, as the Python module splits it.
func (t *containerTask) runsAsPeerSplitIt(stored *grammar.Command, container gjson.Result) bool {
	text, isText := t.args.Value("command").(string)
	return isText && slices.Equal(stored.Args, strings.Fields(text)) && isUp(container) && container.Get("RestartCount").Int() == 0
}

// shownChange gives a flag's values for the diff. Of variables and labels, only those that differ are shown.
func shownChange(flag string, stored, wanted *grammar.Command) (before, after any) {
	if flag != "env" && flag != "label" {
		return stored.Shown(flag), wanted.Shown(flag)
	}
	return listOrNil(lacking(stored.Meaning(flag), wanted.Meaning(flag))), listOrNil(lacking(wanted.Meaning(flag), stored.Meaning(flag)))
}

// lacking returns the items that others lacks.
func lacking(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

func listOrNil(items []string) any {
	if len(items) == 0 {
		return nil
	}
	return items
}

// addedByUnit reports a flag that `podman generate systemd --new` or Quadlet sets in its own way.
func addedByUnit(flag string, stored, wanted *grammar.Command, container gjson.Result) bool {
	if container.Get("Config.Labels."+unitLabel).Str == "" {
		return false
	}
	switch flag {
	case "pod", "pod-id-file":
		// The unit names the pod by a file, so only membership can be compared.
		return stored.Last("pod-id-file") != "" && (wanted.Last("pod") != "" || wanted.Last("pod-id-file") != "")
	case "restart":
		return stored.Values[flag] == nil
	case "sdnotify":
		return wanted.Values[flag] == nil
	}
	return slices.Contains([]string{"cgroups", "cidfile", "conmon-pidfile", "rm"}, flag)
}

// isHostDefault reports that a flag spells out what the container got without it, from containers.conf or from the kind of host.
func isHostDefault(flag string, wanted *grammar.Command, container gjson.Result) bool {
	path, known := map[string]string{
		"cgroupns": "CgroupMode", "ipc": "IpcMode", "log-driver": "LogConfig.Type", "network": "NetworkMode", "pids-limit": "PidsLimit",
	}[flag]
	if !known {
		return false
	}
	actual, meaning := container.Get("HostConfig."+path).String(), wanted.Meaning(flag)
	if flag == "network" && actual == "bridge" {
		joined := slices.Collect(maps.Keys(container.Get("NetworkSettings.Networks").Map()))
		return slices.Equal(joined, []string{"podman"}) && (slices.Equal(meaning, joined) || slices.Equal(meaning, []string{actual}))
	}
	return slices.Equal(meaning, []string{actual})
}

// beyondImage is the meaning of a flag, less what only repeats the image's own settings.
func beyondImage(flag string, command *grammar.Command, seen containerSurvey) []string {
	meaning, config := command.Meaning(flag), seen.image.Get("Config")
	var repeated []string
	switch flag {
	case "env":
		// Such an entry still matters when it overrides one from elsewhere.
		if len(command.Values["env-file"])+len(command.Values["env-merge"])+len(command.Values["unsetenv"]) == 0 &&
			!command.On("env-host") && !command.On("unsetenv-all") {
			return lacking(meaning, textsOfArray(config.Get("Env")))
		}
	case "label":
		// A label file may have given the container another value than the image's.
		inherited, actual := textsOfObject(config.Get("Labels")), textsOfObject(seen.container.Get("Config.Labels"))
		maps.DeleteFunc(inherited, func(key, text string) bool { return actual[key] != text })
		return lacking(meaning, sortedPairs(inherited))
	case "expose":
		return lacking(meaning, meaningOf(flag, textsOfArray(config.Get("ExposedPorts.@keys"))...))
	case "entrypoint":
		if entrypoint := config.Get("Entrypoint"); entrypoint.IsArray() {
			repeated = []string{entrypoint.Raw}
		}
	case "user":
		if command.Last("userns") == "" {
			repeated = []string{config.Get("User").Str}
		}
	case "workdir":
		repeated = []string{cmp.Or(config.Get("WorkingDir").Str, "/")}
	case "stop-signal":
		if command.Last("systemd") != "always" {
			repeated = []string{cmp.Or(config.Get("StopSignal").Str, "SIGTERM")}
		}
	}
	if slices.Equal(meaning, meaningOf(flag, repeated...)) {
		return nil
	}
	return meaning
}

// meaningOf is the meaning of a container's flag with these values.
func meaningOf(flag string, values ...string) []string {
	return (&grammar.Command{Values: map[string][]string{flag: values}}).Meaning(flag)
}

func commandOrDefault(command *grammar.Command, image gjson.Result) []string {
	if len(command.Args) == 0 && command.Values["entrypoint"] == nil {
		return textsOfArray(image.Get("Config.Cmd"))
	}
	return command.Args
}

// compareImages goes by ID where it can. stored may be nil.
func (t *containerTask) compareImages(found *replace.Differences, stored *grammar.Command, seen containerSurvey) {
	name := cmp.Or(seen.container.Get("ImageName").Str, seen.container.Get("Rootfs").Str)
	sameName := name == t.image || name == localImageName(t.image) || slices.Contains(textsOfArray(seen.image.Get("RepoTags")), name)
	if stored != nil {
		sameName = sameName || stored.Image == t.image || t.localImage() != "" && localImageName(stored.Image) == t.localImage()
	}
	id, wantedID := seen.container.Get("Image").Str, seen.image.Get("Id").Str
	switch {
	case wantedID != "" && wantedID == id:
	case !sameName:
		found.Add("image", name, t.image)
	case wantedID == "":
	case t.args.Bool("image_strict"):
		found.Add("image", name+" "+shortened(id), t.image+" "+shortened(wantedID))
	default:
		t.call.Warn("The tag %s has moved to the image %s, but the container %s still has %s. Set `image_strict: true` to replace it.",
			t.image, shortened(wantedID), t.name, shortened(id))
	}
}

func shortened(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(len(id), shortIDLength)]
}
