// Package versions refuses an option that the host's Podman is too old for, and names the version that it needs.
package versions

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/modules/podman/flags"
	"gopack/modules/podman/grammar"
)

// Check fails if Podman is too old for one of the used flags, and names the newest version that they need.
// It asks for the version only if a flag has a feature. table is optional, and names the options that give the flags.
func Check(client *podman.Client, features []Feature, used map[string][]string, table flags.Table) error {
	var newest Feature
	var subject string
	for _, f := range features {
		if f.Major < newest.Major || f.Major == newest.Major && f.Minor <= newest.Minor {
			continue
		}
		if use := f.usedIn(used, table); use != "" {
			newest, subject = f, use
		}
	}
	if subject == "" {
		return nil
	}
	if enough, err := client.AtLeast(newest.Major, newest.Minor); enough || err != nil {
		return err
	}
	version, _ := client.Version()
	return fmt.Errorf("%s needs Podman %d.%d or later, but this host has %s", subject, newest.Major, newest.Minor, version)
}

// usedIn describes the first use of the feature for an error message. It returns "" if there is none.
func (f Feature) usedIn(used map[string][]string, table flags.Table) string {
	for flag := range strings.FieldsSeq(f.Flags) {
		for _, text := range used[flag] {
			name := "`" + cmp.Or(f.Option, table.OptionFor(flag)) + "`"
			if f.Pattern == "" {
				return name
			}
			if regexp.MustCompile(f.Pattern).MatchString(text) {
				return fmt.Sprintf("%s with %q", name, text)
			}
		}
	}
	return ""
}

// For returns the check of one subcommand's flags: "run", "pod create", "network create" and so on. table is optional.
func For(subcommand string, table flags.Table) func(client *podman.Client, used map[string][]string) error {
	return func(client *podman.Client, used map[string][]string) error {
		return Check(client, commandFeatures[subcommand], used, table)
	}
}

// CheckWorkload fails if Podman is too old for the command that makes a container or a pod.
func CheckWorkload(client *podman.Client, command *grammar.Command, table flags.Table) error {
	subcommand := "run"
	if command.Pod {
		subcommand = "pod create"
	}
	if err := For(subcommand, table)(client, command.Values); err != nil {
		return err
	}
	tooOld := Check(client, []Feature{pastaFeature}, command.Values, table)
	if tooOld == nil {
		return nil
	}
	if network, err := podman.Inspect[podman.Network](client, "network", "pasta"); err != nil || network != nil {
		return err
	}
	return tooOld
}

// CheckCommand fails if Podman is too old for any other command. table is optional.
func CheckCommand(client *podman.Client, args []string, table flags.Table) error {
	subcommand := strings.TrimPrefix(strings.Join(podman.Subcommand(args), " "), "image ")
	return For(subcommand, table)(client, flagsIn(args))
}

// Explain adds the version that a failed command needs to its error, if Podman is older.
// Commands that run when nothing changes use it in place of CheckCommand, so that they start no more processes.
func Explain(client *podman.Client, failure error, args []string) error {
	if !errors.As(failure, new(*podman.Error)) {
		return failure
	}
	tooOld := CheckCommand(client, args, nil)
	if tooOld == nil && slices.Contains(args, "type=tmpfs") {
		tooOld = Check(client, []Feature{tmpfsSizeFeature}, flagsIn(args), nil)
	}
	if tooOld == nil {
		return failure
	}
	return fmt.Errorf("%w (%w)", tooOld, failure)
}

// flagsIn returns the values of each flag in args. A flag that takes no value gets the next word, which does no harm here.
func flagsIn(args []string) map[string][]string {
	used := map[string][]string{}
	for i, word := range args {
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, text, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !joined && i+1 < len(args) {
			text = args[i+1]
		}
		used[name] = append(used[name], text)
	}
	return used
}
