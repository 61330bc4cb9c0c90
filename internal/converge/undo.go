package converge

import "encoding/json"

// Undoer takes back one kind of step, from nothing but the T that was saved before the step ran.
// The process that calls it may be a later one, so T goes through JSON and is a stored format.
type Undoer[T any] struct {
	// Kind is the name in the journal. It never changes once it is released.
	Kind string
	// Undo puts back what was saved. It must be safe to repeat, and to call if the step never began.
	// It returns a sentence, with no full stop, that tells the user what is back, or "".
	Undo func(saved T) (restored string, err error)
	// CleanUp is optional. It runs once all steps have worked, and removes what was kept for Undo. It must be safe to repeat.
	CleanUp func(saved T) error
	// Worked is optional. After a kill, it tells whether the change had already reached its goal and can be kept.
	// It is asked of the journal's last entry only.
	Worked func(saved T) (bool, error)
}

// Saving returns the Undo for one step.
func (u Undoer[T]) Saving(saved T) *Undo { return &Undo{kind: u.Kind, saved: saved} }

// Undo is what one step saves for its Undoer. A pointer in it is read just before the step runs.
type Undo struct {
	kind  string
	saved any
	// OldFile is for Change.Interrupted. It names the file that the value came from, which the journal replaces.
	OldFile string
}

// AnyUndoer is an Undoer of any type.
type AnyUndoer interface {
	kind() string
	load(saved json.RawMessage) (loadedUndo, error)
}

// loadedUndo is an Undoer together with one saved value. cleanUp and worked may be nil.
type loadedUndo struct {
	undo    func() (string, error)
	cleanUp func() error
	worked  func() (bool, error)
}

func (u Undoer[T]) kind() string { return u.Kind }

func (u Undoer[T]) load(encoded json.RawMessage) (loaded loadedUndo, err error) {
	var saved T
	if err := json.Unmarshal(encoded, &saved); err != nil {
		return loaded, err
	}
	loaded.undo = func() (string, error) { return u.Undo(saved) }
	if u.CleanUp != nil {
		loaded.cleanUp = func() error { return u.CleanUp(saved) }
	}
	if u.Worked != nil {
		loaded.worked = func() (bool, error) { return u.Worked(saved) }
	}
	return loaded, nil
}
