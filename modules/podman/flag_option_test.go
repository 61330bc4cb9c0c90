package podman

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// flagSubject is a module under test: the command that it runs for a task, and what it finds to differ from one.
type flagSubject func(t *testing.T, given *value.Dict) (argv []string, differing func(stored []string) []string)

func callWith(t *testing.T, m *module.Module, given *value.Dict) *module.Call {
	t.Helper()
	args, err := new(option.Parser).Parse(m.Options, m.Rules, given.Set("name", "c"))
	if err != nil {
		t.Fatal(err)
	}
	return &module.Call{Request: module.Request{Arguments: given}, Context: t.Context(), Args: args, Result: module.Result{}}
}

func asInspected(v any) gjson.Result {
	encoded, _ := json.Marshal(v)
	return gjson.ParseBytes(encoded)
}

func containerSubject(t *testing.T, given *value.Dict) ([]string, func([]string) []string) {
	call := callWith(t, Container, given.Set("image", "localhost/bb"))
	task, err := newContainerTask(call, call.Args, call.Result)
	if err != nil {
		t.Fatal(err)
	}
	return task.podman.argv(task.argv("run")...), func(stored []string) []string {
		return task.differences(containerSurvey{
			container: asInspected(map[string]any{"Image": "id", "Config": map[string]any{"CreateCommand": stored}}),
			image:     asInspected(map[string]any{"Id": "id"}),
		}).Options()
	}
}

func podSubject(t *testing.T, given *value.Dict) ([]string, func([]string) []string) {
	task, err := newPodTask(callWith(t, Pod, given))
	if err != nil {
		t.Fatal(err)
	}
	return task.podman.argv(task.createArgs()...), func(stored []string) []string {
		return task.differences(asInspected(map[string]any{"CreateCommand": stored})).Options()
	}
}

func TestEachFlagOptionSettlesAndIsSeenWhenChangedOrRemoved(t *testing.T) {
	for kind, subject := range map[string]struct {
		table flagTable
		run   flagSubject
	}{"container": {containerFlags, containerSubject}, "pod": {podFlags, podSubject}} {
		text, err := os.ReadFile("testdata/" + kind + "_options.yml")
		if err != nil {
			t.Fatal(err)
		}
		rows, err := value.FromYAML(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, flag := range subject.table {
			t.Run(kind+"/"+flag.Name, func(t *testing.T) {
				row, _ := rows.(*value.Dict).Get(flag.Name).(*value.Dict)
				if row == nil {
					t.Fatal("the table has no row for this option")
				}
				values, want := row.Get("values").([]any), []string{flag.Name}
				if row.Get("client") == true {
					want = nil
				}
				first, fromFirst := subject.run(t, value.NewDict().Set(flag.Name, values[0]))
				_, fromSecond := subject.run(t, value.NewDict().Set(flag.Name, values[1]))
				none, fromNone := subject.run(t, value.NewDict())
				if got := fromFirst(first); len(got) > 0 {
					t.Errorf("a repeat differs in %v", got)
				}
				for what, got := range map[string][]string{"changed": fromSecond(first), "removed": fromNone(first), "added": fromFirst(none)} {
					if !slices.Equal(got, want) {
						t.Errorf("%s: differs in %v, want %v", what, got, want)
					}
				}
			})
		}
	}
}

func TestArgumentsThatTheGrammarLacks(t *testing.T) {
	task := func(hostname string, extra ...any) *value.Dict {
		return value.NewDict().Set("hostname", hostname).Set("cmd_args", extra)
	}
	stored, fromSame := containerSubject(t, task("a", "--novel", "1"))
	_, fromOtherOption := containerSubject(t, task("b", "--novel", "1"))
	_, fromOtherValue := containerSubject(t, task("", "--novel", "2"))
	got := [][]string{fromSame(stored), fromOtherOption(stored), fromOtherValue(stored)}
	if want := [][]string{{}, {"hostname"}, {"cmd_args"}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("differs in %v, want %v", got, want)
	}
}
