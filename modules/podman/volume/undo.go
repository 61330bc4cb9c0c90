package volume

import (
	"errors"

	"github.com/tidwall/gjson"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
)

// savedVolume is what the journal holds while a volume is replaced. Its data cannot be put back, but its settings can.
type savedVolume struct {
	CreatedAt string
	// Create holds the arguments that make it again.
	Create []string
	// InUse reports that it had data or containers.
	InUse bool
}

func createdAt(volume *podman.Volume) string { return gjson.GetBytes(volume.Raw, "CreatedAt").Str }

func (t *task) undoOf(inUse bool) *converge.Undo {
	old := t.volume
	create := t.argsFor(t.Name, old.Driver, old.Labels, common.Pairs(canonicalOptions(old.Options)))
	return t.undoer().Saving(savedVolume{CreatedAt: createdAt(old), Create: create, InUse: inUse})
}

func (t *task) undoer() converge.Undoer[savedVolume] {
	return converge.Undoer[savedVolume]{Kind: "podman volume", Undo: t.restore, Worked: func(old savedVolume) (bool, error) {
		err := t.observe()
		return t.volume != nil && createdAt(t.volume) != old.CreatedAt, err
	}}
}

func (t *task) restore(old savedVolume) (string, error) {
	if err := errors.Join(t.removeTrial(), t.observe()); err != nil || t.volume != nil && createdAt(t.volume) == old.CreatedAt {
		return "", err
	}
	if t.volume == nil {
		if err := t.Client.Change(old.Create...); err != nil {
			return "", converge.LeftChanged(errors.Join(errors.New("the old volume is gone, and cannot be made again"), err))
		}
	}
	if old.InUse {
		return "", converge.LeftChanged(errors.New("the volume was made again with its old settings, but its data and its containers are gone"))
	}
	return "The volume is back with its old settings", nil
}
