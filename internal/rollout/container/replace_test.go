package container

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/host/journal"
)

// fakeEngine keeps containers in memory, and panics like a killed process when its steps run out.
type fakeEngine struct {
	containers []*Container
	steps      int
	made       int
}

func (f *fakeEngine) step() {
	if f.steps--; f.steps == 0 {
		panic("killed")
	}
}

func (f *fakeEngine) find(key string) *Container {
	for _, c := range f.containers {
		if c.ID == key || c.Name == key {
			return c
		}
	}
	return nil
}

func (f *fakeEngine) add(c Container) error {
	defer f.step()
	if f.find(c.Name) != nil {
		return errors.New("the name is in use")
	}
	f.made++
	c.ID = fmt.Sprint("id", f.made)
	f.containers = append(f.containers, &c)
	return nil
}

func (f *fakeEngine) Inspect(key string) (*Container, error) {
	defer f.step()
	if c := f.find(key); c != nil {
		return new(*c), nil
	}
	return nil, nil
}

func (f *fakeEngine) Rename(c *Container, name string) error {
	defer f.step()
	f.find(c.ID).Name = name
	return nil
}

func (f *fakeEngine) Start(c *Container) error {
	defer f.step()
	if c = f.find(c.ID); c.Recipe[0] == "broken" {
		c.Exited, c.ExitCode = true, 3
	} else {
		c.Running = true
	}
	return nil
}

func (f *fakeEngine) Stop(c *Container) error {
	if c.Ephemeral {
		return f.Remove(c)
	}
	defer f.step()
	f.find(c.ID).Running = false
	return nil
}

func (f *fakeEngine) Remove(c *Container) error {
	defer f.step()
	f.containers = slices.DeleteFunc(f.containers, func(other *Container) bool { return other.ID == c.ID })
	return nil
}

func (f *fakeEngine) Restart(c *Container) error { return f.Start(c) }
func (f *fakeEngine) Revive(c *Container) error  { return f.add(*c) }
func (f *fakeEngine) Output(*Container) string   { return "bad config" }

// run does what a module does.
func run(h *hosttest.Host, f *fakeEngine, recipe string) (killed bool, err error) {
	defer func() { killed = recover() == "killed" }()
	replacer := Replacer{Host: h.Host, Engine: f, Name: "c", Trial: Trial{Settle: time.Second}}
	plan := func() (*converge.Change, error) {
		backup, _ := f.Inspect(BackupName("c"))
		if undo := replacer.Interrupted("fake", backup); undo != nil {
			return &converge.Change{Interrupted: undo}, nil
		}
		old, _ := f.Inspect("c")
		if old.Recipe[0] == recipe {
			return nil, nil
		}
		create := func() error { return f.add(Container{Name: "c", Recipe: []string{recipe}}) }
		return &converge.Change{Steps: []converge.Step{replacer.Step("recreated c", old, Job{Create: create, Start: f.Start})}}, nil
	}
	_, err = converge.Runner{Host: h.Host, Warn: func(string, ...any) {}}.Run(converge.Resource{
		Name: "c", Scope: "fake", Plan: plan, Undoers: []converge.AnyUndoer{replacer.Undoer()},
	})
	return false, err
}

var key = host.Key{Scope: "fake", Name: "c"}

func TestReplacementOfTheFirstReleaseIsUndone(t *testing.T) {
	for _, stored := range []string{"", `{"ID":"id1","Name":"c","Running":true}`} {
		h, f := hosttest.New(t), &fakeEngine{}
		_ = f.add(Container{Name: BackupName("c"), Recipe: []string{"old"}})
		_ = f.add(Container{Name: "c", Recipe: []string{"new"}})
		_ = host.MakePrivateDir(h.LockDir())
		if stored != "" {
			h.Write("/run/gopack/container-"+key.Digest()+".json", stored)
		}
		_, err := run(h, f, "old")
		left, _ := os.ReadDir(h.LockDir())
		if got := f.containers[0]; err != nil || len(f.containers) != 1 || got.Name != "c" || got.Running != (stored != "") || len(left) > 0 {
			t.Errorf("with %q: got %+v, %v, %v", stored, got, left, err)
		}
	}
}

func TestAKillAtAnyStepConverges(t *testing.T) {
	olds := map[string]Container{
		"running":    {Running: true},
		"stopped":    {},
		"ephemeral":  {Running: true, Ephemeral: true},
		"supervised": {Running: true, Ephemeral: true, Supervisor: "c.service"},
	}
	for kind, old := range olds {
		for _, recipe := range []string{"new", "broken"} {
			t.Run(kind+" to "+recipe, func(t *testing.T) {
				t.Parallel()
				old := old
				old.Name, old.Recipe = "c", []string{"old"}
				for steps, killed := 1, true; killed; steps++ {
					h, f := hosttest.New(t), &fakeEngine{}
					_ = f.add(old)
					f.steps = steps
					killed, _ = run(h, f, recipe)
					f.steps = 0
					_, err := run(h, f, recipe)

					if left := journal.Find(h.Host, key).Exists(); len(f.containers) != 1 || left {
						t.Fatalf("killed at step %d: %d containers are left, and a journal: %v", steps, len(f.containers), left)
					}
					got := f.containers[0]
					ok := err == nil && got.Recipe[0] == "new" && got.Running
					if recipe == "broken" {
						ok = err != nil && strings.Contains(err.Error(), "bad config") &&
							got.Recipe[0] == "old" && got.Running == old.Running && (old.Ephemeral || got.ID == "id1")
					}
					if !ok || got.Name != "c" {
						t.Fatalf("killed at step %d: left %+v, with error %v", steps, got, err)
					}
				}
			})
		}
	}
}

func TestTrialVerdicts(t *testing.T) {
	trial := Trial{Settle: time.Second, Healthy: true, HealthTimeout: time.Minute}
	for _, row := range []struct {
		container Container
		elapsed   time.Duration
		passed    bool
		fault     string
	}{
		{Container{Running: true}, 0, false, ""},
		{Container{Running: true}, time.Second, true, ""},
		{Container{Exited: true}, 0, true, ""},
		{Container{Exited: true, ExitCode: 3}, 0, false, "status 3"},
		{Container{Running: true, Restarts: 1}, 0, false, "restarted"},
		{Container{Running: true, Health: Starting}, time.Second, false, ""},
		{Container{Running: true, Health: Starting}, time.Minute, false, "healthy_wait_timeout"},
		{Container{Running: true, Health: Unhealthy}, 0, false, "unhealthy"},
		{Container{Running: true, Health: Healthy}, time.Second, true, ""},
		{Container{Exited: true, Health: Starting}, 0, false, "before its health check"},
	} {
		passed, fault := trial.judge(&row.container, 0, row.elapsed)
		if passed != row.passed || !strings.Contains(fault, row.fault) || (fault == "") != (row.fault == "") {
			t.Errorf("%+v after %s: got %v, %q", row.container, row.elapsed, passed, fault)
		}
	}
}
