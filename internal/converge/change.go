// Package converge is the one way in which a module changes a host.
//
// A module describes a Resource. Its Plan looks at the host and returns a Change: what differs, and the steps that
// mend it. The Runner does the rest: check mode, the lock, the journal, rollback, and recovery after a kill.
package converge

import (
	"errors"
	"io/fs"

	"gopack/internal/host"
)

// Resource is one thing on the host that a task brings to a wanted state.
type Resource struct {
	// Kind and Name say what it is in messages, as in "container" and "web".
	Kind, Name string
	// Scope and Name together choose the lock and the journal. With no Scope there is neither, and Plan
	// is called once. That suits a resource whose steps are safe to repeat and have nothing to undo.
	Scope string
	// LockFile is optional. It replaces the running user's own lock, for a resource that several users change.
	// Where that file cannot be made, the steps run without a lock: they will fail with a better error, or need none.
	LockFile string
	// LockDirPerm is optional. With it, the missing folders of LockFile are made, and removed again if they stay empty.
	// No step then runs without the lock.
	LockDirPerm fs.FileMode
	// Plan looks at the host and decides. It changes nothing. If it finds work, it is called again under the lock.
	Plan Plan
	// Undoers lists every Undoer that the steps of any task on this resource may use, since the next task recovers.
	Undoers []AnyUndoer
}

// Plan looks at the host and decides. A nil Change means that there is nothing to do.
type Plan func() (*Change, error)

// Change is what differs, and the steps that mend it. The steps succeed together or are undone together.
type Change struct {
	// Differences are shown by --diff under the resource's kind and name.
	Differences Differences
	// Diffs are further entries of --diff, shown as they are.
	Diffs []Diff
	Steps []Step
	// Then is optional. It plans what can be decided only after the steps have run, even if there are none.
	// Its failure does not undo them. Check mode calls it too, although the steps have not run.
	Then Plan
	// Interrupted is optional. It reports an unfinished change that Plan found on the host and that no
	// journal knows, such as one of release 0.1. The runner recovers from it and plans again.
	Interrupted *Undo
}

// Do returns a Change of one step that has no action and nothing to undo.
func Do(do func() error) *Change { return &Change{Steps: []Step{{Do: do}}} }

// Add appends a step that has nothing to undo.
func (c *Change) Add(action string, do func() error) {
	c.Steps = append(c.Steps, Step{Action: action, Do: do})
}

// Include appends the differences and steps of another Change, which may be nil. It ignores Then and Interrupted.
func (c *Change) Include(other *Change) {
	if other != nil {
		c.Differences = append(c.Differences, other.Differences...)
		c.Diffs = append(c.Diffs, other.Diffs...)
		c.Steps = append(c.Steps, other.Steps...)
	}
}

// Step is one thing to do.
type Step struct {
	// Action is the step's entry in Outcome.Actions, as in "started web". A step with none is not listed.
	Action string
	Effect Effect
	// Commands are those that Do will run to change the host. Check mode reports them; a real run reports what ran.
	Commands []string
	Do       func() error
	// Undo is needed by a step that destroys something. It is in the journal before Do begins.
	// It must take back this step, however far that came, and the later steps that have no Undo of their own.
	Undo *Undo
}

// Effect says whether a step counts as a change.
type Effect int

const (
	// Changes is the usual step. Its Do may still return ErrUnchanged.
	Changes Effect = iota
	// MayChange is a step of which only doing it tells, such as looking for a newer image. Check mode
	// reports no change. A real run reports one unless Do returns ErrUnchanged.
	MayChange
	// Passive is never a change, and needs no lock: a wait, a reload, or tidying our own files.
	Passive
)

// Command returns a step that runs one program.
func Command(h *host.Host, action string, command host.Command) Step {
	command.Changes = true
	return Step{Action: action, Commands: []string{command.String()}, Do: func() error {
		_, err := h.Run(command)
		return err
	}}
}

var (
	// ErrUnchanged is returned by a Do that worked, and found that there was nothing to change.
	ErrUnchanged = errors.New("nothing had to change")
	// ErrStale is wrapped by the error of a Do that found the resource changed by somebody else since Plan looked.
	// The runner plans again.
	ErrStale = errors.New("it was changed by somebody else meanwhile")
)

// LeftChanged marks an error after which the host is not as it was. A Do uses it if it failed half-way. An
// Undoer uses it if it has done all that can be done, so that a later run is not blocked by trying again.
func LeftChanged(err error) error {
	if err == nil {
		return nil
	}
	return leftChangedError{err}
}

type leftChangedError struct{ error }

func (e leftChangedError) Unwrap() error { return e.error }

func isLeftChanged(err error) bool {
	_, is := errors.AsType[leftChangedError](err)
	return is
}
