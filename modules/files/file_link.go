package files

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
)

const danglingWarning = "Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this."

func (t *fileTask) planSymlink() (*converge.Change, error) {
	source := orEmpty(t.Src)
	old, _ := os.Readlink(t.Path)
	t.call.Result["dest"], t.call.Result["src"] = t.Path, t.Src
	if source == "" {
		if t.current != "link" {
			return nil, errors.New("src is required for creating new symlinks")
		}
		if source = old; t.Follow && fileattr.Exists(t.Path) {
			t.call.Result["src"] = old
		}
	} else if target := join(dirName(t.Path), source); !t.Force && !fileattr.Exists(target) {
		return nil, fmt.Errorf("src file does not exist, use 'force=yes' if you really want to create the link: %s", target)
	}
	switch {
	case t.current == "link" && old == source:
		if t.isDangling() {
			return t.change(), nil
		}
		return t.planAttributes()
	case t.current == "link":
		t.diff.Add("src", old, source)
	case t.current == "absent":
	case !t.Force:
		return nil, fmt.Errorf("refusing to convert from %s to symlink for %s", t.current, t.Path)
	case t.current == "directory":
		if entries, err := entriesOf(t.Path); err != nil {
			return nil, err
		} else if len(entries) > 0 {
			return nil, fmt.Errorf("the directory %s is not empty, refusing to convert it", t.Path)
		}
	case fileattr.RealPath(join(dirName(t.Path), source)) == fileattr.RealPath(t.Path):
		return nil, fmt.Errorf("refusing to replace %s with a link that leads back to itself; are src and path the wrong way round?", t.Path)
	}
	return t.change(func() error {
		err := safefile.ReplaceWithLink(t.Path, func(name string) error {
			if err := os.Symlink(source, name); err != nil || t.current != "directory" {
				return err
			}
			return syscall.Rmdir(t.Path)
		})
		return linkError(t.Path, err)
	}, func() error {
		if t.isDangling() {
			return nil
		}
		return t.setAttributes()
	}), nil
}

// isDangling reports, with a warning, that the attributes are meant for a link's target that does not exist.
func (t *fileTask) isDangling() bool {
	dangling := t.Follow && !fileattr.Exists(t.Path)
	if dangling {
		t.call.Warn(danglingWarning)
	}
	return dangling
}

func (t *fileTask) planHardLink() (*converge.Change, error) {
	source := orEmpty(t.Src)
	t.call.Result["dest"], t.call.Result["src"] = t.Path, t.Src
	switch {
	case source == "" && t.current == "hard":
		return t.planAttributes()
	case source == "":
		return nil, errors.New("src is required for creating new hardlinks")
	case !fileattr.Exists(source):
		return nil, fmt.Errorf("src does not exist: %s", source)
	case t.Follow:
		source = fileattr.Follow(source)
	}
	sourceInfo, err := os.Lstat(source)
	if err != nil {
		return nil, err
	}
	switch pathInfo, err := os.Lstat(t.Path); {
	case err == nil && os.SameFile(pathInfo, sourceInfo):
		return t.planAttributes()
	case sourceInfo.IsDir() || t.current == "directory":
		return nil, fmt.Errorf("cannot link %s to %s: a directory cannot be a hard link", t.Path, source)
	case t.current == "link":
		old, _ := os.Readlink(t.Path)
		t.diff.Add("src", old, *t.Src)
	case t.current != "absent" && !t.Force:
		return nil, fmt.Errorf("cannot link, a different file exists at destination %s; set force to replace it", t.Path)
	}
	return t.change(func() error {
		return linkError(t.Path, safefile.ReplaceWithLink(t.Path, func(name string) error { return os.Link(source, name) }))
	}, t.setAttributes), nil
}

// linkError leaves out the temporary name, which would only confuse.
func linkError(path string, err error) error {
	if err == nil {
		return nil
	}
	if errno, found := errors.AsType[syscall.Errno](err); found {
		err = errno
	}
	return fmt.Errorf("error while linking %s: %w", path, err)
}
