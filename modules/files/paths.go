package files

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	thehost "gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"

	"gopack/internal/host/fileattr"
)

// stateOf is fileoption.State, or "absent". A path that we may not look at is an error: it may well exist.
func stateOf(path string) (string, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "absent", nil
	}
	if err != nil {
		return "", err
	}
	return fileoption.State(info), nil
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && fileattr.IsLink(info)
}

// join, dirName and baseName work as in Python. Those of path/filepath tidy a path, which
// changes what is reported and, where `..` follows a link, which file is meant.
func join(dir, name string) string {
	switch {
	case dir == "" || strings.HasPrefix(name, "/"):
		return name
	case strings.HasSuffix(dir, "/"):
		return dir + name
	default:
		return dir + "/" + name
	}
}

func dirName(path string) string {
	dir := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
		return trimmed
	}
	return dir
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// makeDirs creates what is missing of path, and calls created for each new folder, the outermost first.
func makeDirs(path string, mode *fileattr.Mode, created func(string) error) error {
	if path == "" || fileattr.IsDir(path) {
		return nil
	}
	if parent := dirName(strings.TrimRight(path, "/")); !fileattr.Exists(parent) {
		if err := makeDirs(parent, mode, created); err != nil {
			return err
		}
	}
	perm := fs.ModePerm
	if mode != nil {
		// Never more open than asked, not even for a moment.
		perm &= fs.FileMode(mode.Applied(0o777&^uint32(thehost.TODO().Umask), true))
	}
	if err := os.Mkdir(path, perm); err != nil {
		if fileattr.IsDir(path) {
			return nil
		}
		return err
	}
	return created(path)
}

// entriesOf lists a folder in the file system's own order, as Python does.
func entriesOf(dir string) ([]fs.DirEntry, error) {
	handle, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	return handle.ReadDir(-1)
}

// leadsToDir is true for a folder and for a link to one.
func leadsToDir(dir string, entry fs.DirEntry) bool {
	return entry.IsDir() || (entry.Type()&fs.ModeSymlink != 0 && fileattr.IsDir(join(dir, entry.Name())))
}

// inode identifies a file whatever its path.
type inode struct{ device, number uint64 }

func inodeOf(info fs.FileInfo) inode {
	status := fileattr.Status(info)
	return inode{uint64(status.Dev), status.Ino}
}

// makeParents creates the folders that path is to be in, with the default mode.
func makeParents(path string) error {
	return makeDirs(dirName(strings.TrimRight(path, "/")), nil, func(string) error { return nil })
}

func attributeDiff(d fileattr.Difference, header string) module.Diff {
	return module.Diff{Before: d.Before, After: d.After, BeforeHeader: header, AfterHeader: header}
}
