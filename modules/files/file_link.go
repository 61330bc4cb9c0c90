package files

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
)

const danglingWarning = "Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this."

func (t *fileTask) planSymlink() (*module.Plan, error) {
	source, force := t.Args.String("src"), t.Args.Bool("force")
	old, _ := os.Readlink(t.path)
	t.Result["dest"], t.Result["src"] = t.path, t.Args.Value("src")
	if source == "" {
		if t.current != "link" {
			return nil, errors.New("src is required for creating new symlinks")
		}
		if source = old; t.follow && fileattr.Exists(t.path) {
			t.Result["src"] = old
		}
	} else if target := join(dirName(t.path), source); !force && !fileattr.Exists(target) {
		return nil, fmt.Errorf("src file does not exist, use 'force=yes' if you really want to create the link: %s", target)
	}
	switch {
	case t.current == "link" && old == source:
		if t.isDangling() {
			return &module.Plan{Diffs: []module.Diff{attributeDiff(t.diff, "")}}, nil
		}
		return t.planAttributes()
	case t.current == "link":
		t.diff.Add("src", old, source)
	case t.current == "absent":
	case !force:
		return nil, fmt.Errorf("refusing to convert from %s to symlink for %s", t.current, t.path)
	case t.current == "directory":
		if entries, err := entriesOf(t.path); err != nil {
			return nil, err
		} else if len(entries) > 0 {
			return nil, fmt.Errorf("the directory %s is not empty, refusing to convert it", t.path)
		}
	case fileattr.RealPath(join(dirName(t.path), source)) == fileattr.RealPath(t.path):
		return nil, fmt.Errorf("refusing to replace %s with a link that leads back to itself; are src and path the wrong way round?", t.path)
	}
	return t.changeBy(func() error {
		err := safefile.ReplaceWithLink(t.path, func(name string) error {
			if err := os.Symlink(source, name); err != nil || t.current != "directory" {
				return err
			}
			return syscall.Rmdir(t.path)
		})
		if err != nil {
			return linkError(t.path, err)
		}
		if t.isDangling() {
			return nil
		}
		return t.applyShown(t.path)
	}), nil
}

// isDangling reports, with a warning, that attributes are meant for the end of a link that has none.
func (t *fileTask) isDangling() bool {
	dangling := t.follow && !fileattr.Exists(t.path)
	if dangling {
		t.Warn(danglingWarning)
	}
	return dangling
}

func (t *fileTask) planHardLink() (*module.Plan, error) {
	source := t.Args.String("src")
	t.Result["dest"], t.Result["src"] = t.path, t.Args.Value("src")
	switch {
	case source == "" && t.current == "hard":
		return t.planAttributes()
	case source == "":
		return nil, errors.New("src is required for creating new hardlinks")
	case !fileattr.Exists(source):
		return nil, fmt.Errorf("src does not exist: %s", source)
	case t.follow:
		source = fileattr.Follow(source)
	}
	theirs, err := os.Lstat(source)
	if err != nil {
		return nil, err
	}
	switch ours, err := os.Lstat(t.path); {
	case err == nil && os.SameFile(ours, theirs):
		return t.planAttributes()
	case theirs.IsDir() || t.current == "directory":
		return nil, fmt.Errorf("cannot link %s to %s: a directory cannot be a hard link", t.path, source)
	case t.current == "link":
		old, _ := os.Readlink(t.path)
		t.diff.Add("src", old, t.Args.String("src"))
	case t.current != "absent" && !t.Args.Bool("force"):
		return nil, fmt.Errorf("cannot link, a different file exists at destination %s; set force to replace it", t.path)
	}
	return t.changeBy(func() error {
		if err := safefile.ReplaceWithLink(t.path, func(name string) error { return os.Link(source, name) }); err != nil {
			return linkError(t.path, err)
		}
		return t.applyShown(t.path)
	}), nil
}

// linkError leaves out the temporary name, which would only confuse.
func linkError(path string, err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		err = errno
	}
	return fmt.Errorf("error while linking %s: %w", path, err)
}
