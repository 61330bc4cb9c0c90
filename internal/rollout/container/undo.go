package container

import (
	"errors"
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/journal"
)

// Undoer takes a replacement back. It saves the old container as it was, which the engine forgets once that is stopped.
func (r Replacer) Undoer() converge.Undoer[*Container] {
	return converge.Undoer[*Container]{Kind: "container", Undo: r.undo, CleanUp: r.removeOld, Worked: r.worked}
}

// Interrupted returns the value for Change.Interrupted: a replacement that release 0.1 began, or nil.
// scope is the resource's, and backup is the container under BackupName, or nil.
func (r Replacer) Interrupted(scope string, backup *Container) *converge.Undo {
	old := new(Container)
	path := journal.ReadFormat1(r.Host, host.Key{Scope: scope, Name: r.Name}, ".json", old)
	if backup != nil && (path == "" || old.ID != backup.ID) {
		// A reboot has emptied /run, so the backup's present state is all that we know.
		old = backup
	} else if path == "" {
		return nil
	}
	undo := r.Undoer().Saving(old)
	undo.OldFile = path
	return undo
}

// worked reports whether the new container was started and passes the trial, or the old one is beyond saving.
func (r Replacer) worked(old *Container) (bool, error) {
	current, err := r.Engine.Inspect(r.Name)
	if err != nil || old == nil {
		return current != nil, err
	}
	if current == nil || current.ID == old.ID {
		return false, nil
	}
	backup, err := r.Engine.Inspect(old.ID)
	if err != nil {
		return false, err
	}
	if backup == nil && (!old.Ephemeral || !old.Running) {
		return true, nil
	}
	return (current.Running || current.Exited) && r.Trial.resumed().Watch(r.Host, r.Engine, current) == nil, nil
}

func (r Replacer) removeOld(old *Container) error {
	if old == nil {
		return nil
	}
	if err := r.Engine.Remove(old); err != nil {
		return fmt.Errorf("the new container %s is in place, but the old one, %s, cannot be removed: %w", r.Name, BackupName(r.Name), err)
	}
	return nil
}

// undo removes the new container and brings old back.
func (r Replacer) undo(old *Container) (string, error) {
	current, err := r.Engine.Inspect(r.Name)
	if err == nil && current != nil && (old == nil || current.ID != old.ID) {
		err = r.Engine.Remove(current)
	}
	if err != nil || old == nil {
		return "", err
	}
	left, err := r.Engine.Inspect(old.ID)
	if err == nil && left != nil && left.Name != r.Name {
		err = r.Engine.Rename(left, r.Name)
	}
	switch {
	case err != nil:
		return "", err
	case left == nil && old.Ephemeral && old.Running:
		err = r.Engine.Revive(old)
	case left == nil:
		return "", converge.LeftChanged(errors.New("the old container is gone"))
	case old.Running && !left.Running:
		err = r.Engine.Start(old)
	}
	if err != nil {
		// An old container that can no longer start must not block the task that mends or removes it.
		return "", converge.LeftChanged(fmt.Errorf("the old container cannot be started again: %w", err))
	}
	if now, _ := r.Engine.Inspect(r.Name); now != nil && now.ID != old.ID {
		return "", converge.LeftChanged(errors.New("the old container removed itself on stopping, and was made again as it had been"))
	}
	return "The old container is back as it was", nil
}
