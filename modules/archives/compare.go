package archives

import (
	"archive/tar"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
)

// unpacking is one comparison of the archive with the disk, and the work that follows from it.
type unpacking struct {
	*unarchiveTask
	*layout
	items []*item
	// tops are the folders directly in dest that have no entry of their own. They get the task's attributes too.
	tops       []string
	uids, gids map[string]int
}

func (t *unarchiveTask) plan() (_ *converge.Change, err error) {
	u := &unpacking{unarchiveTask: t, uids: map[string]int{}, gids: map[string]int{}}
	if u.layout, u.items, err = place(t.root, t.entries); err != nil {
		return nil, err
	}
	var changed []string
	for _, it := range u.items {
		if err := u.compare(it); err != nil {
			return nil, err
		}
		if !it.write && !it.restore && !it.adjust {
			continue
		}
		if !u.contains(it.path) {
			return nil, fmt.Errorf("%s would be written outside dest, to %s, because of a symbolic link", it.Name, it.path)
		}
		changed = append(changed, it.Name)
	}
	for _, top := range u.findTops() {
		if difference, _ := t.wanted.Compare(top); difference.Any() {
			changed = append(changed, filepath.Base(top)+"/")
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	if t.call.Diff {
		t.call.Result["diff"] = map[string]string{"prepared": strings.Join(changed, "\n") + "\n"}
	}
	return converge.Do(u.unpack), nil
}

func (u *unpacking) findTops() []string {
	seen := map[string]bool{}
	if u.topIsStripped {
		u.tops = append(u.tops, u.layout.root)
	}
	for _, it := range u.items {
		top, _, isBelow := strings.Cut(it.Name, "/")
		if path := filepath.Join(u.layout.root, top); isBelow && !seen[top] && u.placed[path] == nil {
			seen[top], u.tops = true, append(u.tops, path)
		}
	}
	return u.tops
}

func (u *unpacking) compare(it *item) (err error) {
	if it.old, err = os.Lstat(it.path); err != nil {
		it.old, it.write = nil, true
		return nil
	}
	isFolder := it.old.IsDir()
	if isFolder && it.Typeflag != tar.TypeDir {
		if inside, err := os.ReadDir(it.path); err != nil || len(inside) > 0 {
			return fmt.Errorf("%s is a folder that is not empty, and the archive has something else there", it.path)
		}
	}
	newer := it.old.ModTime().Unix() >= it.ModTime.Unix()
	it.kept = u.keepOld || (u.keepFolders && isFolder) || (u.keepNewer && newer && !isFolder && it.Typeflag != tar.TypeDir)
	if it.kept = it.kept && isFolder == (it.Typeflag == tar.TypeDir); !it.kept {
		it.write = !u.sameContent(it)
		it.restore = it.Typeflag != tar.TypeLink && !u.sameAttributes(it)
	}
	difference, err := u.wanted.Compare(it.path)
	it.adjust = difference.Any()
	return err
}

func (u *unpacking) sameContent(it *item) bool {
	switch kind := it.old.Mode().Type(); it.Typeflag {
	case tar.TypeReg:
		// Some file systems keep whole seconds only.
		if !kind.IsRegular() || it.old.Size() != it.Size || it.old.ModTime().Unix() != it.ModTime.Unix() {
			return false
		}
		content, err := os.Open(it.path)
		if err != nil {
			return false
		}
		defer content.Close()
		sum, err := u.hash(content)
		return err == nil && sum == it.sum
	case tar.TypeSymlink:
		target, err := os.Readlink(it.path)
		return err == nil && target == it.Linkname
	case tar.TypeLink:
		// A file that is unpacked again is a new file, and its other names have to follow.
		target, err := os.Lstat(it.linked)
		return err == nil && os.SameFile(it.old, target) && (u.placed[it.linked] == nil || !u.placed[it.linked].write)
	case tar.TypeDir:
		return kind.IsDir()
	default:
		const special = fs.ModeDevice | fs.ModeCharDevice | fs.ModeNamedPipe
		return kind == it.FileInfo().Mode()&special && uint64(fileattr.Status(it.old).Rdev) == device(it.Header)
	}
}

// sameAttributes compares what the archive decides. The task's own owner, group and mode take precedence.
func (u *unpacking) sameAttributes(it *item) bool {
	status := fileattr.Status(it.old)
	if uid, gid := u.ownerOf(it); u.sameOwner &&
		((u.Owner == nil && int(status.Uid) != uid) || (u.Group == nil && int(status.Gid) != gid)) {
		return false
	}
	compared := uint32(fileattr.PermissionBits)
	if u.isZip || !u.samePermissions || u.Owner != nil || u.Group != nil {
		// A folder may have inherited the set-group-ID bit, and a file loses both bits with a new owner.
		compared &^= syscall.S_ISUID | syscall.S_ISGID
	}
	return u.wanted.Mode != nil || it.Typeflag == tar.TypeSymlink || (fileattr.Permissions(it.old)^u.modeOf(it))&compared == 0
}

// modeOf returns the archive's mode for an item. As with tar, the umask applies unless root unpacks.
func (u *unpacking) modeOf(it *item) uint32 {
	if u.samePermissions {
		return uint32(it.Mode) & fileattr.PermissionBits
	}
	return uint32(it.Mode) & 0o777 &^ uint32(u.call.Host.Umask)
}

// ownerOf goes by the names in the archive where the host has them, and else by the numbers.
func (u *unpacking) ownerOf(it *item) (uid, gid int) {
	number := func(known map[string]int, name string, fallback int, find func(string) (int, error)) int {
		if name == "" || u.numericOwner || !u.sameOwner {
			return fallback
		}
		if _, asked := known[name]; !asked {
			id, err := find(name)
			if known[name] = id; err != nil {
				known[name] = -1
			}
		}
		if known[name] < 0 {
			return fallback
		}
		return known[name]
	}
	uid = number(u.uids, it.Uname, it.Uid, func(name string) (int, error) {
		user, err := u.call.Host.UserByName(name)
		return user.UID, err
	})
	gid = number(u.gids, it.Gname, it.Gid, func(name string) (int, error) {
		group, err := u.call.Host.GroupByName(name)
		return group.GID, err
	})
	return uid, gid
}

// only returns the items that pass the test.
func (u *unpacking) only(keep func(*item) bool) []*item {
	return slices.DeleteFunc(slices.Clone(u.items), func(it *item) bool { return !keep(it) })
}
