package replace

import (
	"errors"
	"fmt"
)

// Recover finishes or undoes a replacement that was killed, and reports whether there was one.
// It finishes if the new container was started and passes the trial.
func (s *Slot) Recover(engine Engine, trial Trial) (found bool, err error) {
	backup, err := engine.Inspect(BackupName(s.Name))
	if err != nil {
		return false, err
	}
	old := s.recall()
	if backup != nil && (old == nil || old.ID != backup.ID) {
		// The note is lost, as after a reboot: the backup's present state is all that we know.
		old = backup
	}
	if old == nil {
		s.forget()
		return false, nil
	}
	current, err := engine.Inspect(s.Name)
	if err != nil {
		return true, err
	}
	// With no backup to go back to, a new container that never started is still undone by reviving the old.
	if current != nil && current.ID != old.ID {
		started := current.Running || current.Exited
		nothingToRestore := backup == nil && (!old.Ephemeral || !old.Running)
		if nothingToRestore || started && trial.resumed().Watch(engine, current) == nil {
			return true, s.finish(engine, old)
		}
	}
	if err := s.undo(engine, old); errors.As(err, &notStartedError{}) {
		// An old container that can no longer start must not block the task that mends or removes it.
		s.forget()
	} else if err != nil {
		return true, fmt.Errorf("an earlier run was stopped while it replaced %s, and cannot be undone: %w", s.Name, err)
	}
	return true, nil
}
