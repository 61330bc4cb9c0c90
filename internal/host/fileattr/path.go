package fileattr

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Status returns the system's stat structure for info.
func Status(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// Permissions returns the bits that chmod sets.
func Permissions(info fs.FileInfo) uint32 { return uint32(Status(info).Mode) & PermissionBits }

// IsLink reports whether info describes a symbolic link.
func IsLink(info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }

// Exists reports whether path leads to anything. A dangling link does not.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Taken reports whether anything has this name. A dangling link counts too.
func Taken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Follow returns where a symbolic link at path leads, or else path.
func Follow(path string) string {
	if info, err := os.Lstat(path); err == nil && IsLink(info) {
		return RealPath(path)
	}
	return path
}

// RealPath makes path absolute and resolves its links. Unlike filepath.EvalSymlinks it accepts parts that do not exist.
func RealPath(path string) string {
	if !filepath.IsAbs(path) {
		dir, _ := syscall.Getwd()
		path = dir + "/" + path
	}
	const maxLinks = 40
	resolved, parts := "/", strings.Split(path, "/")
	for links := 0; len(parts) > 0; {
		next := filepath.Join(resolved, parts[0])
		parts = parts[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; filepath.IsAbs(target) {
			resolved = "/"
		}
		parts = slices.Concat(strings.Split(target, "/"), parts)
	}
	return resolved
}
