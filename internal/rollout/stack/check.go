package stack

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/host/scratch"
)

// generate has the host's generator read the old and the new set in a copy of the folder, and fails if it refuses the new one.
func (r *rollout) generate() error {
	stage, remove, err := scratch.New(r.Systemd.Host.TempDir(), "gopack-quadlets-")
	if err != nil {
		return err
	}
	defer remove()
	// The other files are there too, because the set may use them, and because drop-ins change what it makes.
	entries, _ := os.ReadDir(r.Dir)
	for _, entry := range entries {
		path := filepath.Join(r.Dir, entry.Name())
		if _, ours := r.changed[path]; !ours && (systemd.IsQuadlet(path) || strings.HasSuffix(path, ".d")) {
			if err := os.Symlink(path, filepath.Join(stage, entry.Name())); err != nil {
				return err
			}
		}
	}
	if len(r.before) > 0 && r.State == Started {
		if r.oldUnits, err = r.generateFrom(stage, r.before); err != nil {
			return err
		}
	}
	if r.newUnits, err = r.generateFrom(stage, r.after); err != nil {
		return err
	}
	for i, q := range r.after {
		if j := slices.IndexFunc(r.after[:i], func(other quadlet) bool { return other.service == q.service }); j >= 0 {
			return fmt.Errorf("%s and %s both make %s; nothing was changed", r.after[j].name, q.name, q.service)
		}
		if err := r.checkGenerated(q, stage); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) generateFrom(stage string, quadlets []quadlet) (systemd.Generated, error) {
	for _, q := range quadlets {
		path := filepath.Join(stage, q.name)
		if err := os.WriteFile(path, []byte(q.text), 0o600); err != nil {
			return systemd.Generated{}, err
		}
		defer func() { _ = os.Remove(path) }()
	}
	others := slices.DeleteFunc(r.Systemd.Scope.QuadletSearchDirs(r.Systemd.Host), func(dir string) bool { return dir == r.Dir })
	generated, err := r.Systemd.Generate(append([]string{stage}, others...))
	for name, text := range generated.Units {
		generated.Units[name] = strings.ReplaceAll(text, stage, r.Dir)
	}
	return generated, err
}

func (r *rollout) checkGenerated(q quadlet, stage string) error {
	text, made := r.newUnits.Units[q.service]
	if !made {
		messages := r.newUnits.Messages(q.name)
		if len(messages) == 0 {
			messages = []string{"it made no " + q.service + "; this version of Podman may not know ." + q.kind + " files"}
		}
		return fmt.Errorf("Quadlet refuses %s, and nothing was changed:%s", q.name, strings.ReplaceAll(systemd.Indented(messages), stage+"/", "")) //nolint:staticcheck // It is a name.
	}
	// The generator of Podman 4 does not look whether the networks and volumes have their files.
	for _, name := range related(text, "Requires", "BindsTo", "Requisite") {
		if _, generated := r.newUnits.Units[name]; generated || strings.ContainsAny(name, "%@") {
			continue
		}
		needed, err := r.Systemd.Unit(name)
		if err != nil {
			return err
		}
		if q, ours := r.instances[name]; !needed.Missing() && (!ours || !r.leaves(q)) {
			continue
		}
		for _, kind := range []string{"network", "volume", "image", "pod", "build"} {
			if stem, is := strings.CutSuffix(name, "-"+kind+".service"); is {
				name = stem + "." + kind
			}
		}
		return fmt.Errorf("%s needs %s, which does not exist; nothing was changed", q.name, name)
	}
	return nil
}

// checkEngine refuses what Podman would fail on, or would destroy.
func (r *rollout) checkEngine() (err error) {
	if r.networks, err = r.Podman.Names("network"); err != nil {
		return err
	}
	for _, q := range r.after {
		for _, network := range q.words("Network") {
			if name, _, _ := strings.Cut(strings.Trim(network, `"'`), ":"); r.lacksNetwork(q, name) {
				return fmt.Errorf("%s names the network %s, which does not exist; create it, or add %[2]s.network to the set and name that. Nothing was changed", q.name, name)
			}
		}
		if u := r.units[q.service]; u == nil || u.Running() {
			continue
		}
		for _, c := range r.containers {
			taken := (q.kind == "container" && c.Name() == q.resource()) || (q.kind == "pod" && c.PodName == q.resource() && !c.IsInfra)
			if taken && c.Labels[podman.UnitLabel] == "" {
				return fmt.Errorf("the container %s exists and no service runs it, so starting %s would remove it with all that it holds, "+
					"which cannot be undone; nothing was changed. Remove it first", c.Name(), q.service)
			}
		}
	}
	return nil
}

func (r *rollout) lacksNetwork(q quadlet, name string) bool {
	modes := []string{"", "bridge", "container", "default", "host", "none", "ns", "pasta", "private", "slirp4netns"}
	if slices.Contains(modes, name) || slices.Contains(r.networks, name) || systemd.IsQuadlet(name) || strings.ContainsAny(name, "%$") || !q.isPlain() {
		return false
	}
	// Any unit may create it, under a name that only its command shows.
	for _, text := range r.newUnits.Units {
		if command := systemd.Assignments(text, "Service", "ExecStart"); slices.Contains(command, "create") && last(command) == name {
			return false
		}
	}
	return !slices.ContainsFunc(related(q.text, "Requires", "Wants"), func(other string) bool {
		_, generated := r.newUnits.Units[other]
		return strings.HasSuffix(other, ".service") && !generated
	})
}

// warnOfLostData names the anonymous volumes that go with the containers of the services that stop.
func (r *rollout) warnOfLostData() {
	// A warning is no reason to fail, so a container that cannot be found or inspected has none.
	serviceOf := map[string]string{}
	for _, name := range slices.Concat(r.stops...) {
		switch r.instances[name].kind {
		case "container":
			_, container := r.units[name].Container()
			serviceOf[container] = name
		case "kube":
			ids, _ := r.containersOf(name)
			for _, id := range ids {
				serviceOf[id] = name
			}
		}
	}
	delete(serviceOf, "")
	containers, _ := podman.InspectMany[podman.Container](r.Podman, "container", slices.Sorted(maps.Keys(serviceOf))...)
	r.lostData = map[string][]string{}
	for _, c := range containers {
		service := cmp.Or(serviceOf[c.Name], serviceOf[c.ID])
		for _, mount := range c.AnonymousVolumes() {
			r.lostData[service] = append(r.lostData[service], mount.Destination)
			r.Systemd.Warn("The container %s has an anonymous volume at %s. Its data are deleted when its service stops, "+
				"and a rollback does not bring them back. To keep the data, give %[2]s a named volume.", c.Name, mount.Destination)
		}
	}
}

// isPlain reports that nothing in the file changes how Podman finds images and networks.
func (q quadlet) isPlain() bool {
	return len(slices.Concat(
		q.words("GlobalArgs"), q.words("ContainersConfModule"), systemd.Assignments(q.text, "Service", "ExecStartPre"),
		systemd.Assignments(q.text, "Service", "Environment"), systemd.Assignments(q.text, "Service", "EnvironmentFile"),
	)) == 0
}

// pullSteps get the missing images while the old services still run. If anything beyond the image's name may have
// a say in the pull, it is left to the service.
func (r *rollout) pullSteps(starting []string) (steps []converge.Step) {
	var images []string
	for _, q := range r.after {
		images = append(images, q.words("ImageTag")...)
		if q.kind == "image" {
			images = append(images, q.value("Image"))
		}
	}
	for _, q := range r.after {
		image := q.value("Image")
		if q.kind != "container" || !slices.Contains(starting, q.service) || !q.isPlain() || len(q.words("PodmanArgs")) > 0 ||
			image == "" || systemd.IsQuadlet(image) || strings.ContainsAny(image, "%$") || slices.Contains(images, image) ||
			!slices.Contains(systemd.Assignments(r.newText(q.service), "Service", "ExecStart"), image) {
			continue
		}
		images = append(images, image)
		steps = append(steps, converge.Step{Effect: converge.Passive, Do: func() error {
			found, err := podman.Inspect[podman.Document](r.Podman, "image", image)
			if err == nil && found == nil && q.value("Pull") != "never" {
				err = r.Podman.Change("image", "pull", "--quiet", "--", image)
			}
			if err != nil {
				return fmt.Errorf("cannot get the image %s of %s, so nothing was changed: %w", image, q.name, err)
			}
			return nil
		}})
	}
	return steps
}
