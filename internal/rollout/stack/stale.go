package stack

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
)

// observeContainers finds the services that run on something older than what the host has now.
// With nothing to change this is all that Podman is asked, so it takes three calls however large the set is.
func (r *rollout) observeContainers() error {
	var secretNames []string
	for _, q := range r.after {
		secretNames = append(secretNames, q.secrets()...)
	}
	var secrets []*podman.Secret
	var group errgroup.Group
	group.Go(func() (err error) {
		secrets, err = podman.InspectMany[podman.Secret](r.Podman, "secret", slices.Compact(slices.Sorted(slices.Values(secretNames)))...)
		return err
	})
	group.Go(func() (err error) {
		if r.containers, err = r.Podman.ListContainers(); err != nil {
			return err
		}
		var images []string
		for _, c := range r.ownContainers() {
			images = append(images, c.Image)
		}
		r.imageIDs, err = r.Podman.ImageIDs(images...)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	for name, q := range r.instances {
		r.compareTimes(name, q)
	}
	for _, c := range r.ownContainers() {
		name := c.Labels[podman.UnitLabel]
		if id := r.imageIDs[c.Image]; id != "" && id != c.ImageID {
			r.addReason(name, "image", shortID(c.ImageID), shortID(id))
		}
		if q := r.instances[name]; q.kind == "container" && r.mayHaveNewInputs(q, c, secrets) {
			if err := r.compareInputs(name, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownContainers returns the running containers of the set's services.
func (r *rollout) ownContainers() []*podman.ListedContainer {
	return slices.DeleteFunc(slices.Clone(r.containers), func(c *podman.ListedContainer) bool {
		_, ours := r.instances[c.Labels[podman.UnitLabel]]
		return !ours || c.IsInfra || c.State != "running" || c.ImageID == ""
	})
}

// compareTimes notices a file that another task or tool has written since the service started.
func (r *rollout) compareTimes(name string, q quadlet) {
	u := r.units[name]
	if !u.Active() || q.isStorage() || r.leaves(q) {
		return
	}
	for _, path := range r.inputs(q) {
		info, err := os.Stat(path)
		if err == nil && info.ModTime().After(u.ActiveSince()) && info.ModTime().Before(r.Systemd.Host.Now()) {
			r.addReason(name, "file", "an older one", path)
			return
		}
	}
}

func (q quadlet) secrets() (names []string) {
	for _, use := range q.words("Secret") {
		if name, _, _ := strings.Cut(strings.Trim(use, `"'`), ","); q.kind == "container" && !strings.ContainsAny(name, "%$") {
			names = append(names, strings.TrimPrefix(name, "source="))
		}
	}
	return names
}

// mayHaveNewInputs reports a secret, or an env file from outside the set, that is younger than the container.
func (r *rollout) mayHaveNewInputs(q quadlet, c *podman.ListedContainer, secrets []*podman.Secret) bool {
	for _, secret := range secrets {
		if slices.Contains(q.secrets(), secret.Spec.Name) && secret.UpdatedAt.Unix() >= c.Created {
			return true
		}
	}
	command := systemd.Assignments(r.Systemd.UnitText(r.units[c.Labels[podman.UnitLabel]]), "Service", "ExecStart")
	for i := 1; i < len(command); i++ {
		if command[i-1] != "--env-file" {
			continue
		}
		if _, ours := r.contents[filepath.Clean(command[i])]; ours {
			continue
		}
		// A path that cannot be read may hold a specifier. The container knows what that stood for.
		if info, err := os.Stat(command[i]); err != nil || info.ModTime().Unix() >= c.Created {
			return true
		}
	}
	return false
}

func (r *rollout) compareInputs(name string, listed *podman.ListedContainer) error {
	container, err := r.Podman.Container(listed.ID)
	if container == nil {
		return err
	}
	differences, err := r.ChangedInputs(container)
	if err != nil {
		r.Systemd.Warn("A changed env file or secret of %s would go unseen: %v", name, err)
	}
	for _, difference := range differences {
		r.addReason(name, difference.Option, difference.Before, difference.After)
	}
	return nil
}

func (r *rollout) addReason(name, option string, before, after any) {
	reasons := r.reasons[name]
	reasons.Add(option, before, after)
	r.reasons[name] = reasons
}

func shortID(id string) string { return id[:min(len(id), podman.ShortIDLength)] }
