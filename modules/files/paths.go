package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module/fileoption"
)

// stateOf returns fileoption.State, or "absent". A path that we may not look at is an error, because it may exist.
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

// join, dirName and baseName work as in Python. Those of path/filepath also clean the path.
// That would change what is reported, and even which file is meant if `..` follows a link.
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

// parentOf is dirName for a path that may end in a slash.
func parentOf(path string) string { return dirName(strings.TrimRight(path, "/")) }

// checkCreatable fails if a folder cannot be made because it, or one of its ancestors, is something else.
func checkCreatable(dir string) error {
	nearest := dir
	for nearest != "" && !fileattr.Taken(nearest) {
		nearest = parentOf(nearest)
	}
	if nearest != "" && !fileattr.IsDir(nearest) {
		return fmt.Errorf("cannot create %s: %s is not a directory", dir, nearest)
	}
	return nil
}

// initialMode returns the mode to create a file or folder with, so that it is never more open than the task asks.
func initialMode(h *host.Host, wanted *fileattr.Mode, isDir bool) fs.FileMode {
	perm := fs.FileMode(0o666)
	if isDir {
		perm = 0o777
	}
	if wanted == nil {
		return perm
	}
	return perm & fs.FileMode(wanted.Applied(uint32(perm&^h.Umask), isDir))
}

// makeDirs creates what is missing of path, and calls created for each new folder, the outermost first.
func makeDirs(path string, perm fs.FileMode, created func(string) error) error {
	if path == "" || fileattr.IsDir(path) {
		return nil
	}
	if parent := parentOf(path); !fileattr.Exists(parent) {
		if err := makeDirs(parent, perm, created); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, perm); err != nil {
		if fileattr.IsDir(path) {
			return nil
		}
		return err
	}
	return converge.LeftChanged(created(path))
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
