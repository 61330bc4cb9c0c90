package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/rollout/file"
)

// treeCopy plans the steps that merge one folder on the host into another. Nothing is ever removed.
type treeCopy struct {
	*copyTask
	change    *converge.Change
	ancestors map[inode]bool
}

func (t *copyTask) planTree() (*converge.Change, error) {
	if !t.RemoteSrc {
		return nil, fmt.Errorf("the source %s is a directory, which the module copies only with remote_src", t.Src)
	}
	if t.Backup || t.validator != nil {
		t.call.Warn("backup and validate do not apply when remote_src is a directory.")
	}
	root := join(t.Dest, baseName(t.Src))
	if strings.HasPrefix(fileattr.RealPath(root), join(fileattr.RealPath(t.Src), "")) {
		return nil, fmt.Errorf("cannot copy %s into itself, at %s", t.Src, root)
	}
	if fileattr.Exists(t.Dest) && !fileattr.IsDir(t.Dest) {
		return nil, fmt.Errorf("cannot copy the directory %s over the file %s", t.Src, t.Dest)
	}
	tree := &treeCopy{copyTask: t, change: cmp.Or(t.planNewDir(), &converge.Change{}), ancestors: map[inode]bool{}}
	err := tree.addDir(t.Src, root, t.sourceInfo)
	changes := slices.ContainsFunc(tree.change.Steps, func(step converge.Step) bool { return step.Effect == converge.Changes })
	if err == nil && !changes {
		changes, err = tree.attributes(root, fileattr.Wanted.Compare)
	}
	if changes {
		tree.change.Add("", func() error {
			_, err := tree.attributes(root, fileattr.Wanted.Apply)
			return err
		})
	}
	return tree.change, err
}

// attributes compares or applies the attributes. As in the builtin, the whole tree gets the
// owner and group, and only its top gets the others.
func (t *treeCopy) attributes(root string, action func(fileattr.Wanted, string) (fileattr.Difference, error)) (differ bool, err error) {
	err = filepath.WalkDir(join(root, ""), func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			var difference fileattr.Difference
			difference, err = action(t.wanted.Ownership(), path)
			differ = differ || difference.Any() && fileattr.Taken(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			// It was a temporary file of another run.
			return nil
		}
		return err
	})
	if err != nil {
		return false, err
	}
	top := t.wanted
	if t.call.Core() >= 21 {
		top.Mode = cmp.Or(t.wantedDirs.Mode, top.Mode)
	}
	difference, err := action(top, t.dest)
	return differ || difference.Any(), err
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
		t.change.Add("", func() error {
			if err := os.MkdirAll(cmp.Or(parentOf(dest), "."), 0o777); err != nil || !isNew {
				return err
			}
			// The folder stays writable until its content has been copied.
			return makeDirWithMode(strings.TrimRight(dest, "/"), info.Mode()|0o700)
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
		t.change.Add("", func() error {
			return errors.Join(os.Chtimes(dest, time.Time{}, info.ModTime()), os.Chmod(dest, info.Mode()))
		})
	}
	return nil
}

// makeDirWithMode gives the folder its name only once it has its mode, because a later run leaves an existing folder's mode alone.
func makeDirWithMode(path string, mode fs.FileMode) error {
	const longestStem = 200
	dir, name := filepath.Split(path)
	draft := dir + "." + name[:min(len(name), longestStem)] + ".gopack-dir"
	// A killed run may have left the draft. This removes no more than a link or an empty folder.
	_ = os.Remove(draft)
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := cmp.Or(os.Chmod(draft, mode), os.Rename(draft, path)); err != nil {
		if _ = os.Remove(draft); !fileattr.IsDir(path) {
			return err
		}
	}
	return nil
}

func (t *treeCopy) add(source, dest string) error {
	stat := os.Lstat
	if t.LocalFollow {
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
		t.call.Warn("%s is not a file, directory or link, and is not copied.", source)
		return nil
	}
}

func (t *treeCopy) addLink(source, dest string) error {
	target, err := os.Readlink(source)
	if old, _ := os.Readlink(dest); err != nil || old == target {
		return err
	}
	t.change.Add("", func() error {
		return safefile.ReplaceWithLink(dest, func(name string) error { return os.Symlink(target, name) })
	})
	return fileattr.CheckReplaceable(dest)
}

func (t *treeCopy) addFile(source, dest string, info fs.FileInfo) error {
	if fileattr.Exists(dest) {
		dest = fileattr.Follow(dest)
	}
	if old, err := os.Lstat(dest); err == nil && old.Size() == info.Size() {
		if sum, err := checksum(source, "sha1"); err != nil || hasContent(dest, info.Size(), sum) {
			// A killed run may have copied it and left its lock.
			t.change.Steps = append(t.change.Steps, file.Sweep(t.call.Host, dest))
			return err
		}
	}
	replacement := fileattr.Replacement{Path: dest, Wanted: t.wanted.Ownership(), Modified: info.ModTime()}
	replacement.Wanted.Mode, replacement.Wanted.UnsafeWrites = fileattr.ExactMode(fileattr.Permissions(info)), t.wanted.UnsafeWrites
	t.change.Add("", func() error {
		return safefile.Exclusively(dest, func() error { return t.copyFile(source, replacement) })
	})
	return fileattr.CheckReplaceable(dest)
}
