package packages

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/converge"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
)

// Snap stands in for community.general.snap.
var Snap = &module.Module{
	Name:            "snap",
	Peers:           []string{"community.general.snap"},
	InterpreterOnly: true,
	Summary:         "Install, configure, disable or remove snaps",
	Description:     []string{"Drives `snap`. A task with nothing to do does not ask the store."},
	Options: option.Table{
		{Name: "name", Type: option.List, Elements: option.Str, Required: true, Doc: "Snaps, or the paths of `.snap` files. `system` takes only `options`."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present", "enabled", "disabled"}, Doc: "What is wanted of them."},
		{Name: "channel", Doc: "The channel to follow. Unset, a new snap follows its default, and an installed one stays."},
		{Name: "revision", Type: option.Int, Doc: "The revision to install. The snap is then held at it."},
		{Name: "options", Type: option.List, Elements: option.Str, Doc: "Settings as `KEY=VALUE`, or `SNAP:KEY=VALUE` for one of the snaps."},
		{Name: "classic", Type: option.Bool, Default: false, Doc: "Allow a snap that is not confined."},
		{Name: "devmode", Type: option.Bool, Default: false, Doc: "Only log what the confinement would forbid."},
		{Name: "dangerous", Type: option.Bool, Default: false, Doc: "Allow a file that is not signed."},
	},
	Rules: []option.Rule{option.Exclusive("channel", "revision")},
	Examples: `
- name: Install LXD
  community.general.snap:
    name: lxd
    channel: 5.21/stable
`,
	Returns: []module.Return{
		{Name: "snaps_installed", Type: option.List, When: "there are any", Doc: "The snaps that were installed or refreshed."},
		{Name: "snaps_removed", Type: option.List, When: "there are any", Doc: "The snaps that were removed."},
		{Name: "snaps_enabled", Type: option.List, When: "there are any", Doc: "The snaps that were enabled."},
		{Name: "snaps_disabled", Type: option.List, When: "there are any", Doc: "The snaps that were disabled."},
		{Name: "options_changed", Type: option.List, When: "there are any", Doc: "The settings that changed, as `SNAP:KEY=VALUE`."},
		{Name: "channel", Type: option.Str, When: "`state` is `present`", Doc: "The `channel` option, or `stable`."},
		{Name: "classic", Type: option.Bool, When: "`state` is `present`", Doc: "The `classic` option."},
		{Name: "revision", Type: option.Int, When: "`state` is `present`", Doc: "The `revision` option."},
		{Name: "cmd", Type: option.Str, When: "something changed", Doc: "The commands that made the change."},
		{Name: "version", Type: option.Dict, Doc: "What `snap version` prints."},
	},
	Logic: module.Converges(runSnap),
}

type snapTask struct {
	Name, Options               []string
	State, Channel              string
	Revision                    *int
	Classic, Devmode, Dangerous bool

	call     *module.Call
	settings []snapSetting
	change   *converge.Change
}

// snapSetting is one of `options`. With no snap, it is for all.
type snapSetting struct{ snap, key, value string }

type installedSnap struct {
	revision, channel string
	notes             []string
}

func (t *snapTask) Validate() error {
	for _, text := range t.Options {
		parts := regexp.MustCompile(`(?s)^(?:([^\s:=]+):)?([^\s=-][^\s=]*)\s*=(.+)$`).FindStringSubmatch(text)
		if parts == nil {
			return fmt.Errorf("Cannot parse set option '%s': it takes the form KEY=VALUE", text) //nolint:staticcheck // The Python module's words.
		} else if parts[1] != "" && !slices.Contains(t.Name, parts[1]) {
			return fmt.Errorf("the option '%s' refers to snap which is not in the list of snap names", text)
		}
		t.settings = append(t.settings, snapSetting{parts[1], parts[2], strings.TrimSpace(parts[3])})
	}
	return manager.CheckNames(t.Name...)
}

func runSnap(call *module.Call, t *snapTask) error {
	t.call = call
	output, err := manager.Query(call.Host, "snap", "version")
	if err != nil {
		return err
	}
	version := map[string]string{}
	for line := range strings.Lines(output.Stdout) {
		if words := strings.Fields(line); len(words) == 2 {
			version[words[0]] = words[1]
		}
	}
	if call.Result["version"] = version; t.State == "present" {
		call.Result["channel"], call.Result["classic"], call.Result["revision"] = cmp.Or(t.Channel, "stable"), t.Classic, t.Revision
	}
	outcome, err := call.Converge(converge.Resource{Kind: "snap", Name: strings.Join(t.Name, ", "), Plan: t.plan})
	if len(outcome.Commands) > 0 {
		call.Result["cmd"] = strings.Join(outcome.Commands, "; ")
	}
	return err
}

func (t *snapTask) list() (map[string]installedSnap, error) {
	output, err := manager.Query(t.call.Host, "snap", "list")
	snaps := map[string]installedSnap{}
	for line := range strings.Lines(output.Stdout) {
		if f := strings.Fields(line); len(f) == 6 && f[0] != "Name" {
			snaps[f[0]] = installedSnap{f[2], f[3], strings.Split(f[5], ",")}
		}
	}
	return snaps, err
}

// run adds a step, and lists its item under a return key.
func (t *snapTask) run(key, item string, words ...string) {
	t.change.Steps = append(t.change.Steps, converge.Command(t.call.Host, "", manager.Command(append([]string{"snap"}, words...)...)))
	if listed, _ := t.call.Result[key].([]string); key != "" {
		t.call.Result[key] = append(listed, item)
	}
}

func (t *snapTask) plan() (*converge.Change, error) {
	t.change = &converge.Change{}
	snaps, err := t.list()
	if err != nil {
		return nil, err
	}
	for _, word := range t.Name {
		name, err := t.nameOf(word)
		if err != nil {
			return nil, err
		}
		have, installed := snaps[name]
		switch disabled := slices.Contains(have.notes, "disabled"); {
		case t.State == "present":
			if name != "system" {
				t.planInstall(word, name, have, installed)
			}
			t.planSettings(word, name, installed || name == "system")
		case t.State == "absent" && installed:
			t.run("snaps_removed", word, "remove", name)
		case t.State == "enabled" && !installed:
			return nil, fmt.Errorf("the snap %s is not installed, so it cannot be enabled", name)
		case t.State == "enabled" && disabled:
			t.run("snaps_enabled", word, "enable", name)
		case t.State == "disabled" && installed && !disabled:
			t.run("snaps_disabled", word, "disable", name)
		}
	}
	return t.change, nil
}

func (t *snapTask) nameOf(word string) (string, error) {
	if !strings.HasSuffix(word, ".snap") {
		return word, nil
	}
	output, err := manager.Query(t.call.Host, "snap", "info", word)
	if found := regexp.MustCompile(`(?m)^name:\s+(\S+)`).FindStringSubmatch(output.Stdout); found != nil {
		return found[1], nil
	}
	return "", fmt.Errorf("cannot read %s as a snap: %w", word, err)
}

// follows compares channels. `stable` is short for `latest/stable`, and `5.21` for `5.21/stable`.
func follows(tracked, wanted string) bool {
	isRisk := slices.Contains([]string{"stable", "candidate", "beta", "edge"}, wanted)
	// A bare risk keeps the track that the snap already follows.
	return tracked == wanted || tracked == wanted+"/stable" || tracked == "latest/"+wanted || isRisk && strings.HasSuffix(tracked, "/"+wanted)
}

func (t *snapTask) planInstall(word, name string, have installedSnap, installed bool) {
	revision := ""
	if t.Revision != nil {
		revision = strconv.Itoa(*t.Revision)
	}
	flags := slices.Concat(manager.When(t.Classic, "--classic"), manager.When(t.Devmode, "--devmode"),
		manager.When(t.Channel != "" && (installed || t.Channel != "stable"), "--channel", t.Channel), manager.When(revision != "", "--revision", revision))
	switch {
	case !installed:
		t.run("snaps_installed", word, slices.Concat([]string{"install"}, flags, manager.When(t.Dangerous, "--dangerous"), []string{word})...)
	case revision != "" && revision != have.revision, t.Channel != "" && !follows(have.channel, t.Channel):
		t.run("snaps_installed", word, slices.Concat([]string{"refresh"}, flags, []string{name})...)
	}
	if revision != "" && !slices.Contains(have.notes, "held") {
		t.run("", "", "refresh", "--hold", name)
	}
}

func (t *snapTask) planSettings(word, name string, installed bool) {
	var stored gjson.Result
	if installed && t.settings != nil {
		// This fails for a snap that has no settings yet.
		output, _ := manager.Query(t.call.Host, "snap", "get", "-d", name)
		stored = gjson.Parse(output.Stdout)
	}
	var assignments []string
	for _, s := range t.settings {
		// snap stores a value as JSON if it is valid JSON, and otherwise as text.
		var wanted any = s.value
		if gjson.Valid(s.value) {
			wanted = gjson.Parse(s.value).Value()
		}
		if (s.snap == "" || s.snap == word) && !reflect.DeepEqual(stored.Get(s.key).Value(), wanted) {
			assignments = append(assignments, s.key+"="+s.value)
			listed, _ := t.call.Result["options_changed"].([]string)
			t.call.Result["options_changed"] = append(listed, name+":"+s.key+"="+s.value)
		}
	}
	// The snap's hook checks its settings together, so they go in one command.
	if assignments != nil {
		t.run("", "", append([]string{"set", name}, assignments...)...)
	}
}
