package podman

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
	"gopack/internal/value"
)

var resourceDebugOption = option.Option{Name: "debug", Type: option.Bool, Default: false,
	Doc: "Also return `podman_version`. A Quadlet file gets `--log-level debug`."}

var resourceReturns = []module.Return{
	{Name: "actions", Type: option.List, Doc: "What was done, such as `created NAME`, `recreated NAME` or `deleted NAME`."},
	{Name: "podman_actions", Type: option.List, Doc: "The `podman` commands that changed something, or would in check mode."},
	{Name: "stdout", Doc: "What the last of those commands printed."},
	{Name: "stderr", Doc: "What the last of those commands printed as errors."},
	{Name: "podman_version", When: "with `debug`", Doc: "Podman's version."},
}

// resourceTask is one task on a network, a volume, a secret or an image.
type resourceTask struct {
	*module.Call
	podman     *engine
	kind, name string
	// slot is the lock on the name. Check mode takes none.
	slot *replace.Slot
}

// planResource makes a Plan that holds the resource's lock from the first look to the last change.
func planResource(kind string, decide func(*resourceTask) (*module.Plan, error)) func(*module.Call) (*module.Plan, error) {
	return func(call *module.Call) (*module.Plan, error) {
		t := &resourceTask{Call: call, kind: kind, name: call.Args.String("name"), podman: newEngine(call, call.Args.String("executable"))}
		if err := checkResourceName(kind, t.name); err != nil && call.Args.String("state") != "absent" {
			return nil, err
		}
		release := func() {}
		if !call.Check {
			var err error
			if t.slot, err = replace.Take("podman "+kind, t.name); err != nil {
				return nil, err
			}
			release = t.slot.Release
		}
		call.Result["actions"] = []string{}
		plan, err := decide(t)
		if err == nil {
			if err = t.podman.checkCommands(t.podman.commands...); err != nil {
				call.Result["actions"], t.podman.actions = []string{}, []string{}
			}
		}
		t.reportCommands()
		if err != nil || plan.Apply == nil {
			release()
			return plan, err
		}
		apply := plan.Apply
		plan.Apply = func() error {
			defer release()
			defer t.reportCommands()
			t.podman.actions = []string{}
			err := apply()
			if err != nil {
				call.Result["actions"] = []string{}
			}
			return err
		}
		return plan, nil
	}
}

func checkResourceName(kind, name string) error {
	if name == "" || name[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a %s: it must not be empty or begin with a dash", name, kind)
	}
	return nil
}

func (t *resourceTask) reportCommands() {
	t.Result["podman_actions"], t.Result["stdout"], t.Result["stderr"] = t.podman.actions, t.podman.last.Stdout, t.podman.last.Stderr
}

// note adds a sentence to `actions`.
func (t *resourceTask) note(format string, args ...any) {
	t.Result["actions"] = append(t.Result["actions"].([]string), fmt.Sprintf(format, args...))
}

// find inspects the resource. Podman also answers to the start of a name or an ID, which is some other resource.
func (t *resourceTask) find(namePath, idPath string) (gjson.Result, error) {
	found, err := t.podman.inspect(t.kind, t.name)
	if err != nil && strings.Contains(err.Error(), "more than one result") {
		return gjson.Result{}, nil
	}
	const shortID = 12
	isID := len(t.name) >= shortID && strings.HasPrefix(found.Get(idPath).Str, t.name)
	if err != nil || (found.Get(namePath).Str != t.name && !isID) {
		return gjson.Result{}, err
	}
	return found, nil
}

func (t *resourceTask) reportVersion() (err error) {
	if t.Args.Bool("debug") {
		t.Result["podman_version"], err = t.podman.version()
	}
	return err
}

// steps plans commands that run in order until one fails, and then calls after.
func (t *resourceTask) steps(diffs []module.Diff, after func() error, commands ...[]string) *module.Plan {
	for _, command := range commands {
		t.podman.record(command...)
	}
	return &module.Plan{Changed: true, Diffs: diffs, Apply: func() error {
		for _, command := range commands {
			if _, err := t.podman.change(command...); err != nil {
				return fmt.Errorf("cannot change %s %s: %w", t.kind, t.name, t.podman.explain(err, command))
			}
		}
		return after()
	}}
}

// stateDiff is the --diff of a resource that comes or goes.
func (t *resourceTask) stateDiff(before, after string) []module.Diff {
	return replace.Differences{{Option: "state", Before: before, After: after}}.Diffs(t.kind + " " + t.name)
}

// users names the containers, running or not, that `podman ps` finds with the filters.
func (t *resourceTask) users(filters ...string) ([]string, error) {
	args := []string{"ps", "--all", "--format", "{{.Names}}"}
	for _, filter := range filters {
		args = append(args, "--filter", filter)
	}
	text, err := t.podman.query(args...)
	return slices.Sorted(strings.FieldsSeq(text)), err
}

func textsOfDict(dict *value.Dict) map[string]string {
	texts := map[string]string{}
	for key, item := range dict.All() {
		texts[key] = value.Str(item)
	}
	return texts
}

func textsOfObject(object gjson.Result) map[string]string {
	texts := map[string]string{}
	for key, item := range object.Map() {
		texts[key] = item.String()
	}
	return texts
}

func textsOfArray(array gjson.Result) (texts []string) {
	for _, item := range array.Array() {
		texts = append(texts, item.String())
	}
	return texts
}

// sortedPairs spells a mapping as KEY=VALUE items.
func sortedPairs(texts map[string]string) []string {
	pairs := []string{}
	for key, text := range texts {
		pairs = append(pairs, key+"="+text)
	}
	slices.Sort(pairs)
	return pairs
}

// eachWithFlag puts the flag before each of the values.
func eachWithFlag(flag string, values ...string) (args []string) {
	for _, text := range values {
		args = append(args, flag, text)
	}
	return args
}
