package stack

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/file"
)

// UndoKind is the kind of a rollout's entry in the journal.
const UndoKind = "quadlet stack"

// backup is how things were before a rollout. It is a stored format.
type backup struct {
	Files []savedFile `json:"files"`
	// Running holds the units that were active, in waves. Invocations holds their InvocationID.
	Running     [][]service       `json:"running,omitempty"`
	Invocations map[string]string `json:"invocations,omitempty"`
	// Starting lists the units that the rollout starts, in order.
	Starting []string          `json:"starting,omitempty"`
	Images   []podman.ImageUse `json:"images,omitempty"`
	// NewNetworks lists the networks that the rollout creates.
	NewNetworks []string `json:"new_networks,omitempty"`
	Reload      bool     `json:"reload,omitempty"`
	// LostData holds the paths of each service's anonymous volumes.
	LostData map[string][]string `json:"lost_data,omitempty"`
}

// savedFile keeps the time too, because a file that is newer than its service counts as a change.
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

func (r *rollout) backup() *backup {
	saved := &backup{Invocations: map[string]string{}, Starting: slices.Concat(r.starts...), Reload: r.reload, LostData: r.lostData}
	for _, e := range r.edits {
		saved.Files = append(saved.Files, e.old)
	}
	var active []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(r.instances)), slices.Concat(r.stops...)) {
		if u := r.units[name]; u.Active() {
			active, saved.Invocations[name] = append(active, name), u.InvocationID
		}
	}
	for _, wave := range inWaves(active, r.followsNow) {
		services := r.services(wave)
		for i := range services {
			// Notifies is about the new file, and the old one decides how the old service starts.
			services[i].Notifies, services[i].Restored = false, services[i].Containers
		}
		saved.Running = append(saved.Running, services)
	}
	for _, c := range r.ownContainers() {
		image := podman.ImageUse{Name: c.Image, Ran: c.ImageID, Tagged: r.imageIDs[c.Image]}
		if image.Tagged != "" && slices.Contains(saved.Starting, c.Labels[podman.UnitLabel]) && !slices.Contains(saved.Images, image) {
			saved.Images = append(saved.Images, image)
		}
	}
	for _, q := range r.after {
		if q.kind == "network" && slices.Contains(saved.Starting, q.service) && !slices.Contains(r.networks, q.resource()) {
			saved.NewNetworks = append(saved.NewNetworks, q.resource())
		}
		// A job that another service runs may be left failed.
		if r.State == Started && isJob(r.newText(q.service)) && !systemd.IsTemplate(q.service) && r.units[q.service].Down() && !slices.Contains(saved.Starting, q.service) {
			saved.Starting = slices.Insert(saved.Starting, 0, q.service)
		}
	}
	return saved
}

func (f *Folder) undoer() converge.Undoer[*backup] {
	return converge.Undoer[*backup]{Kind: UndoKind, Undo: func(old *backup) (string, error) {
		if err := f.undo(old); err != nil {
			return "", fmt.Errorf("the former state could not be put back: %w", err)
		}
		var lost []string
		for _, name := range slices.Sorted(maps.Keys(old.LostData)) {
			if u, err := f.Systemd.Unit(name); err != nil || u.InvocationID != old.Invocations[name] {
				lost = append(lost, strings.Join(old.LostData[name], ", ")+" of "+name)
			}
		}
		if len(lost) > 0 {
			return "", converge.LeftChanged(fmt.Errorf("the files and services are back, but without the data of their anonymous volumes: %s", strings.Join(lost, "; ")))
		}
		return "Every file and service is back as it was", nil
	}}
}

// undo puts back the files and what ran. Only a failure to write the files is left for the next run to try again.
func (f *Folder) undo(old *backup) error {
	m := f.Systemd
	var failures []error
	for _, name := range slices.Backward(old.Starting) {
		u, err := m.Unit(name)
		if err == nil && (!u.Down() || u.HasJob()) && (!u.Active() || u.InvocationID != old.Invocations[name]) {
			err = f.stop(name)
		}
		failures = append(failures, err)
		m.ResetFailed(name)
	}
	for _, name := range old.NewNetworks {
		// Podman refuses if it is in use, or was never made. Volumes stay, since they may hold data.
		_ = f.Podman.Change("network", "rm", "--", name)
	}
	for _, saved := range old.Files {
		if err := saved.Restore(); err != nil {
			return err
		}
		_ = os.Chtimes(saved.Path, time.Time{}, saved.Modified)
	}
	if old.Reload {
		failures = append(failures, m.Reload())
	}
	failures = append(failures, f.Podman.WithFormerImages(old.Images, func() (failures error) {
		for _, wave := range old.Running {
			failures = errors.Join(failures, f.startWave(slices.DeleteFunc(slices.Clone(wave), func(s service) bool {
				u, err := m.Unit(s.Name)
				return !m.Online() || (err == nil && u.Active() && !u.HasJob() && u.InvocationID == old.Invocations[s.Name])
			})))
		}
		return failures
	}))
	return converge.LeftChanged(errors.Join(failures...))
}
