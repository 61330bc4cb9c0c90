package workload

import (
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/modules/podman/flags"
	"gopack/modules/podman/grammar"
)

// FlagDifference describes a flag that differs between two commands. Of variables and labels it shows only those that differ.
func FlagDifference(table flags.Table, flag string, stored, wanted *grammar.Command) converge.Difference {
	before, after := stored.Shown(flag), wanted.Shown(flag)
	if flag == "env" || flag == "label" {
		have, want := stored.Meaning(flag), wanted.Meaning(flag)
		before, after = ListOrNil(Without(have, want)), ListOrNil(Without(want, have))
	}
	return converge.Difference{Option: table.OptionFor(flag), Before: before, After: after}
}

// Without returns the items that are not among the others.
func Without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

// ListOrNil makes an empty list count as unset in a diff.
func ListOrNil(items []string) any {
	if len(items) == 0 {
		return nil
	}
	return items
}

// Setting is what `podman inspect` shows of one flag.
type Setting struct {
	Values []string
	// Exact reports that the values can only have come from the flag, so a removed flag shows too.
	// Otherwise the image and Podman add values of their own, and we can only look for those that the task gives.
	Exact bool
}

// Settings holds, by flag, what is known of a container or pod whose stored command cannot be read.
type Settings map[string]Setting

// AddPorts adds the published ports, unless the task lets Podman choose a port of the host.
func (s Settings) AddPorts(bindings podman.PortBindings, wanted *grammar.Command) {
	if slices.ContainsFunc(wanted.Meaning("publish"), func(mapping string) bool {
		return strings.HasSuffix(mapping[:max(strings.LastIndexByte(mapping, ':'), 0)], ":")
	}) {
		return
	}
	var mappings []string
	for inside, outside := range bindings {
		for _, binding := range outside {
			mappings = append(mappings, strings.TrimPrefix(binding.HostIP+":"+binding.HostPort+":"+inside, ":"))
		}
	}
	slices.Sort(mappings)
	s["publish"] = Setting{Values: mappings, Exact: true}
}

// Compare returns the differences from the wanted command, and the options that could not be compared.
func (s Settings) Compare(table flags.Table, wanted *grammar.Command) (found converge.Differences, unknown []string) {
	actual := &grammar.Command{Pod: wanted.Pod, Values: map[string][]string{}}
	for _, flag := range slices.Sorted(maps.Keys(s)) {
		actual.Values[flag] = s[flag].Values
		have, want := actual.Meaning(flag), wanted.Meaning(flag)
		if flag == "env" {
			// A bare name takes its value from whoever made the container.
			want = slices.DeleteFunc(want, func(entry string) bool { return !strings.Contains(entry, "=") })
		}
		switch missing := Without(want, have); {
		case len(missing) > 0 && flag == "env":
			// The present values are not shown, because they may have come from a secret.
			found.Add("env", nil, missing)
		case len(missing) > 0, s[flag].Exact && !slices.Equal(have, want):
			found.Add(table.OptionFor(flag), actual.Shown(flag), wanted.Shown(flag))
		}
	}
	for _, flag := range wanted.Settings() {
		if _, known := s[flag]; !known && flag != "env-file" && flag != "label-file" {
			unknown = append(unknown, table.OptionFor(flag))
		}
	}
	return found, unknown
}

// WarnNotCompared tells the user that no difference was found, but that not all options could be compared.
func WarnNotCompared(call *module.Call, subject string, cause error, options []string) {
	call.Warn("The command that made %s cannot be compared with the task (%v), so only what `podman inspect` shows was. "+
		"Not compared: %s. Run the task once with `recreate: true` to be sure.",
		subject, cause, strings.Join(append(options, "options that were removed"), ", "))
}
