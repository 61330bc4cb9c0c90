package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
)

func (t *fileTask) planDirectory() (*converge.Change, error) {
	t.call.Result["path"] = t.Path
	switch t.current {
	case "directory":
		return t.planAttributes()
	case "absent":
		return t.change(func() error {
			err := makeDirs(t.Path, initialMode(t.call.Host, t.wanted.Mode, true), func(dir string) error {
				_, err := t.withDiff(t.apply, dir)
				return err
			})
			if err != nil {
				return fmt.Errorf("there was an issue creating %s as requested: %w", t.Path, err)
			}
			return nil
		}), checkCreatable(t.Path)
	default:
		return nil, fmt.Errorf("%s already exists as a %s", t.Path, t.current)
	}
}

// planRecursion adds a step that sets the attributes of everything in the folder, unless they are all right already.
func (t *fileTask) planRecursion(change *converge.Change, topDiffers bool) error {
	if !topDiffers {
		err := t.eachInside(t.Path, map[inode]bool{}, func(path string) error {
			difference, err := t.compare(path)
			if difference.Any() {
				return fs.SkipAll
			}
			return err
		})
		if !errors.Is(err, fs.SkipAll) {
			return err
		}
	}
	change.Add("", func() error {
		return t.eachInside(t.Path, map[inode]bool{}, func(path string) error {
			_, err := t.apply(path)
			return err
		})
	})
	return nil
}

// eachInside visits everything under dir. With `follow`, it also visits what the links there lead to.
func (t *fileTask) eachInside(dir string, seen map[inode]bool, visit func(string) error) error {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() || seen[inodeOf(info)] {
		return nil
	}
	seen[inodeOf(info)] = true
	entries, err := entriesOf(dir)
	if errors.Is(err, fs.ErrPermission) {
		t.call.Warn("Cannot look into %s, so what it holds is left as it is.", dir)
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		path := join(dir, entry.Name())
		err := visit(path)
		if err == nil && t.Follow && entry.Type()&fs.ModeSymlink != 0 && fileattr.Exists(path) {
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

func (t *fileTask) planAbsent() (*converge.Change, error) {
	t.call.Result["path"], t.call.Result["state"] = t.Path, "absent"
	if t.current == "absent" {
		return nil, nil
	}
	t.startDiff()
	if t.current == "directory" {
		// Such paths usually come from an empty variable.
		if fileattr.RealPath(t.Path) == "/" {
			return nil, fmt.Errorf("refusing to remove %s, which is the root directory", t.Path)
		}
		if name := strings.TrimRight(t.Path, "/"); isLink(name) || baseName(name) == "." || baseName(name) == ".." {
			return nil, fmt.Errorf("refusing to remove %s: name the directory or the link itself, with no slash or dots after it", t.Path)
		}
		if t.call.Diff {
			content := map[string][]string{"directories": {}, "files": {}}
			listContent(t.Path, content)
			t.diff.Before["path_content"] = content
		}
	}
	return t.change(func() error {
		if err := os.RemoveAll(t.Path); err != nil {
			return fmt.Errorf("cannot remove %s: %w", t.Path, err)
		}
		return nil
	}), nil
}

func listContent(dir string, content map[string][]string) {
	// A folder that cannot be listed cannot be removed either. The removal reports that error.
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
