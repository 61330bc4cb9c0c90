package volume

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/modules/podman/common"
)

func (t *task) createArgs(name string) []string {
	return t.argsFor(name, t.Driver, common.Texts(t.Label), t.DriverOptions)
}

func (t *task) argsFor(name, driver string, labels map[string]string, options []string) []string {
	return slices.Concat([]string{"volume", "create", name}, common.TextFlag("--driver", driver),
		common.EachWithFlag("--label", t.labelArgs(labels)...), common.EachWithFlag("--opt", options...))
}

// labelArgs spells the labels. An older Podman reads the flag as CSV, which its help shows as the type `strings`.
func (t *task) labelArgs(labels map[string]string) []string {
	pairs := common.Pairs(labels)
	if !strings.ContainsAny(strings.Join(pairs, ""), ",\"\r\n") {
		return pairs
	}
	// If Podman cannot answer this, the command that follows will fail and say why.
	if help, _ := t.Client.Query("volume", "create", "--help"); strings.Contains(help, "--label strings ") {
		for i, pair := range pairs {
			pairs[i] = `"` + strings.ReplaceAll(pair, `"`, `""`) + `"`
		}
	}
	return pairs
}

func (t *task) differences() (differences converge.Differences) {
	if after := cmp.Or(t.Driver, "local"); t.volume.Driver != after {
		differences.Add("driver", t.volume.Driver, after)
	}
	before, after := map[string]string{}, common.Texts(t.Label)
	if maps.Copy(before, t.volume.Labels); !maps.Equal(before, after) {
		differences.Add("label", before, after)
	}
	wanted := map[string]string{}
	for _, text := range t.DriverOptions {
		key, setting, _ := strings.Cut(text, "=")
		wanted[key] = setting
	}
	if t.volume.Timeout != nil {
		wanted["o"] = strings.ReplaceAll(wanted["o"], fmt.Sprintf("timeout=%d", *t.volume.Timeout), "")
	}
	if before, after := canonicalOptions(t.volume.Options), canonicalOptions(wanted); !maps.Equal(before, after) {
		differences.Add("options", before, after)
	}
	return differences
}

// canonicalOptions leaves out the keys that Podman derives from `o`, and sorts the items of `o`.
func canonicalOptions(given map[string]string) map[string]string {
	options := map[string]string{}
	maps.Copy(options, given)
	if options["NOQUOTA"] != "" {
		options["o"] += ",noquota" // Podman moves this one out of `o`.
	}
	for _, derived := range []string{"UID", "GID", "SIZE", "INODES", "NOQUOTA"} {
		delete(options, derived)
	}
	mount := strings.FieldsFunc(options["o"], func(r rune) bool { return r == ',' })
	slices.Sort(mount)
	if options["o"] = strings.Join(slices.Compact(mount), ","); len(mount) == 0 {
		delete(options, "o")
	}
	return options
}
