package secret

import (
	"errors"
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
)

// savedSecret is what the journal holds while a secret is replaced.
type savedSecret struct {
	ID   string
	Spec podman.SecretSpec
	// Data is nil unless the driver is `file`, which keeps plain text on disk as the journal does.
	Data  []byte
	Store *store
}

func (t *task) undoOf(old *podman.Secret, files *store) *converge.Undo {
	saved := savedSecret{ID: old.ID, Spec: old.Spec, Store: files}
	if old.Spec.Driver.Name == "file" {
		saved.Data = t.oldData
	}
	return t.undoer().Saving(saved)
}

func (t *task) undoer() converge.Undoer[savedSecret] {
	return converge.Undoer[savedSecret]{Kind: "podman secret", Undo: t.restore, Worked: func(old savedSecret) (bool, error) {
		current, err := t.findAfterRepair(old)
		return current != nil && current.ID != old.ID, err
	}}
}

func (t *task) restore(old savedSecret) (string, error) {
	const restored = "The secret has its old data"
	args := createArgs(old.Spec.Name, old.Spec.Driver.Name, old.Spec.Driver.Options, old.Spec.Labels)
	current, err := t.findAfterRepair(old)
	switch {
	case err != nil:
		return "", err
	case current != nil && current.ID == old.ID:
		return restored, nil
	case current != nil:
		err = errors.New("a new secret has its name")
	case old.Data != nil:
		if err = t.store(args, old.Data); err != nil {
			// If this has damaged the store, the repair brings the old secret back as well.
			if current, _ = t.findAfterRepair(old); current != nil {
				err = nil
			}
		}
		return restored, err
	case t.oldData == nil:
		err = fmt.Errorf("there is no copy of the data from its driver, %s", old.Spec.Driver.Name)
	default:
		// Only this process has the data, so a later run could not try again.
		if err = t.store(args, t.oldData); err == nil {
			return restored, nil
		}
	}
	return "", converge.LeftChanged(fmt.Errorf("the old secret could not be put back: %w", err))
}

func (t *task) findAfterRepair(old savedSecret) (*podman.Secret, error) {
	if err := t.repair(old.Store); err != nil {
		return nil, fmt.Errorf("cannot repair Podman's store of secrets: %w", err)
	}
	return t.find()
}
