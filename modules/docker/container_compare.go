package docker

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
)

func (t *containerTask) comparisonOf(f *field) string {
	switch chosen := t.comparisons[f.Name]; {
	case chosen != "":
		return chosen
	case f.Name == "stop_timeout":
		return ignoring
	case f.entries != nil:
		return allowMore
	}
	return strictly
}

// mismatch is a field whose value in the container is not the wanted one.
type mismatch struct {
	*field
	have, want any
	// inPlace reports that the daemon can update it.
	inPlace bool
}

// compare returns the fields in which the container differs from the task, given what the image supplies.
func (t *containerTask) compare(inspected docker.Image) (mismatches []mismatch, err error) {
	found, image, wanted := gjson.ParseBytes(t.found.JSON), gjson.ParseBytes(inspected.JSON), asJSON(t.wanted)
	if err := t.checkImageLabels(image, wanted); err != nil {
		return nil, err
	}
	for i := range containerFields {
		f := &containerFields[i]
		want, have := wanted.Get(f.path), found.Get(f.path)
		if f.path == "" || t.comparisonOf(f) == ignoring || !want.Exists() && !t.expectsDefault(f) {
			continue
		}
		var supplied gjson.Result
		// If the task gives an entrypoint, Docker does not use the image's command.
		if f.is(fromImage) && (f.Name != "command" || unless(noEntrypoint, plain(wanted.Get("Config.Entrypoint"))) == "") {
			supplied = image.Get(f.path)
		}
		if f.Name == "mac_address" {
			if t.hidesMAC(t.found.MainNetwork()) {
				continue
			}
			have = asJSON(t.found.CurrentMAC(t.found.MainNetwork()))
		}
		var m *mismatch
		if f.entries != nil {
			m = t.compareEntries(f, have, want, supplied)
		} else {
			m = t.compareValue(f, have, want, supplied)
		}
		if m == nil {
			continue
		}
		if lacking, err := t.kernelLacks(f); err != nil {
			return nil, err
		} else if lacking {
			t.call.Warn("%s has no effect: Docker drops it, as this host's kernel or cgroups lack that limit.", f.Name)
			continue
		}
		mismatches = append(mismatches, *m)
	}
	return mismatches, nil
}

// expectsDefault reports whether an option that the task leaves out must be unset in the container.
// The Python module checks that for three options only. Under its name we do the same, so that an unedited play restarts nothing.
func (t *containerTask) expectsDefault(f *field) bool {
	if t.comparisons[f.Name] != strictly || f.is(fromDaemon) || t.image == "" {
		return false
	}
	return !t.call.AsPeer || slices.Contains([]string{"env", "volumes", "exposed_ports"}, f.Name)
}

func (t *containerTask) compareEntries(f *field, haveJSON, wantJSON, supplied gjson.Result) *mismatch {
	have, want := f.entries(haveJSON), entries{}
	if f.is(fromImage) {
		want = f.entries(supplied)
	}
	if wantJSON.Exists() {
		maps.Copy(want, f.entries(wantJSON))
	}
	if c := t.found.HostConfig; f.Name == "security_opts" && (c.Privileged || c.PidMode == "host" || c.IpcMode == "host") {
		// The daemon adds this by itself.
		have["label=disable"], want["label=disable"] = "", ""
	}
	if want.within(have) && (t.comparisonOf(f) == allowMore || len(have) == len(want)) {
		return nil
	}
	return &mismatch{field: f, have: have.shown(), want: want.shown()}
}

func (t *containerTask) compareValue(f *field, have, want, supplied gjson.Result) *mismatch {
	normalize := f.normalize
	if normalize == nil {
		normalize = plain
	}
	if plain(want) == "" && supplied.Exists() {
		want = supplied
	}
	switch {
	case normalize(have) == normalize(want), f.is(fromDaemon) && want.Type == gjson.String && want.Str == "":
		return nil
	case t.comparisonOf(f) == allowMore && isSubsequence(stringsOf(gjson.Parse(normalize(want))), stringsOf(gjson.Parse(normalize(have)))):
		return nil
	}
	// In an update, 0 means "leave it as it is". So removing a limit takes a new container.
	inPlace := f.is(live) && (plain(want) != "" || strings.HasPrefix(f.Name, "restart_"))
	return &mismatch{field: f, have: have.Value(), want: want.Value(), inPlace: inPlace}
}

func isSubsequence(part, whole []string) bool {
	for _, item := range whole {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func (t *containerTask) checkImageLabels(image, wanted gjson.Result) error {
	if t.ImageLabelMismatch != "fail" || t.comparisons["labels"] != strictly || t.Labels == nil {
		return nil
	}
	own := mapping(wanted.Get("Config.Labels"))
	for _, label := range slices.Sorted(maps.Keys(mapping(image.Get("Config.Labels")))) {
		if _, listed := own[label]; !listed {
			return fmt.Errorf("the label %s comes with the image and cannot be removed; list it, or set image_label_mismatch: ignore", label)
		}
	}
	return nil
}

// kernelLacks reports whether the daemon discards a limit, which would otherwise differ on every run.
func (t *containerTask) kernelLacks(f *field) (bool, error) {
	if f.support == "" {
		return false, nil
	}
	if !t.info.Exists() {
		answer, err := t.daemon.Info()
		if err != nil {
			return false, fmt.Errorf("cannot ask Docker which limits it supports: %w", err)
		}
		t.info = asJSON(answer.Info)
	}
	if supported := t.info.Get(gjson.Escape(f.support)); supported.Exists() {
		return !supported.Bool(), nil
	}
	warned := func(part string) bool { return strings.Contains(t.info.Get("Warnings").Raw, part) }
	return slices.ContainsFunc(strings.Split(f.support, "|"), warned), nil
}
