package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
)

// treeCopy works out the steps that merge a folder on the host into another. Nothing is ever removed.
type treeCopy struct {
	*copyTask
	steps     []func() error
	ancestors map[inode]bool
	// current lists the files that need no copying, perhaps because a killed run got that far.
	current []string
}

func (t *copyTask) planTree() (*module.Plan, error) {
	if !t.Args.Bool("remote_src") {
		return nil, fmt.Errorf("the source %s is a directory, which the module copies only with remote_src", t.source)
	}
	if t.Args.Bool("backup") || t.validator != nil {
		t.Warn("backup and validate do not apply when remote_src is a directory.")
	}
	root := join(t.Args.String("dest"), baseName(t.source))
	if strings.HasPrefix(fileattr.RealPath(root), join(fileattr.RealPath(t.source), "")) {
		return nil, fmt.Errorf("cannot copy %s into itself, at %s", t.source, root)
	}
	if fileattr.Exists(t.Args.String("dest")) && !fileattr.IsDir(t.Args.String("dest")) {
		return nil, fmt.Errorf("cannot copy the directory %s over the file %s", t.source, t.Args.String("dest"))
	}
	tree := &treeCopy{copyTask: t, ancestors: map[inode]bool{}}
	if err := tree.addDir(t.source, root, t.sourceInfo); err != nil {
		return nil, err
	}
	// As in the builtin, owner and group go to the whole tree, and the other attributes to its top alone.
	top := t.wanted
	if t.Core() >= 21 && t.ofNewDir.Mode != nil {
		top.Mode = t.ofNewDir.Mode
	}
	settle := func(reconcile func(fileattr.Wanted, string) (fileattr.Difference, error)) (changed bool, err error) {
		err = filepath.WalkDir(join(root, ""), func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			difference, err := reconcile(t.wanted.Ownership(), path)
			changed = changed || difference.Any()
			return err
		})
		if err != nil {
			return false, err
		}
		difference, err := reconcile(top, t.dest)
		return changed || difference.Any(), err
	}
	changed := len(tree.steps) > 0
	if !changed {
		var err error
		if changed, err = settle(fileattr.Wanted.Compare); err != nil {
			return nil, err
		}
	}
	return &module.Plan{Changed: changed, Apply: func() error {
		for _, path := range tree.current {
			safefile.Sweep(path)
		}
		if !changed {
			return nil
		}
		if err := t.makeNewDir(); err != nil {
			return err
		}
		for _, step := range tree.steps {
			if err := step(); err != nil {
				return err
			}
			// A later failure does not undo this.
			t.Result["changed"] = true
		}
		_, err := settle(fileattr.Wanted.Apply)
		return err
	}}, nil
}

func (t *treeCopy) addDir(source, dest string, info fs.FileInfo) error {
	if t.ancestors[inodeOf(info)] {
		return fmt.Errorf("cannot copy %s: it is a link to a directory that holds it; turn local_follow off", source)
	}
	t.ancestors[inodeOf(info)] = true
	defer delete(t.ancestors, inodeOf(info))

	state, err := stateOf(dest)
	if err != nil {
		return err
	}
	if state != "absent" && !fileattr.IsDir(dest) {
		return fmt.Errorf("cannot copy the directory %s over the %s %s", source, state, dest)
	}
	isNew := state == "absent" && strings.TrimRight(dest, "/") != t.newDir
	if state == "absent" {
		t.steps = append(t.steps, func() error {
			if err := makeParents(dest); err != nil || !isNew {
				return err
			}
			if err := os.Mkdir(dest, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			// We have yet to write into it, whatever its mode is to be.
			return os.Chmod(dest, info.Mode()|0o700)
		})
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := t.add(join(source, entry.Name()), join(dest, entry.Name())); err != nil {
			return err
		}
	}
	if isNew {
		t.steps = append(t.steps, func() error {
			return errors.Join(os.Chtimes(dest, time.Time{}, info.ModTime()), os.Chmod(dest, info.Mode()))
		})
	}
	return nil
}

func (t *treeCopy) add(source, dest string) error {
	stat := os.Lstat
	if t.Args.Bool("local_follow") {
		stat = os.Stat
	}
	switch info, err := stat(source); {
	case err != nil:
		return err
	case info.IsDir():
		return t.addDir(source, dest, info)
	case fileattr.IsLink(info):
		return t.addLink(source, dest)
	case info.Mode().IsRegular():
		return t.addFile(source, dest, info)
	default:
		t.Warn("%s is not a file, directory or link, and is not copied.", source)
		return nil
	}
}

func (t *treeCopy) addLink(source, dest string) error {
	target, err := os.Readlink(source)
	if old, _ := os.Readlink(dest); err != nil || old == target {
		return err
	}
	t.steps = append(t.steps, func() error {
		return safefile.ReplaceWithLink(dest, func(name string) error { return os.Symlink(target, name) })
	})
	return fileattr.CheckReplaceable(dest)
}

func (t *treeCopy) addFile(source, dest string, info fs.FileInfo) error {
	if fileattr.Exists(dest) {
		dest = fileattr.Follow(dest)
	}
	if old, err := os.Lstat(dest); err == nil && old.Size() == info.Size() {
		if sum, err := checksum(source, "sha1"); err != nil || holds(dest, sum) {
			t.current = append(t.current, dest)
			return err
		}
	}
	replacement := fileattr.Replacement{Path: dest, Wanted: t.wanted.Ownership(), Modified: info.ModTime()}
	replacement.Wanted.Mode, replacement.Wanted.UnsafeWrites = fileattr.ExactMode(fileattr.Permissions(info)), t.wanted.UnsafeWrites
	t.steps = append(t.steps, func() error {
		_, err := copyFile(t.Call, source, replacement)
		return err
	})
	return fileattr.CheckReplaceable(dest)
}
