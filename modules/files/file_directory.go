package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
)

func (t *fileTask) planDirectory() (*module.Plan, error) {
	t.Result["path"] = t.path
	if t.current == "absent" {
		if blocker := nearestExisting(t.path); !fileattr.IsDir(blocker) {
			return nil, fmt.Errorf("cannot create %s: %s is not a directory", t.path, blocker)
		}
		return t.changeBy(func() error {
			if err := makeDirs(t.path, t.wanted.Mode, t.applyShown); err != nil {
				return fmt.Errorf("there was an issue creating %s as requested: %w", t.path, err)
			}
			return nil
		}), nil
	}
	if t.current != "directory" {
		return nil, fmt.Errorf("%s already exists as a %s", t.path, t.current)
	}
	plan, err := t.planAttributes()
	if err != nil || !t.Args.Bool("recurse") {
		return plan, err
	}
	if !plan.Changed {
		err := t.eachInside(t.path, map[inode]bool{}, func(path string) error {
			difference, err := t.settle(path, false)
			if difference.Any() {
				return fs.SkipAll
			}
			return err
		})
		if !errors.Is(err, fs.SkipAll) {
			return plan, err
		}
	}
	return t.changeBy(func() error {
		if err := t.applyShown(t.path); err != nil {
			return err
		}
		return t.eachInside(t.path, map[inode]bool{}, func(path string) error {
			_, err := t.settle(path, true)
			return err
		})
	}), nil
}

// nearestExisting returns path, or the first of its ancestors that is there.
func nearestExisting(path string) string {
	for ; path != ""; path = dirName(strings.TrimRight(path, "/")) {
		if fileattr.Taken(path) {
			return path
		}
	}
	return "."
}

// eachInside visits all that is under dir and, with `follow`, all that its links lead to.
func (t *fileTask) eachInside(dir string, seen map[inode]bool, visit func(string) error) error {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() || seen[inodeOf(info)] {
		return nil
	}
	seen[inodeOf(info)] = true
	entries, err := entriesOf(dir)
	if errors.Is(err, fs.ErrPermission) {
		t.Warn("Cannot look into %s, so what it holds is left as it is.", dir)
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		path := join(dir, entry.Name())
		err := visit(path)
		if err == nil && t.follow && entry.Type()&fs.ModeSymlink != 0 && fileattr.Exists(path) {
			path = fileattr.RealPath(path)
			if err = visit(path); err == nil {
				err = t.eachInside(path, seen, visit)
			}
		} else if err == nil && entry.IsDir() {
			err = t.eachInside(path, seen, visit)
		}
		// A running service may remove its files while we walk.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (t *fileTask) planAbsent() (*module.Plan, error) {
	t.Result["path"], t.Result["state"] = t.path, "absent"
	if t.current == "absent" {
		return &module.Plan{}, nil
	}
	t.startDiff("absent")
	if t.current == "directory" {
		// Each of these is what an empty variable makes of a path.
		if fileattr.RealPath(t.path) == "/" {
			return nil, fmt.Errorf("refusing to remove %s, which is the root directory", t.path)
		}
		if name := strings.TrimRight(t.path, "/"); isLink(name) || baseName(name) == "." || baseName(name) == ".." {
			return nil, fmt.Errorf("refusing to remove %s: name the directory or the link itself, with no slash or dots after it", t.path)
		}
		if t.Diff {
			content := map[string][]string{"directories": {}, "files": {}}
			listContent(t.path, content)
			t.diff.Before["path_content"] = content
		}
	}
	return t.changeBy(func() error {
		if err := os.RemoveAll(t.path); err != nil {
			return fmt.Errorf("cannot remove %s: %w", t.path, err)
		}
		return nil
	}), nil
}

func listContent(dir string, content map[string][]string) {
	// What cannot be listed cannot be removed either, and that is the error to report.
	entries, _ := entriesOf(dir)
	for _, entry := range entries {
		kind := "files"
		if leadsToDir(dir, entry) {
			kind = "directories"
		}
		content[kind] = append(content[kind], join(dir, entry.Name()))
	}
	for _, entry := range entries {
		if entry.IsDir() {
			listContent(join(dir, entry.Name()), content)
		}
	}
}
