package unit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/file"
)

// ErrNotRestored is wrapped by the error for a failed Deployment that left something changed.
var ErrNotRestored = errors.New("the old state could not be put back")

// backup is how things were before a deployment. It is stored in the journal. Release 0.1 stored its first five fields.
type backup struct {
	Files []savedFile `json:"files"`
	// Unit is the unit that those files made. Running lists it, or its instances, if they ran.
	Unit    string   `json:"unit"`
	Running []string `json:"running,omitempty"`
	// Dependents ran too, and go down with the unit.
	Dependents []string `json:"dependents,omitempty"`
	Enabled    bool     `json:"enabled,omitempty"`
	// Relink reports that the deployment changes the [Install] section.
	Relink bool `json:"relink,omitempty"`
	// Restart reports that the deployment changes files that the unit reads, so the undo has to restart what ran.
	Restart bool `json:"restart,omitempty"`
	// NewUnit is the unit that the new files make. It is "" if a unit of that name was running already.
	NewUnit string `json:"new_unit,omitempty"`
	// Invocations holds the InvocationID of the units in Running. A unit that still has it needs no restart.
	Invocations map[string]string `json:"invocations,omitempty"`
	// LostData holds the paths of anonymous volumes by unit. They are gone once that unit has restarted.
	LostData map[string][]string `json:"lost_data,omitempty"`
}

// savedFile keeps the time too, because a Quadlet file that is newer than its container counts as a change.
type savedFile struct {
	file.Snapshot
	Modified time.Time `json:"modified,omitzero"`
}

func save(path string) (saved savedFile, err error) {
	if info, err := os.Lstat(path); err == nil {
		saved.Modified = info.ModTime()
	}
	saved.Snapshot, err = file.Read(path)
	return saved, err
}

func (d *deployment) takeBackup() error {
	m := d.manager
	oldRecord, err := save(d.recordPath)
	d.backup = backup{
		Unit: d.oldUnit.Name, Running: d.running, Enabled: !d.isQuadlet() && isEnabled(m, d.unit.Name), Invocations: map[string]string{},
		Relink: !slices.Equal(systemd.InstallLinks(d.oldText), systemd.InstallLinks(d.text)), Restart: len(d.edits) > 0 || d.removesUnit,
		LostData: d.lostData,
	}
	for _, e := range d.edits {
		d.backup.Files = append(d.backup.Files, e.old)
	}
	d.backup.Files = append(d.backup.Files, oldRecord)
	// A Quadlet can be given the name of another unit, which is not ours to stop.
	if !d.unit.Running() {
		d.backup.NewUnit = d.unit.Name
	}
	seen := map[string]bool{}
	for _, name := range d.running {
		u, err := m.Unit(name)
		if err != nil {
			return err
		}
		d.backup.Dependents = append(d.backup.Dependents, runningDependents(m, u, seen)...)
		// A tmpfs keeps its InvocationID when it is remounted with new options.
		if u.Active() && !isTmpfs(m, u) {
			d.backup.Invocations[name] = u.InvocationID
		}
	}
	return err
}

func (t *Target) undoer() converge.Undoer[*backup] {
	return converge.Undoer[*backup]{Kind: "unit", Undo: func(old *backup) (string, error) {
		if err := t.undo(old); err != nil {
			return "", fmt.Errorf("%w: %w", ErrNotRestored, t.withAdvice(err))
		}
		if !old.Restart {
			return "", nil
		}
		if lost := t.lostData(old); len(lost) > 0 {
			return "", converge.LeftChanged(fmt.Errorf("the old files are back and the unit runs as before, "+
				"but without the data of its anonymous volumes: %s", strings.Join(lost, ", ")))
		}
		return "The files and the unit's state were put back as they were", nil
	}}
}

// lostData returns the paths of the anonymous volumes that the deployment has cost.
func (t *Target) lostData(old *backup) (paths []string) {
	if u, err := t.manager.Unit(old.Unit); len(old.LostData) == 0 || err == nil && u.InvocationID == old.Invocations[old.Unit] {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(old.LostData)) {
		paths = append(paths, old.LostData[name]...)
	}
	return paths
}

// undo puts back the files, the links and what ran. Only a failure to write the files is left for the next run to try again.
func (t *Target) undo(old *backup) error {
	m := t.manager
	var failures []error
	restart := old.Restart && !t.noJobYet && m.Online()
	if name := old.NewUnit; restart && name != "" && !slices.Contains(old.Running, name) && !systemd.IsTemplate(name) {
		// This comes first, while the manager still has the ExecStop= that belongs to what was started.
		if u, err := m.Unit(name); err != nil || !u.Down() || u.HasJob() {
			failures = append(failures, m.Run(systemd.Stop, name))
		}
	}
	if !t.isQuadlet() && (!old.Enabled || old.Relink) {
		failures = append(failures, setEnabled(m, old.Unit, false))
	}
	for _, saved := range old.Files {
		if err := saved.Restore(); err != nil {
			return err
		}
		// A zero time changes nothing, and a file that did not exist has no time to set.
		_ = os.Chtimes(saved.Path, time.Time{}, saved.Modified)
	}
	if old.Restart {
		t.removeDropinDir()
		failures = append(failures, m.Reload())
	}
	if old.Enabled {
		failures = append(failures, setEnabled(m, old.Unit, true))
	}
	if restart {
		failures = append(failures, t.restartAsBefore(old))
	}
	return converge.LeftChanged(errors.Join(failures...))
}

func (t *Target) restartAsBefore(old *backup) (failures error) {
	m := t.manager
	m.ResetFailed(cmp.Or(old.NewUnit, old.Unit))
	for _, name := range old.Running {
		// The unit still runs as before if its restart was refused, could not stop it, or never began.
		if u, err := m.Unit(name); err == nil && u.Active() && !u.HasJob() && u.InvocationID != "" && u.InvocationID == old.Invocations[name] {
			continue
		}
		m.ResetFailed(name)
		failures = errors.Join(failures, t.restart(name))
	}
	return errors.Join(failures, t.startStopped(old.Dependents))
}
