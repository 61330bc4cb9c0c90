package stack

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/rollout/file"
	"gopack/internal/rollout/stack"
)

func (t *task) install() (outcome converge.Outcome, err error) {
	s, err := t.readSource()
	if err != nil {
		return outcome, err
	}
	if t.call.AsPeer && !systemd.HasQuadlet(t.host, t.folder.Systemd.Scope) {
		return outcome, errors.New("systemd has no Quadlet generator: Quadlet files need Podman 4.4 or later")
	}
	outcome, err = t.call.Converge(t.folder.Resource(func() (*converge.Change, error) {
		release, err := t.release(s)
		if err != nil {
			return nil, err
		}
		planned, err := t.folder.Plan(release)
		t.call.Result["services"] = planned.Services
		return withoutSecrets(&planned.Change), err
	}))
	if err != nil {
		// A log or the generator may repeat a secret.
		err = module.RedactError(err, s.secrets())
	} else if outcome.Changed {
		t.call.Result["quadlets"] = []map[string]string{{"source": s.label, "path": t.folder.Dir}}
	}
	return outcome, err
}

// release compares the source with what was installed under its name.
func (t *task) release(s *source) (stack.Release, error) {
	release := stack.Release{State: stack.State(t.QuadletState), Action: "installed quadlets from " + s.label, Reload: t.ReloadSystemd, MayStop: t.Force}
	if t.QuadletState == "healthy" {
		release.State, release.AllHealthy = stack.Started, true
	}
	if t.call.AsPeer && release.State == stack.Untouched {
		// The peer stops a service when it replaces its file, and plays rely on a later `state: started` to run the new one.
		release.State = stack.StoppedIfChanged
	}
	all, err := readLists(t.folder.Dir)
	if err != nil {
		return release, err
	}
	list, listed := s.list(all)
	installed := all[list]
	if s.main != "" && !slices.Contains(installed, s.main) && fileattr.Taken(t.path(s.main)) {
		installed = append([]string{s.main}, installed...)
	}
	t.reportDebug(s, list, installed)

	for _, f := range s.files {
		others := slices.DeleteFunc(all.owners(f.name), func(owner string) bool { return owner == list })
		if len(others) > 0 || (f.name != s.main && !slices.Contains(installed, f.name)) {
			if err := t.checkFree(f, others); err != nil {
				return release, err
			}
		}
		wanted := file.File{Path: t.path(f.name), Content: f.content, DirPerm: 0o755, Secret: !systemd.IsQuadlet(f.name)}
		if !fileattr.Taken(wanted.Path) {
			wanted.Attributes.Mode = fileattr.ExactMode(uint32(t.modeOf(f, s)))
		}
		release.Files = append(release.Files, wanted)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(installed))) {
		if !slices.Contains(s.names(), name) && len(all.owners(name)) == 1 {
			release.Files = append(release.Files, t.absent(t.path(name)))
		}
	}
	// Podman writes the lines in any order.
	if slices.Sort(listed); !slices.Equal(listed, slices.Sorted(slices.Values(all[list]))) {
		release.Index = []file.File{{Path: t.path(list), Content: []byte(strings.Join(listed, "\n") + "\n"), Absent: len(listed) == 0, Perm: 0o644, DirPerm: 0o755}}
	}
	return release, nil
}

// list returns the name of the set's list, and the files that belong in it.
func (s *source) list(all lists) (name string, files []string) {
	// Newer Podmans record even one Quadlet file as a set.
	if _, isSet := all[appList(s.main)]; s.main == "" || isSet {
		return appList(cmp.Or(s.app, s.main)), s.names()
	}
	return assetList(s.main), s.names()[1:]
}

// checkFree refuses to replace a file that is somebody else's, or that other sets have too. One that is the same already joins the set.
func (t *task) checkFree(f sourceFile, owners []string) error {
	old, err := file.Read(fileattr.Follow(t.path(f.name)))
	if err != nil || !old.Exists {
		return err
	}
	same := bytes.Equal(old.Content, f.content)
	if len(owners) > 0 && !same {
		return fmt.Errorf("%s already exists and belongs to %s, refusing to overwrite it; give one of the two another name", t.path(f.name), setName(owners[0]))
	}
	if !same {
		return fmt.Errorf("%s already exists and is not of this set, refusing to overwrite it; remove it, or install the set once with the same content", t.path(f.name))
	}
	return nil
}

// modeOf returns the mode of a new file. A container's user may have to read it, unless it is for Podman alone.
func (t *task) modeOf(f sourceFile, s *source) fs.FileMode {
	switch {
	case t.call.AsPeer:
		return 0o644
	case f.mode != 0:
		return f.mode | 0o600
	}
	for _, other := range s.files {
		text := string(other.content)
		private := slices.Concat(
			systemd.Assignments(text, "Container", "EnvironmentFile"), systemd.Assignments(text, "Service", "EnvironmentFile"),
			systemd.Assignments(text, "Kube", "Yaml"), systemd.Assignments(text, "Image", "AuthFile"), systemd.Assignments(text, "Build", "AuthFile"),
		)
		if systemd.IsQuadlet(other.name) && slices.ContainsFunc(private, func(path string) bool { return filepath.Base(path) == f.name }) {
			return 0o600
		}
	}
	return 0o644
}

func (t *task) path(name string) string { return filepath.Join(t.folder.Dir, name) }

func (t *task) absent(path string) file.File {
	return file.File{Path: path, Absent: true, Secret: !systemd.IsQuadlet(path)}
}

func (t *task) reportDebug(s *source, list string, installed []string) {
	if !t.Debug {
		return
	}
	spec := map[string]any{"mode": s.mode, "marker_name": list, "desired_files": s.names(), "removal_target": cmp.Or(s.main, list)}
	if s.main != "" && len(s.files) == 1 {
		spec["marker_name"] = nil
	}
	t.call.Result["_debug_spec"], t.call.Result["_debug_installed_files"] = spec, append([]string{}, installed...)
}
