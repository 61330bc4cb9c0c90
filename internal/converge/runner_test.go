package converge_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
)

// world is a resource of two values. Setting one destroys what it held.
type world struct {
	*hosttest.Host
	values map[string]string
	// faults holds what goes wrong at an event, such as "set b" or "undo a".
	faults           map[string]func() error
	events, warnings []string
	worked           bool
}

type saved struct{ Name, Value string }

func newWorld(t *testing.T) *world {
	return &world{Host: hosttest.New(t), values: map[string]string{"a": "old", "b": "old"}, faults: map[string]func() error{}}
}

func (w *world) event(name string) error {
	w.events = append(w.events, name)
	if fault := w.faults[name]; fault != nil {
		delete(w.faults, name)
		return fault()
	}
	return nil
}

func (w *world) undoer() converge.Undoer[saved] {
	return converge.Undoer[saved]{
		Kind: "value",
		Undo: func(s saved) (string, error) {
			if err := w.event("undo " + s.Name); err != nil {
				return "", err
			}
			w.values[s.Name] = s.Value
			return s.Name + " is back", nil
		},
		CleanUp: func(s saved) error { return w.event("clean " + s.Name) },
		Worked:  func(saved) (bool, error) { return w.worked, nil },
	}
}

func (w *world) plan(wanted string) converge.Plan {
	return func() (*converge.Change, error) {
		change := &converge.Change{}
		for _, name := range []string{"a", "b"} {
			if w.values[name] != wanted {
				change.Differences.Add(name, w.values[name], wanted)
				change.Steps = append(change.Steps, converge.Step{
					Action: "set " + name, Undo: w.undoer().Saving(saved{name, w.values[name]}),
					Do: func() error { w.values[name] = wanted; return w.event("set " + name) },
				})
			}
		}
		return change, nil
	}
}

// run turns a kill into an error.
func (w *world) run(plan converge.Plan, check bool) (outcome converge.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	w.events = nil
	warn := func(format string, args ...any) { w.warnings = append(w.warnings, fmt.Sprintf(format, args...)) }
	return converge.Runner{Host: w.Host.Host, Check: check, Warn: warn}.Run(converge.Resource{
		Kind: "thing", Name: "web", Scope: "test", Plan: plan, Undoers: []converge.AnyUndoer{w.undoer()},
	})
}

func (w *world) expect(values string, events ...string) {
	w.T.Helper()
	if now := w.values["a"] + " " + w.values["b"]; now != values || !slices.Equal(w.events, events) {
		w.T.Errorf("got %q after %q, wanted %q after %q", now, w.events, values, events)
	}
}

func (w *world) journals() []string {
	found, _ := filepath.Glob(w.Path("/var/lib/gopack/journal/*"))
	return found
}

func failWith(text string) func() error { return func() error { return errors.New(text) } }

func kill() error { hosttest.Kill(); return nil }

func steps(steps ...converge.Step) converge.Plan {
	return func() (*converge.Change, error) { return &converge.Change{Steps: steps}, nil }
}

func TestCheckModeRunsNoStepAndForetellsTheRun(t *testing.T) {
	w := newWorld(t)
	before := len(w.Files())
	foretold, _ := w.run(w.plan("new"), true)
	w.expect("old old")
	if len(w.Files()) != before {
		t.Errorf("check mode made files: %v", w.Files())
	}
	outcome, err := w.run(w.plan("new"), false)
	w.expect("new new", "set a", "set b", "clean a", "clean b")
	if err != nil || !outcome.Changed || !slices.Equal(outcome.Actions, []string{"set a", "set b"}) || len(w.journals()) > 0 {
		t.Errorf("got %+v, %v, %v", outcome, err, w.journals())
	}
	if !foretold.Changed || !slices.Equal(foretold.Actions, outcome.Actions) || !slices.Equal(foretold.Differences, outcome.Differences) {
		t.Errorf("check mode said %+v", foretold)
	}
}

func TestNothingToDoTakesNoLock(t *testing.T) {
	w := newWorld(t)
	outcome, err := w.run(steps(converge.Step{Effect: converge.Passive, Do: func() error { return w.event("wait") }}), false)
	w.expect("old old", "wait")
	if _, missing := os.Stat(w.LockDir()); err != nil || outcome.Changed || missing == nil {
		t.Errorf("got %+v, %v, %v", outcome, err, missing)
	}
}

func TestFailureUndoesBackwards(t *testing.T) {
	w := newWorld(t)
	w.faults["set b"] = failWith("no room")
	outcome, err := w.run(w.plan("new"), false)
	w.expect("old old", "set a", "set b", "undo b", "undo a")
	if outcome.Changed || len(outcome.Actions) > 0 || err.Error() != "no room\nb is back\na is back" || len(w.journals()) > 0 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestFailureSaysChangedIfAnythingIsLeftChanged(t *testing.T) {
	fine, failing := func() error { return nil }, failWith("no")
	w := newWorld(t)
	undone := converge.Step{Do: failing, Undo: w.undoer().Saving(saved{"a", "old"})}
	for name, c := range map[string]struct {
		steps   []converge.Step
		changed bool
	}{
		"first step":      {[]converge.Step{{Do: failing}}, false},
		"half-way":        {[]converge.Step{{Do: func() error { return converge.LeftChanged(failing()) }}}, true},
		"second step":     {[]converge.Step{{Do: fine}, {Do: failing}}, true},
		"before the undo": {[]converge.Step{{Do: fine}, undone}, true},
		"after a wait":    {[]converge.Step{{Do: fine, Effect: converge.Passive}, undone}, false},
	} {
		if outcome, err := w.run(steps(c.steps...), false); err == nil || outcome.Changed != c.changed {
			t.Errorf("%s: got %+v, %v", name, outcome, err)
		}
	}
}

func TestFailedUndoIsTriedAgainByTheNextRun(t *testing.T) {
	w := newWorld(t)
	w.faults["set b"], w.faults["undo a"] = failWith("no room"), failWith("busy")
	outcome, err := w.run(w.plan("new"), false)
	if !outcome.Changed || !strings.Contains(err.Error(), "will try again: busy") || strings.Contains(err.Error(), "a is back") {
		t.Errorf("got %+v, %v", outcome, err)
	}
	outcome, err = w.run(w.plan("old"), false)
	w.expect("old old", "undo a")
	if err != nil || !slices.Equal(outcome.Actions, []string{"recovered web"}) {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestUndoThatCanDoNoMoreDoesNotBlockTheNextRun(t *testing.T) {
	w := newWorld(t)
	w.faults["set b"], w.faults["undo b"] = failWith("no room"), func() error { return converge.LeftChanged(errors.New("b is lost")) }
	outcome, err := w.run(w.plan("new"), false)
	if !outcome.Changed || !strings.Contains(err.Error(), "b is lost") || len(w.journals()) > 0 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestKillIsRecoveredAfterAReboot(t *testing.T) {
	for _, c := range []struct {
		at     string
		worked bool
		events []string
		says   string
	}{
		{"set a", false, []string{"undo a", "set a", "set b", "clean a", "clean b"}, "undone"},
		{"set b", false, []string{"undo b", "undo a", "set a", "set b", "clean a", "clean b"}, "undone"},
		{"set b", true, []string{"clean a", "clean b"}, "finished"},
		{"clean b", false, []string{"clean a", "clean b"}, "finished"},
	} {
		w := newWorld(t)
		w.faults[c.at], w.worked = kill, c.worked
		_, _ = w.run(w.plan("new"), false)
		_ = os.RemoveAll(w.LockDir())
		if foretold, _ := w.run(w.plan("new"), true); !foretold.Changed || len(w.events) > 0 {
			t.Errorf("%s: check mode said %+v and did %v", c.at, foretold, w.events)
		}
		outcome, err := w.run(w.plan("new"), false)
		w.expect("new new", c.events...)
		if err != nil || outcome.Actions[0] != "recovered web" || !strings.Contains(w.warnings[0], c.says) || len(w.journals()) > 0 {
			t.Errorf("%s: got %+v, %v, %v", c.at, outcome, err, w.warnings)
		}
	}
}

func TestJournalIsPrivateAndSurvivesACutWrite(t *testing.T) {
	w := newWorld(t)
	w.faults["set a"] = kill
	_, _ = w.run(w.plan("new"), false)
	path := w.journals()[0]
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the journal has mode %v", info.Mode())
	}
	whole, _ := os.ReadFile(path)
	_ = os.WriteFile(path, append([]byte("}\n"), whole...), 0o600)
	if _, err := w.run(w.plan("old"), false); err == nil || !strings.Contains(err.Error(), "remove "+path) {
		t.Errorf("a damaged journal gave %v", err)
	}
	_ = os.WriteFile(path, append(whole, `{"kind":"val`...), 0o600)
	if _, err := w.run(w.plan("old"), false); err != nil {
		t.Error(err)
	}
	w.expect("old old", "undo a")
}

func TestJournalThatOthersCouldHaveWrittenIsNotBelieved(t *testing.T) {
	w := newWorld(t)
	w.faults["set a"] = kill
	_, _ = w.run(w.plan("new"), false)
	_ = os.Chmod(filepath.Dir(w.journals()[0]), 0o777)
	_, err := w.run(w.plan("new"), false)
	w.expect("new old")
	if err == nil || !strings.Contains(err.Error(), "only this user can write") {
		t.Errorf("got %v", err)
	}
}

func TestUserWithNoHomeIsWarnedAndStillGetsARollback(t *testing.T) {
	w := newWorld(t)
	w.UID, w.faults["set b"] = 1234, failWith("no room")
	_, _ = w.run(w.plan("new"), false)
	w.expect("old old", "set a", "set b", "undo b", "undo a")
	if len(w.warnings) == 0 || !strings.Contains(w.warnings[0], "reboot") {
		t.Errorf("got %q", w.warnings)
	}
}

func TestInterruptedChangeOfAnEarlierReleaseIsAdopted(t *testing.T) {
	w := newWorld(t)
	w.values["a"] = "half"
	old := w.Write("/run/old.json", "{}")
	outcome, err := w.run(func() (*converge.Change, error) {
		if _, err := os.Stat(old); err == nil {
			undo := w.undoer().Saving(saved{"a", "old"})
			undo.OldFile = old
			return &converge.Change{Interrupted: undo}, nil
		}
		return w.plan("old")()
	}, false)
	w.expect("old old", "undo a")
	if err != nil || !slices.Equal(outcome.Actions, []string{"recovered web"}) {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestThenIsPlannedAfterTheStepsAndDoesNotUndoThem(t *testing.T) {
	w := newWorld(t)
	outcome, err := w.run(func() (*converge.Change, error) {
		change, _ := w.plan("new")()
		change.Then = func() (*converge.Change, error) { return nil, errors.New("saw " + w.values["b"]) }
		return change, nil
	}, false)
	w.expect("new new", "set a", "set b", "clean a", "clean b")
	if !outcome.Changed || err.Error() != "saw new" {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestStepThatMayChangeCountsOnlyIfItDid(t *testing.T) {
	w := newWorld(t)
	for result, changed := range map[error]bool{nil: true, converge.ErrUnchanged: false} {
		plan := steps(converge.Step{Effect: converge.MayChange, Do: func() error { return result }})
		foretold, _ := w.run(plan, true)
		if outcome, err := w.run(plan, false); err != nil || foretold.Changed || outcome.Changed != changed {
			t.Errorf("%v: got %+v, then %+v, %v", result, foretold, outcome, err)
		}
	}
}

func TestStaleStepIsPlannedAgainButNotForEver(t *testing.T) {
	w := newWorld(t)
	w.faults["set b"] = func() error { return converge.ErrStale }
	if outcome, err := w.run(w.plan("new"), false); err != nil || len(outcome.Actions) != 2 || w.values["a"] != "new" {
		t.Errorf("got %+v, %v", outcome, err)
	}
	if _, err := w.run(steps(converge.Step{Do: func() error { return converge.ErrStale }}), false); !errors.Is(err, converge.ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestCommandsAreThoseThatRanAndPlanningMayRunNone(t *testing.T) {
	w := newWorld(t)
	w.Answer("tool", "")
	w.Fail("tool two", 1, "no")
	command := func(word string) converge.Step {
		return converge.Command(w.Host.Host, word, host.Command{Argv: []string{"tool", word}})
	}
	outcome, _ := w.run(steps(command("one"), command("two"), command("three")), false)
	if !slices.Equal(outcome.Commands, []string{"tool one", "tool two"}) {
		t.Errorf("got %q", outcome.Commands)
	}
	outcome, err := w.run(func() (*converge.Change, error) { return nil, command("one").Do() }, false)
	if err == nil || !strings.Contains(err.Error(), "during planning") || len(outcome.Commands) > 0 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestOfTwoRunsAtOnceOnlyOneChanges(t *testing.T) {
	h := hosttest.New(t)
	var looked, runs sync.WaitGroup
	looked.Add(2)
	changed := make([]bool, 2)
	for i := range changed {
		runs.Go(func() {
			lookedOnce := sync.OnceFunc(func() { looked.Done(); looked.Wait() })
			outcome, _ := converge.Runner{Host: &host.Host{Root: h.Root}}.Run(converge.Resource{Scope: "test", Plan: func() (*converge.Change, error) {
				change := &converge.Change{}
				if _, err := os.Stat(h.Path("/made")); err != nil {
					change.Add("", func() error { return os.WriteFile(h.Path("/made"), nil, 0o600) })
				}
				lookedOnce()
				return change, nil
			}})
			changed[i] = outcome.Changed
		})
	}
	runs.Wait()
	if changed[0] == changed[1] {
		t.Errorf("changed: %v", changed)
	}
}
