package unit

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/file"
)

// Target is the place of one unit file or Quadlet file.
type Target struct {
	// Name is the file's name, such as web.service or web.container.
	Name, Path string

	manager    *systemd.Manager
	recordPath string
	// noJobYet is true from the start of a deployment until its first job. A rollback then need not touch any unit.
	noJobYet bool
}

// Locate checks and completes a file's name. If dir is "", the file goes to the scope's folder for its kind.
func Locate(m *systemd.Manager, name, dir string) (_ *Target, err error) {
	if strings.Contains(name, "/") {
		return nil, fmt.Errorf("the name %q holds a slash; give the file's name alone, as `scope` decides its folder", name)
	}
	if name == "" || name[0] == '.' || name[0] == '@' || strings.Trim(name, systemd.NameCharacters) != "" {
		return nil, fmt.Errorf("%q is no unit name: systemd takes ASCII letters, digits and :-_.\\@, and no . or @ in front", name)
	}
	standardDir := m.Scope.QuadletDir
	if !systemd.IsQuadlet(name) {
		standardDir = m.Scope.UnitDir
		if name, err = systemd.FullName(name); err != nil {
			return nil, err
		}
	}
	if dir == "" {
		if dir, err = standardDir(m.Host); err != nil {
			return nil, err
		}
	}
	t := &Target{Name: name, Path: filepath.Join(dir, name), manager: m}
	t.recordPath, err = recordPath(m, t.Path)
	return t, err
}

// Resource returns the resource for a plan that includes a deployment to this target.
func (t *Target) Resource(plan converge.Plan) converge.Resource {
	return converge.Resource{
		Kind: "unit", Name: t.Name, Scope: "unit " + filepath.Dir(t.Path), Plan: plan,
		Undoers: []converge.AnyUndoer{t.undoer(), t.fallbackUndoer(), file.Undoer},
		// Release 0.1 uses this lock too.
		LockFile: t.recordPath + ".lock", LockDirPerm: 0o755,
	}
}

func (t *Target) isQuadlet() bool { return systemd.IsQuadlet(t.Name) }

func (t *Target) dropinDir() string { return t.Path + ".d" }

// textAfter returns the file and the drop-ins beside it as one text, as it will be after the edits.
func (t *Target) textAfter(edits []edit) string {
	// Links are followed, because a file that we do not write may be one.
	contents := map[string][]byte{}
	contents[t.Path], _ = os.ReadFile(t.Path)
	entries, _ := os.ReadDir(t.dropinDir())
	for _, entry := range entries {
		path := filepath.Join(t.dropinDir(), entry.Name())
		contents[path], _ = os.ReadFile(path)
	}
	for _, e := range edits {
		contents[e.Path] = e.Content
	}
	texts := []string{string(contents[t.Path])}
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		if filepath.Dir(path) == t.dropinDir() && filepath.Ext(path) == ".conf" {
			texts = append(texts, string(contents[path]))
		}
	}
	return strings.Join(texts, "\n\n")
}

func (t *Target) withAdvice(err error) error {
	if scope := t.manager.Scope; errors.Is(err, os.ErrPermission) && scope != systemd.User {
		return fmt.Errorf("%w (%s units need `become: true`)", err, scope)
	}
	return err
}
