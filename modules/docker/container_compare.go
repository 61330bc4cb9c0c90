package docker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"

	"gopack/internal/option"
	"gopack/internal/value"
)

// The values of `comparisons`.
const (
	strictly  = "strict"
	ignoring  = "ignore"
	allowMore = "allow_more_present"
)

// readComparisons returns the comparisons that the task chose, under each option's own name.
func readComparisons(given *value.Dict) (map[string]string, error) {
	fields := append([]field{{Option: text("image", "")}, {Option: text("platform", "")}}, containerFields...)
	chosen := map[string]string{}
	if mode, found := given.Lookup("*"); found {
		if mode != strictly && mode != ignoring {
			return nil, fmt.Errorf("comparisons: * takes %s or %s, not %s", strictly, ignoring, value.Repr(mode))
		}
		for _, f := range fields {
			chosen[f.Name] = mode.(string)
		}
	}
	for key, mode := range given.All() {
		i := slices.IndexFunc(fields, func(f field) bool { return option.Table{f.Option}.Find(key) != nil })
		switch {
		case key == "*":
		case i < 0:
			return nil, fmt.Errorf("comparisons: %s is not an option that describes the container", key)
		case mode != strictly && mode != ignoring && mode != allowMore:
			return nil, fmt.Errorf("comparisons: %s takes %s, %s or %s, not %s", key, strictly, ignoring, allowMore, value.Repr(mode))
		case mode == allowMore && fields[i].entries == nil && !fields[i].is(ordered) && key != "env_file":
			return nil, fmt.Errorf("comparisons: %s is one value, so %s means nothing for it", key, allowMore)
		default:
			chosen[fields[i].Name] = mode.(string)
		}
	}
	if mode, found := chosen["env_file"]; found && given.Get("env") == nil {
		chosen["env"] = mode
	}
	return chosen, nil
}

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
func (t *containerTask) compare(found, image gjson.Result) (mismatches []mismatch, err error) {
	wanted := asJSON(t.wanted)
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
		// An entrypoint of the task's own sets the image's command aside.
		if f.is(fromImage) && (f.Name != "command" || spellEntrypoint(wanted.Get("Config.Entrypoint")) == "") {
			supplied = image.Get(f.path)
		}
		if f.Name == "mac_address" {
			network := mainNetwork(found)
			if hidesMAC(found, network) {
				t.warnOfHiddenMAC(network)
				continue
			}
			have = asJSON(macOn(found, network))
		}
		var m *mismatch
		if f.entries != nil {
			m = t.compareEntries(f, have, want, supplied, found)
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
// The Python module checks that only of what the image supplies, and an unedited play must restart nothing new.
func (t *containerTask) expectsDefault(f *field) bool {
	if t.comparisons[f.Name] != strictly || f.is(fromDaemon) || !t.args.Has("image") {
		return false
	}
	return !t.call.AsPeer || slices.Contains([]string{"env", "volumes", "exposed_ports"}, f.Name)
}

func (t *containerTask) compareEntries(f *field, haveJSON, wantJSON, supplied, found gjson.Result) *mismatch {
	have, want := f.entries(haveJSON), entries{}
	if f.is(fromImage) {
		want = f.entries(supplied)
	}
	if wantJSON.Exists() {
		maps.Copy(want, f.entries(wantJSON))
	}
	if f.Name == "security_opts" && sharesHost(found) {
		// The daemon adds this by itself.
		have["label=disable"], want["label=disable"] = "", ""
	}
	if want.within(have) && (t.comparisonOf(f) == allowMore || len(have) == len(want)) {
		return nil
	}
	return &mismatch{field: f, have: have.shown(), want: want.shown()}
}

func sharesHost(found gjson.Result) bool {
	host := found.Get("HostConfig")
	return host.Get("Privileged").Bool() || host.Get("PidMode").Str == "host" || host.Get("IpcMode").Str == "host"
}

func (t *containerTask) compareValue(f *field, have, want, supplied gjson.Result) *mismatch {
	spell := f.spell
	if spell == nil {
		spell = plain
	}
	if plain(want) == "" && supplied.Exists() {
		want = supplied
	}
	switch {
	case spell(have) == spell(want), f.is(fromDaemon) && want.Type == gjson.String && want.Str == "":
		return nil
	case t.comparisonOf(f) == allowMore && isSubsequence(stringsOf(gjson.Parse(spell(want))), stringsOf(gjson.Parse(spell(have)))):
		return nil
	}
	// An update takes 0 to mean "as it is", so only a new container can be rid of a limit.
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
	if t.args.String("image_label_mismatch") != "fail" || t.comparisons["labels"] != strictly || !t.args.Has("labels") {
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
		err := t.within(0, func(ctx context.Context) error {
			answer, err := t.api.Info(ctx, client.InfoOptions{})
			t.info = asJSON(answer.Info)
			return err
		})
		if err != nil {
			return false, fmt.Errorf("cannot ask Docker which limits it supports: %w", err)
		}
	}
	if supported := t.info.Get(gjson.Escape(f.support)); supported.Exists() {
		return !supported.Bool(), nil
	}
	warned := func(part string) bool { return strings.Contains(t.info.Get("Warnings").Raw, part) }
	return slices.ContainsFunc(strings.Split(f.support, "|"), warned), nil
}
