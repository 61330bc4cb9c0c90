// Package stack changes a set of Quadlet files and their services as one. If any service fails, all are put back.
package stack

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/file"
)

// Folder is a folder of Quadlet files, with the manager and the Podman that run them.
type Folder struct {
	Dir     string
	Systemd *systemd.Manager
	Podman  *podman.Client
	// Settle is how long a container must stay up. HealthTimeout is how long it may take to get healthy; zero is no limit.
	Settle, HealthTimeout time.Duration
	// ChangedInputs tells whether a secret or an env file no longer holds what a container got.
	ChangedInputs func(*podman.Container) (converge.Differences, error)
}

// State is what a Release asks of its services.
type State string

// The states. With Untouched, only the services whose files are removed are stopped.
const (
	Untouched State = ""
	Started   State = "started"
	Stopped   State = "stopped"
	// StoppedIfChanged stops the services that a change reaches, so that their next start uses the new files.
	StoppedIfChanged State = "stopped if changed"
)

// Release is the files that a set should have, and the state of its services.
type Release struct {
	// Files lists every file of the set. Those that leave it are Absent.
	Files []file.File
	// Index is optional. It lists files that only keep account of the set. They are written with it, and reach no service.
	Index []file.File
	State State
	// Action names the step that writes the files.
	Action string
	// Reload has systemd read the files. Started and Stopped need it.
	Reload bool
	// MayStop allows a running service to be stopped although State does not ask for that.
	MayStop bool
	// AllHealthy waits for the health of the services that keep running, as well as of those that are started.
	AllHealthy bool
}

// Planned is a planned Release.
type Planned struct {
	converge.Change
	// Services names the services that the set makes.
	Services []string
}

// rollout is a Release with all that was observed and decided for it.
type rollout struct {
	*Folder
	Release
	edits []edit
	// contents holds the set's files that are no Quadlets, and changed the paths of all files whose content changes.
	contents map[string][]byte
	changed  map[string]bool
	// before and after are the set's Quadlets.
	before, after []quadlet
	// instances maps each unit of the set to the Quadlet that makes it. A template makes those of its instances that run.
	instances map[string]quadlet
	units     map[string]*systemd.Unit

	containers []*podman.ListedContainer
	// imageIDs tells which image each container's image name stands for now.
	imageIDs map[string]string
	networks []string
	// oldUnits and newUnits are what the generator makes of the files before and after.
	oldUnits, newUnits systemd.Generated

	// reasons says why each service is restarted.
	reasons map[string]converge.Differences
	// stops and starts are in the order of starting.
	stops, starts [][]string
	reload        bool
	// lostData holds the paths of the anonymous volumes that go when each service stops.
	lostData map[string][]string
}

// edit is the change of one file.
type edit struct {
	old    savedFile
	change *converge.Change
}

// Resource returns the resource for a plan that includes a Release. One lock serves the folder, since sets can share services.
func (f *Folder) Resource(plan converge.Plan) converge.Resource {
	return converge.Resource{Kind: "the Quadlets in", Name: f.Dir, Scope: "quadlet stack", Plan: plan, Undoers: []converge.AnyUndoer{f.undoer()}}
}

// Plan decides which files to write, and which services to stop and start.
func (f *Folder) Plan(release Release) (*Planned, error) {
	r := &rollout{
		Folder: f, Release: release, contents: map[string][]byte{}, changed: map[string]bool{},
		instances: map[string]quadlet{}, units: map[string]*systemd.Unit{}, reasons: map[string]converge.Differences{},
	}
	planned := &Planned{Services: []string{}}
	if err := r.planFiles(); err != nil {
		return planned, err
	}
	for _, q := range r.after {
		planned.Services = append(planned.Services, q.service)
	}
	if err := r.planServices(); err != nil {
		return planned, err
	}
	for _, e := range r.edits {
		planned.Diffs = append(planned.Diffs, e.change.Diffs...)
	}
	for _, name := range slices.Sorted(maps.Keys(r.reasons)) {
		planned.Diffs = append(planned.Diffs, r.reasons[name].Diffs(name)...)
	}
	r.warnOfLostData()
	planned.Steps = r.steps()
	if r.AllHealthy {
		// This follows the rollout, which is not undone for a service that it did not touch.
		planned.Then = func() (*converge.Change, error) { return &converge.Change{Steps: r.healthSteps()}, nil }
	}
	return planned, nil
}

func (r *rollout) planFiles() error {
	for i, wanted := range slices.Concat(r.Files, r.Index) {
		if target, _ := os.Readlink(wanted.Path); target != "" {
			return fmt.Errorf("%s is a link to %s, which is not ours to replace; remove the link first", wanted.Path, target)
		}
		old, err := save(wanted.Path)
		if err != nil {
			return err
		}
		change, err := wanted.PlanFrom(r.Systemd.Host, old.Snapshot)
		if err != nil {
			return err
		}
		if len(change.Steps) > 0 {
			r.edits = append(r.edits, edit{old, change})
		}
		if i >= len(r.Files) {
			change.Diffs = nil
			continue
		}
		r.changed[wanted.Path] = len(change.Steps) > 0
		if !systemd.IsQuadlet(wanted.Path) {
			r.contents[wanted.Path] = wanted.Content
			continue
		}
		if old.Exists {
			r.before = append(r.before, newQuadlet(wanted.Path, old.Content))
		}
		if !wanted.Absent {
			r.after = append(r.after, newQuadlet(wanted.Path, wanted.Content))
		}
		r.reload = r.reload || (r.Reload && r.changed[wanted.Path])
	}
	return nil
}

// unit reads a unit once for each plan.
func (r *rollout) unit(name string) (u *systemd.Unit, err error) {
	if r.units[name] == nil {
		r.units[name], err = r.Systemd.Unit(name)
	}
	return r.units[name], err
}

// inputs returns the paths of the set's files that a service is made from or reads.
func (r *rollout) inputs(q quadlet) []string {
	paths := []string{q.path}
	for _, path := range slices.Sorted(maps.Keys(r.contents)) {
		if q.reads(path, r.contents) {
			paths = append(paths, path)
		}
	}
	return paths
}

// steps returns the steps of the plan. The first that changes something carries the Undo for all.
func (r *rollout) steps() []converge.Step {
	if len(r.edits)+len(r.stops)+len(r.starts) == 0 && !r.reload {
		return nil
	}
	var steps []converge.Step
	started, stopped := slices.Concat(r.starts...), slices.Concat(r.stops...)
	// The services stop first, while systemd and Podman still have the files that they were started with.
	for _, name := range slices.Backward(stopped) {
		step := converge.Step{Do: func() error { return r.stop(name) }}
		if !slices.Contains(started, name) {
			step.Action = "stopped " + name
		}
		steps = append(steps, step)
	}
	if len(r.edits) > 0 {
		steps = append(steps, converge.Step{Action: r.Action, Do: r.writeFiles})
	}
	if r.reload {
		step := converge.Step{Do: r.reloadAndCheck}
		if len(r.edits) == 0 {
			step.Action = "reloaded systemd"
		}
		steps = append(steps, step)
	}
	for _, wave := range r.starts {
		for i, name := range wave {
			// The services of a wave start side by side, in the step of the first.
			step := converge.Step{Action: "started " + name, Do: func() error { return nil }}
			if i == 0 {
				step.Do = func() error { return r.startWave(r.services(wave)) }
			}
			if slices.Contains(stopped, name) {
				step.Action = "restarted " + name
			}
			steps = append(steps, step)
		}
	}
	steps[0].Undo = r.undoer().Saving(r.backup())
	return slices.Concat(r.pullSteps(started), steps)
}

func (r *rollout) writeFiles() error {
	for _, e := range r.edits {
		for _, step := range e.change.Steps {
			if err := step.Do(); err != nil {
				return err
			}
		}
	}
	if r.State != Started {
		return nil
	}
	// A file that is newer than its service counts as a change. So one whose change needs no restart keeps its time.
	started := slices.Concat(r.starts...)
	for _, e := range r.edits {
		if i := slices.IndexFunc(r.after, func(q quadlet) bool { return q.path == e.old.Path }); i >= 0 && !slices.Contains(started, r.after[i].service) {
			_ = os.Chtimes(e.old.Path, time.Time{}, e.old.Modified)
		}
	}
	return nil
}

// reloadAndCheck fails if systemd has not made the services from our files.
func (r *rollout) reloadAndCheck() error {
	if err := r.Systemd.Reload(); err != nil {
		return err
	}
	for _, q := range r.before {
		if r.leaves(q) {
			r.Systemd.ResetFailed(q.service)
		}
	}
	if (r.State != Started && r.State != Stopped) || !r.Systemd.Online() {
		return nil
	}
	for _, q := range r.after {
		if systemd.IsTemplate(q.service) {
			continue
		}
		u, err := r.Systemd.Unit(q.service)
		if err != nil {
			return err
		}
		if u.Missing() {
			return fmt.Errorf("%s made no %s: the generator does not read %s", q.name, q.service, r.Dir)
		}
		if err := cmp.Or(checkSource(q, u), r.Systemd.LoadError(u)); err != nil {
			return err
		}
	}
	return nil
}

// leaves reports that no file of the new set makes the service.
func (r *rollout) leaves(old quadlet) bool {
	return !slices.ContainsFunc(r.after, func(q quadlet) bool { return q.service == old.service })
}
