package archives

import (
	"archive/tar"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
)

// layout works out where each entry lands, given the links on disk and those that the archive makes.
type layout struct {
	root string
	// placed holds the last entry for each path. folders holds the paths that entries are put below.
	placed  map[string]*item
	folders map[string]bool
	// resolved remembers the answers of resolve until the next link is placed.
	resolved map[string]string
}

// item is an entry at its place on disk.
type item struct {
	*entry
	// path has no symbolic link in its folders. linked is the same for the target of a hard link.
	path, linked string
	// old is what is there now, or nil.
	old os.FileInfo
	// write asks for the entry to be unpacked, and restore for the archive's owner and mode to be set again.
	// adjust asks for the task's own attributes to be set.
	write, restore, adjust bool
	// kept marks a path that keeps its content, whatever the archive has.
	kept bool
}

// place returns the items in the archive's order. Of several entries for one path only the last is left.
func place(root string, entries []*entry) (*layout, []*item, error) {
	l := &layout{root: root, placed: map[string]*item{}, folders: map[string]bool{}, resolved: map[string]string{}}
	var items []*item
	for _, e := range entries {
		it, err := l.add(e)
		if err != nil {
			return nil, nil, err
		}
		if it != nil {
			items = append(items, it)
		}
	}
	return l, slices.DeleteFunc(items, func(it *item) bool { return l.placed[it.path] != it }), nil
}

func (l *layout) add(e *entry) (it *item, err error) {
	it = &item{entry: e}
	if it.path, err = l.locate(e.Name); err != nil {
		return nil, err
	}
	switch earlier := l.placed[it.path]; {
	case e.Typeflag == tar.TypeDir && earlier == nil && fileattr.Follow(it.path) != it.path && fileattr.IsDir(it.path):
		// A link to a folder, such as /lib, stands in for the folder.
		return nil, nil
	case e.Typeflag != tar.TypeDir && (l.folders[it.path] || it.path == l.root):
		return nil, fmt.Errorf("the archive has %s both as a folder and as something else", e.Name)
	case e.Typeflag == tar.TypeLink:
		if it.linked, err = l.locate(e.Linkname); err != nil || it.linked == it.path {
			return nil, err
		}
		if target := l.placed[it.linked]; target != nil && target.Typeflag == tar.TypeLink {
			it.linked = target.linked
		}
		if !l.contains(it.linked) {
			return nil, fmt.Errorf("%s is a hard link to %s, which is outside dest", e.Name, e.Linkname)
		}
		if target := l.placed[it.linked]; target == nil || target.Typeflag != tar.TypeReg {
			if info, err := os.Lstat(it.linked); target != nil || err != nil || !info.Mode().IsRegular() {
				return nil, fmt.Errorf("%s is a hard link to %s, which is not among the files that are unpacked", e.Name, e.Linkname)
			}
		}
	}
	if _, known := l.resolved[it.path]; known || e.Typeflag == tar.TypeSymlink {
		clear(l.resolved)
	}
	l.placed[it.path] = it
	for dir := filepath.Dir(it.path); !l.folders[dir]; dir = filepath.Dir(dir) {
		l.folders[dir] = true
	}
	return it, nil
}

func (l *layout) contains(path string) bool {
	return path == l.root || strings.HasPrefix(path, strings.TrimSuffix(l.root, "/")+"/")
}

// locate returns the path of a name. Links are followed in its folders, but not in its last part.
func (l *layout) locate(name string) (string, error) {
	path := filepath.Join(l.root, name)
	if path == l.root {
		return path, nil
	}
	dir, base := filepath.Dir(path), filepath.Base(path)
	if _, known := l.resolved[dir]; !known {
		resolved, err := l.resolve(dir)
		if err != nil {
			return "", fmt.Errorf("cannot place %s: %w", name, err)
		}
		l.resolved[dir] = resolved
	}
	return filepath.Join(l.resolved[dir], base), nil
}

// resolve follows the links in a folder's path, as they will be once the entries so far are unpacked.
func (l *layout) resolve(dir string) (string, error) {
	const mostLinks = 40
	resolved, parts := "/", strings.Split(dir, "/")
	for links := 0; len(parts) > 0; {
		next := filepath.Join(resolved, parts[0])
		parts = parts[1:]
		var target string
		switch it := l.placed[next]; {
		case it == nil:
			info, err := os.Lstat(next)
			if err == nil && fileattr.IsLink(info) {
				target, _ = os.Readlink(next)
			} else if err == nil && !info.IsDir() {
				return "", fmt.Errorf("%s is not a folder", next)
			}
		case it.Typeflag == tar.TypeSymlink:
			target = it.Linkname
		case it.Typeflag != tar.TypeDir:
			return "", fmt.Errorf("%s is not a folder", next)
		}
		if target == "" {
			resolved = next
			continue
		}
		if links++; links > mostLinks {
			return "", fmt.Errorf("%s is in a loop of symbolic links", next)
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		parts = slices.Concat(strings.Split(target, "/"), parts)
	}
	return resolved, nil
}
