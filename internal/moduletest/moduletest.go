// Package moduletest runs a module on a scripted host, as Ansible would, in a quick Go test.
package moduletest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"gopack/internal/host/hosttest"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Task runs one module. Arguments are YAML, in which $ROOT stands for the host's root folder.
type Task struct {
	Host   *hosttest.Host
	Module *module.Module
	// Name is the name that the module is called by. Set it to a peer's to test that.
	Name string
	// Core is the version of ansible-core that sends the task.
	Core string
}

// New returns a Task for the module. It fails the test if the module's struct of options disagrees with its table.
func New(h *hosttest.Host, m *module.Module) *Task {
	h.T.Helper()
	CheckOptions(h.T, m)
	return &Task{Host: h, Module: m, Name: m.Name, Core: "2.22.0"}
}

// CheckOptions fails the test if the module's struct of options disagrees with its table.
func CheckOptions(t testing.TB, m *module.Module) {
	t.Helper()
	// An option that is declined whole never reaches the module's code.
	read := slices.DeleteFunc(slices.Clone(m.Options), func(row option.Option) bool { return slices.Contains(m.Declines, row.Name) })
	for _, mismatch := range read.Mismatches(m.Logic.Options) {
		t.Errorf("%s: %s", m.Name, mismatch)
	}
}

// Result is a module's result as JSON. Get takes a path such as "container.State.Running".
type Result struct {
	gjson.Result
	// Declined reports that the task would go to Python.
	Declined bool
}

// Changed returns the result's `changed`.
func (r Result) Changed() bool { return r.Get("changed").Bool() }

// Failed returns the result's `failed`.
func (r Result) Failed() bool { return r.Get("failed").Bool() }

// Strings returns a list, such as `actions` or `warnings`.
func (r Result) Strings(path string) (texts []string) {
	for _, item := range r.Get(path).Array() {
		texts = append(texts, item.String())
	}
	return texts
}

// Run runs the task under --diff.
func (t *Task) Run(arguments string) Result {
	t.Host.T.Helper()
	return t.run(arguments, false)
}

// Check runs the task in check mode, and fails the test if that touches a file.
func (t *Task) Check(arguments string) Result {
	t.Host.T.Helper()
	before := t.Host.Files()
	result := t.run(arguments, true)
	if difference := cmp.Diff(before, t.Host.Files()); difference != "" {
		t.Host.T.Errorf("check mode changed files:\n%s", difference)
	}
	return result
}

// Changes asserts that the task changes something, that check mode foretells it, and that a second run changes nothing.
// It returns the result of the run that changed.
func (t *Task) Changes(arguments string) Result {
	t.Host.T.Helper()
	foretold, result := t.Check(arguments), t.Run(arguments)
	if result.Failed() || !result.Changed() {
		t.Host.T.Fatalf("%s: wanted a change, got %s", arguments, result.Raw)
	}
	for _, key := range []string{"failed", "changed", "actions", "diff"} {
		// Some modules list their actions in check mode only.
		if (key != "actions" || result.Get(key).Exists()) && foretold.Get(key).Raw != result.Get(key).Raw {
			t.Host.T.Errorf("%s: %s is %s in check mode, and then %s", arguments, key, foretold.Get(key).Raw, result.Get(key).Raw)
		}
	}
	t.Unchanged(arguments)
	return result
}

// Unchanged asserts that the task succeeds and changes nothing.
func (t *Task) Unchanged(arguments string) Result {
	t.Host.T.Helper()
	result := t.Run(arguments)
	if result.Failed() || result.Changed() {
		t.Host.T.Errorf("%s: wanted no change, got %s", arguments, result.Raw)
	}
	return result
}

// Fails asserts that the task fails with a message that holds each of the phrases.
func (t *Task) Fails(arguments string, phrases ...string) Result {
	t.Host.T.Helper()
	result := t.Run(arguments)
	if !result.Failed() || result.Get("exception").Exists() {
		t.Host.T.Fatalf("%s: wanted a clean failure, got %s", arguments, result.Raw)
	}
	for _, phrase := range phrases {
		if message := result.Get("msg").Str; !strings.Contains(message, phrase) {
			t.Host.T.Errorf("%s: the message lacks %q: %s", arguments, phrase, message)
		}
	}
	return result
}

func (t *Task) run(arguments string, check bool) Result {
	t.Host.T.Helper()
	parsed, err := value.FromYAML([]byte(strings.ReplaceAll(arguments, "$ROOT", t.Host.Root)))
	dict, isDict := parsed.(*value.Dict)
	if err != nil || !isDict {
		t.Host.T.Fatalf("the arguments are not a YAML mapping: %s: %v", arguments, err)
	}
	result, declined := module.Registry{t.Module}.Run(t.Host.Host, module.Request{
		Name: t.Name, Arguments: dict, Check: check, Diff: true, Settings: value.NewDict().Set("version", t.Core),
	})
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Host.T.Fatal(err)
	}
	return Result{Result: gjson.ParseBytes(encoded), Declined: declined != nil}
}
