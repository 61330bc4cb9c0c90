package converge

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopack/internal/host"
	"gopack/internal/host/journal"
	"gopack/internal/host/safefile"
)

// mostAttempts limits how often a resource is planned while others keep changing it.
const mostAttempts = 10

// Runner brings resources to their wanted state.
type Runner struct {
	Host *host.Host
	// Check reports what would be done, and runs no step.
	Check bool
	Warn  func(format string, args ...any)
}

// Outcome is what was done to a resource, or would be in check mode. After a failure it is what was left done.
type Outcome struct {
	Changed bool
	// Actions holds those of the steps that count as a change. It is never nil.
	Actions []string
	// Commands holds the programs that ran to change the host, those of a rollback too. It is never nil.
	Commands    []string
	Differences Differences
	Diffs       []Diff
	// Ran reports that a step or a recovery has run, so what Plan saw is out of date.
	Ran bool
}

// run is one call of Runner.Run.
type run struct {
	Runner
	Resource
	outcome Outcome
	// journal and release are set once the lock is held.
	journal *journal.Journal
	release func()
}

// Run plans the resource and, unless this is check mode, carries the plan out.
func (r Runner) Run(resource Resource) (Outcome, error) {
	state := &run{Runner: r, Resource: resource, outcome: Outcome{Actions: []string{}, Commands: []string{}}}
	defer state.logStep("end")
	defer state.unlock()
	earlier := len(r.Host.History())
	err := state.converge()
	for _, program := range r.Host.History()[earlier:] {
		if program.Changes {
			state.outcome.Commands = append(state.outcome.Commands, strings.Join(program.Argv, " "))
		}
	}
	return state.outcome, err
}

func (r *run) converge() error {
	if r.Scope != "" && journal.Find(r.Host, r.key()).Exists() {
		if r.Check {
			// What is left to do shows only after the recovery, or after the run that is still at work.
			r.reportRecovery()
			return nil
		}
		if err := r.lock(); err != nil {
			return err
		}
	}
	for plan := r.Plan; plan != nil; {
		change, err := r.apply(plan)
		if err != nil {
			return err
		}
		plan = change.Then
	}
	return nil
}

// apply plans one Change and runs its steps. It plans again whenever the host may have changed in between.
func (r *run) apply(plan Plan) (*Change, error) {
	for attempt := 1; ; attempt++ {
		change, err := r.observe(plan)
		switch {
		case err != nil:
			return nil, err
		case r.Check && change.Interrupted != nil:
			r.reportRecovery()
			return &Change{}, nil
		case r.Check:
			r.predict(change)
			return change, nil
		case r.needsLock(change):
			err = r.lock()
		case change.Interrupted != nil && attempt < mostAttempts:
			err = r.adopt(change.Interrupted)
		case change.Interrupted != nil:
			err = fmt.Errorf("cannot recover %s from an earlier run that was stopped", r.title())
		default:
			if err = r.perform(change); !errors.Is(err, ErrStale) || attempt >= mostAttempts {
				return change, err
			}
			err = nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *run) observe(plan Plan) (*Change, error) {
	defer r.Host.SetReadOnly(r.Host.SetReadOnly(true))
	change, err := plan()
	if change == nil {
		change = &Change{}
	}
	return change, err
}

func (r *run) predict(change *Change) {
	for _, step := range change.Steps {
		if step.Effect == Changes {
			r.reportAction(step.Action)
			r.outcome.Commands = append(r.outcome.Commands, step.Commands...)
		}
	}
	r.reportDifferences(change)
}

// perform runs the steps. Each Undo is in the journal before its step begins.
func (r *run) perform(change *Change) error {
	// A rollback returns to where the first step with an Undo began.
	var beforeUndo *Outcome
	for i, step := range change.Steps {
		r.logStep("step %d %s", i+1, step.Action)
		var err error
		if step.Undo != nil {
			if beforeUndo == nil {
				beforeUndo = new(r.outcome)
			}
			err = r.record(step.Undo)
		}
		if err == nil {
			r.outcome.Ran = true
			err = step.Do()
		}
		switch {
		case errors.Is(err, ErrUnchanged):
		case err != nil && beforeUndo != nil && r.journal != nil && r.journal.Exists():
			return r.rollBack(err, *beforeUndo)
		case err != nil:
			r.outcome.Changed = r.outcome.Changed || isLeftChanged(err)
			return err
		case step.Effect != Passive:
			r.reportAction(step.Action)
		}
	}
	r.reportDifferences(change)
	if beforeUndo == nil {
		return nil
	}
	return r.commit()
}

func (r *run) reportAction(action string) {
	r.outcome.Changed = true
	if action != "" {
		r.outcome.Actions = append(r.outcome.Actions, action)
	}
}

func (r *run) reportRecovery() { r.reportAction("recovered " + r.Name) }

func (r *run) reportDifferences(change *Change) {
	r.outcome.Differences = append(r.outcome.Differences, change.Differences...)
	r.outcome.Diffs = slices.Concat(r.outcome.Diffs, change.Differences.Diffs(r.title()), change.Diffs)
}

func (r *run) title() string { return strings.TrimSpace(r.Kind + " " + r.Name) }

func (r *run) key() host.Key { return host.Key{Scope: r.Scope, Name: r.Name} }

// needsLock is false for a task with nothing to change, which is most tasks and has to be fast.
func (r *run) needsLock(change *Change) bool {
	changes := slices.ContainsFunc(change.Steps, func(step Step) bool { return step.Effect != Passive })
	return r.Scope != "" && r.journal == nil && (changes || change.Interrupted != nil)
}

func (r *run) lockPath() string {
	if r.LockFile != "" {
		return r.LockFile
	}
	// The name is the one that release 0.1 uses, so that the two wait for each other.
	return filepath.Join(r.Host.LockDir(), "container-"+r.key().Digest()+".lock")
}

// lock waits for other runs, and then recovers from any that was stopped half-way.
func (r *run) lock() (err error) {
	if r.LockFile == "" {
		err = host.MakePrivateDir(r.Host.LockDir())
	}
	if r.LockDirPerm != 0 {
		r.release, err = r.Host.LockInNewDir(r.lockPath(), r.LockDirPerm)
	} else if err == nil {
		r.release, err = r.Host.Lock(r.lockPath())
	}
	if _, refused := errors.AsType[syscall.Errno](err); err != nil && (r.LockFile == "" || r.LockDirPerm != 0 || !refused) {
		if errors.Is(err, fs.ErrPermission) && r.Host.UID != 0 {
			err = fmt.Errorf("%w (the task may need `become: true`)", err)
		}
		return fmt.Errorf("cannot lock %s: %w", r.title(), err)
	}
	if r.journal = journal.Find(r.Host, r.key()); !r.journal.Exists() {
		return nil
	}
	if err := r.journal.Read(); err != nil {
		return r.unrecoverable(err)
	}
	return r.recover()
}

func (r *run) unlock() {
	if r.release != nil {
		r.release()
	} else if r.Scope != "" && !r.Check {
		// A run that was killed at its very end has left the lock's file.
		safefile.RemoveAbandoned(r.lockPath())
	}
}
