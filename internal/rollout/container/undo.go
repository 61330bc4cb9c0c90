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

// worked reports whether the new container runs and passes the trial, or the old one is beyond saving.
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
	if r.HidesStopping && backup != nil && backup.Running && !current.Running && !current.Exited {
		// The old container may be stopping. If it were left so, it would end just after we had called it restored.
		return false, r.Engine.Stop(backup)
	}
	// A container that has ended proves nothing, even with status 0: a shutdown may have ended it.
	return current.Running && !current.Stopping && r.Trial.resumed(old.Trial).Watch(r.Host, r.Engine, current) == nil, nil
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
	left, err := r.moveBack(old)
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
	now, _ := r.Engine.Inspect(r.Name)
	if err = r.restartGuests(old.Guests, now); now != nil && now.ID != old.ID {
		err = errors.Join(errors.New("the old container removed itself on stopping, and was made again with its settings, but without its files"), err)
	}
	if err != nil {
		return "", converge.LeftChanged(err)
	}
	return "The old container is back as it was", nil
}

// moveBack gives the old container its name and its restart policy again, and returns it. It is nil if it is gone.
func (r Replacer) moveBack(old *Container) (*Container, error) {
	left, err := r.Engine.Inspect(old.ID)
	if left != nil && left.Stopping {
		// Its stop was cut off. It can be started only once that has ended.
		if err := r.Engine.Stop(left); err != nil {
			return nil, err
		}
		left, err = r.Engine.Inspect(old.ID)
	}
	if left == nil {
		return nil, err
	}
	if setter, can := r.Engine.(RestartSetter); can && old.AlwaysRestarts && !left.AlwaysRestarts {
		err = setter.SetAlwaysRestarts(left, true)
	}
	if err == nil && left.Name != r.Name {
		err = r.Engine.Rename(left, r.Name)
	}
	return left, err
}

// restartGuests restarts the containers that still hold the namespaces of an earlier run of their owner.
func (r Replacer) restartGuests(ids []string, owner *Container) (failures error) {
	if owner == nil || !owner.Running {
		return nil
	}
	for _, id := range ids {
		guest, err := r.Engine.Inspect(id)
		if guest != nil && (!guest.Running || guest.StartedAt.Before(owner.StartedAt)) {
			if err = r.Engine.Restart(guest); err != nil {
				err = fmt.Errorf("the old container is back, but %s, which shares its namespaces, cannot be restarted: %w", guest.Name, err)
			}
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
