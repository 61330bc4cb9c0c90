package kube

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
)

// UndoKind is the kind of a play's entry in the journal.
const UndoKind = "kube play"

// backup is how things were before a play. It is a stored format.
type backup struct {
	Workloads []savedWorkload   `json:"workloads,omitempty"`
	Secrets   []storedSecret    `json:"secrets,omitempty"`
	Images    []podman.ImageUse `json:"images,omitempty"`
}

// savedWorkload is a workload that the play makes. Old is nil if it had no pods.
type savedWorkload struct {
	Kind string  `json:"kind"`
	Name string  `json:"name"`
	Old  *record `json:"old,omitempty"`
	// Generated reports that Old is Podman's description of pods that we had no record of.
	Generated bool `json:"generated,omitempty"`
	Running   bool `json:"running,omitempty"`
	// LostData holds the paths of the anonymous volumes that go with the old pods.
	LostData []string `json:"lost_data,omitempty"`
}

func (t *task) save(b *backup, r *running, imageIDs map[string]string) error {
	saved := savedWorkload{Kind: r.Kind, Name: r.name(), Old: r.record, Running: slices.ContainsFunc(r.containers, (*podman.Container).IsUp)}
	saved.LostData = t.warnOfLostData(r)
	if len(r.pods) > 0 && r.record == nil {
		text, err := t.client.Query(append([]string{"kube", "generate"}, r.podIDs()...)...)
		if err != nil && !t.Recreate {
			return fmt.Errorf("the pod %s differs from %s, but could not be made again if the new one failed; set `recreate: true` for one run: %w",
				r.pods[0].Name, t.source(), err)
		}
		saved.Old, saved.Generated = &record{Pods: r.podIDs(), YAML: text}, true
		for _, network := range r.pods[0].InfraConfig.Networks {
			saved.Old.Flags = append(saved.Old.Flags, "--network", network)
		}
	}
	for _, c := range r.containers {
		// A name with a digest cannot move.
		if use := (podman.ImageUse{Name: c.ImageName, Ran: c.Image, Tagged: imageIDs[c.ImageName]}); use.Tagged != "" && !slices.Contains(b.Images, use) {
			b.Images = append(b.Images, use)
		}
	}
	b.Workloads = append(b.Workloads, saved)
	return nil
}

// warnOfLostData names the anonymous volumes that go with a workload's pods, and returns their paths.
func (t *task) warnOfLostData(r *running) (paths []string) {
	for _, c := range r.containers {
		for _, mount := range c.AnonymousVolumes() {
			paths = append(paths, mount.Destination)
			t.call.Warn("The container %s has an anonymous volume at %s. Its data are deleted with its pod, and a rollback does not bring them back. "+
				"To keep the data, mount a PersistentVolumeClaim there.", c.Name, mount.Destination)
		}
	}
	return paths
}

func (t *task) undoer() converge.Undoer[*backup] {
	return converge.Undoer[*backup]{Kind: UndoKind, Undo: func(old *backup) (string, error) {
		if err := t.undo(old); err != nil {
			return "", err
		}
		if slices.ContainsFunc(old.Workloads, func(w savedWorkload) bool { return w.Old != nil }) {
			return "The former pods are back", nil
		}
		return "", nil
	}}
}

func (t *task) undo(old *backup) error {
	var workloads Manifest
	for _, saved := range old.Workloads {
		o := &object{Kind: saved.Kind}
		o.Metadata.Name = saved.Name
		workloads = append(workloads, o)
	}
	now, err := t.observe(workloads)
	if err != nil {
		return err
	}
	kept := make([]bool, len(now))
	for i, r := range now {
		// The old pods may not have been removed yet.
		saved := old.Workloads[i].Old
		if kept[i] = saved != nil && slices.Equal(saved.Pods, r.podIDs()) && r.isWhole(saved); kept[i] {
			continue
		}
		for _, id := range r.podIDs() {
			if err := t.client.Change("pod", "rm", "--force", "--time", "0", id); err != nil {
				return err
			}
		}
		t.removeRecord(r.podName())
	}
	for _, secret := range old.Secrets {
		if err := t.restoreSecret(secret); err != nil {
			return err
		}
	}
	return converge.LeftChanged(t.client.WithFormerImages(old.Images, func() (failures error) {
		for i, saved := range old.Workloads {
			var err error
			if kept[i] && saved.Running {
				err = t.client.Change(append([]string{"pod", "start"}, saved.Old.Pods...)...)
			} else if !kept[i] && saved.Old != nil {
				if err = t.replay(saved, workloads[i]); err == nil && len(saved.LostData) > 0 {
					failures = errors.Join(failures, fmt.Errorf("the former pod %s is back, but without the data of its anonymous volumes: %s",
						workloads[i].podName(), strings.Join(saved.LostData, ", ")))
				}
			}
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("the former pod %s could not be brought back: %w", workloads[i].podName(), err))
			}
		}
		return failures
	}))
}

// isWhole reports whether the pods still have all the containers that they were made with.
func (r *running) isWhole(made *record) bool {
	manifest, _ := Parse("", []byte(made.YAML))
	wanted := 0
	for _, o := range manifest.where((*object).isWorkload) {
		wanted += len(o.pod().Containers)
	}
	return len(r.containers) >= wanted
}

func (t *task) restoreSecret(old storedSecret) error {
	found, err := podman.Inspect[podman.Secret](t.client, "secret", old.Name)
	if err == nil && found != nil && found.Spec.Name == old.Name {
		if data, err := t.client.SecretData(found); err == nil && old.Exists && bytes.Equal(data, old.Data) {
			return nil
		}
		err = t.client.Change("secret", "rm", found.ID)
	}
	if err == nil && old.Exists {
		_, err = t.client.Run(host.Command{Argv: []string{"secret", "create", "--", old.Name, "-"}, Stdin: bytes.NewReader(old.Data), Changes: true})
	}
	return err
}

// replay makes a workload's former pods again, from the images that are on the host.
func (t *task) replay(saved savedWorkload, workload *object) error {
	manifest, err := Parse("its former YAML", []byte(saved.Old.YAML))
	if err != nil {
		return err
	}
	var documents []string
	for _, o := range manifest {
		if saved.Generated && o.isWorkload() {
			// Podman describes a container by its whole name, and would put the pod's name before that again.
			o.canonical = strings.ReplaceAll(o.canonical, " name: "+o.name()+"-", " name: ")
		}
		documents = append(documents, o.neverPulling(func(string) bool { return true }))
	}
	args := slices.Concat([]string{"kube", "play", "--start=" + strconv.FormatBool(saved.Running), "--build=false"}, saved.Old.Flags, []string{"-"})
	if _, err := t.client.Run(host.Command{Argv: args, Stdin: strings.NewReader(strings.Join(documents, "---\n")), Changes: true}); err != nil || saved.Generated {
		return err
	}
	made, err := t.observe(Manifest{workload})
	if err != nil {
		return err
	}
	t.writeRecord(workload.podName(), *saved.Old, made[0].podIDs())
	return nil
}
