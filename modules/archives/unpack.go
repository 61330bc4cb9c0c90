package archives

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
)

// pendingName is what an entry is called until it is whole. The next run removes one that a killed run has left.
const pendingName = ".gopack-unpack"

// writer writes below dest. The plan has refused every path that leads out, and os.Root refuses any that has come to since.
type writer struct {
	*unpacking
	dest *os.Root
	// folder is the folder that was written to last.
	folder  *os.Root
	touched bool
}

func (u *unpacking) unpack() (err error) {
	w := &writer{unpacking: u}
	if w.dest, err = os.OpenRoot(u.layout.root); err != nil {
		return err
	}
	defer w.dest.Close()
	defer w.leaveFolder()
	folders := u.only(func(it *item) bool { return it.Typeflag == tar.TypeDir && u.contains(it.path) })
	slices.SortFunc(folders, func(a, b *item) int { return strings.Compare(a.path, b.path) })
	err = w.writeAll(folders)
	// Folders get their modes last and from the inside out, because a mode may forbid writing in them.
	for _, it := range slices.Backward(folders) {
		if err == nil || fileattr.IsDir(it.path) {
			err = errors.Join(err, w.finishFolder(it))
		}
	}
	for _, top := range u.tops {
		if err == nil {
			err = w.adjust(top)
		}
	}
	if w.touched {
		return converge.LeftChanged(err)
	}
	return err
}

func (w *writer) writeAll(folders []*item) error {
	for _, it := range folders {
		if err := w.makeFolder(it); err != nil {
			return err
		}
	}
	files := map[int]*item{}
	for _, it := range w.only(func(it *item) bool { return it.Typeflag == tar.TypeReg && it.write }) {
		files[it.number] = it
	}
	if number := 0; len(files) > 0 {
		if err := w.archive.each(func(_ *tar.Header, content io.Reader) error {
			if number++; files[number] == nil {
				return nil
			}
			return w.put(files[number], content)
		}); err != nil {
			return err
		}
	}
	for _, it := range w.only(func(it *item) bool { return it.Typeflag != tar.TypeDir }) {
		var err error
		if it.write && it.Typeflag != tar.TypeReg {
			err = w.put(it, nil)
		} else if it.restore && !it.write {
			err = w.restore(it, w.dest, w.relative(it.path))
		}
		if err == nil && (it.write || it.restore || it.adjust) {
			err = w.adjust(it.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) relative(path string) string {
	relative, _ := filepath.Rel(w.layout.root, path)
	return relative
}

// makeFolder leaves a folder writable. A new one is private until finishFolder.
func (w *writer) makeFolder(it *item) error {
	if !it.write {
		if w.call.Host.UID != 0 && !it.kept && it.old.Mode()&0o300 != 0o300 {
			return w.dest.Chmod(w.relative(it.path), it.old.Mode()|0o300)
		}
		return nil
	}
	if err := w.enterFolder(filepath.Dir(it.path)); err != nil {
		return err
	}
	name := filepath.Base(it.path)
	if it.old != nil {
		if err := w.folder.Remove(name); err != nil {
			return err
		}
	}
	err := w.folder.Mkdir(name, 0o700)
	w.touched = w.touched || err == nil
	return err
}

func (w *writer) finishFolder(it *item) error {
	// A user may unpack into a shared folder that is somebody else's, as long as nothing about it has to change.
	isOurs := it.old == nil || w.call.Host.UID == 0 || int(fileattr.Status(it.old).Uid) == w.call.Host.UID
	if !it.kept && (isOurs || it.restore) {
		if err := w.restore(it, w.dest, w.relative(it.path)); err != nil {
			return err
		}
	}
	return w.adjust(it.path)
}

func (w *writer) enterFolder(path string) (err error) {
	if w.folder != nil && filepath.Clean(w.folder.Name()) == path {
		return nil
	}
	w.leaveFolder()
	if err := w.dest.MkdirAll(w.relative(path), 0o777); err != nil {
		return err
	}
	if w.folder, err = w.dest.OpenRoot(w.relative(path)); err == nil {
		_ = w.folder.Remove(pendingName)
	}
	return err
}

func (w *writer) leaveFolder() {
	if w.folder != nil {
		_ = w.folder.Close()
		w.folder = nil
	}
}

// put makes anything but a folder under a temporary name, and renames it into place.
func (w *writer) put(it *item, content io.Reader) error {
	err := w.enterFolder(filepath.Dir(it.path))
	if err != nil {
		return err
	}
	pending, name := filepath.Join(filepath.Dir(it.path), pendingName), filepath.Base(it.path)
	switch it.Typeflag {
	case tar.TypeReg:
		err = w.writeFile(content)
	case tar.TypeSymlink:
		err = w.folder.Symlink(it.Linkname, pendingName)
	case tar.TypeLink:
		err = w.dest.Link(w.relative(it.linked), w.relative(pending))
	default:
		kind := map[byte]uint32{tar.TypeChar: unix.S_IFCHR, tar.TypeBlock: unix.S_IFBLK, tar.TypeFifo: unix.S_IFIFO}[it.Typeflag]
		err = unix.Mknod(pending, kind|0o600, int(device(it.Header)))
	}
	if err == nil && it.Typeflag != tar.TypeLink {
		err = w.restore(it, w.folder, pendingName)
	}
	if err == nil && it.old != nil && it.old.IsDir() {
		err = w.folder.Remove(name)
	}
	if err == nil {
		err = w.folder.Rename(pendingName, name)
	}
	if err != nil || it.Typeflag == tar.TypeLink {
		// Renaming one name of a file over another leaves both.
		_ = w.folder.Remove(pendingName)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", it.path, err)
	}
	w.touched = true
	return nil
}

// writeFile leaves a hole for each buffer that is all zeros, so a sparse file does not fill the disk.
func (w *writer) writeFile(content io.Reader) error {
	file, err := w.folder.OpenFile(pendingName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var size int64
	for err == nil {
		var n int
		if n, err = content.Read(w.buffer); bytes.Count(w.buffer[:n], []byte{0}) < n {
			if _, writeErr := file.WriteAt(w.buffer[:n], size); writeErr != nil {
				err = writeErr
			}
		}
		size += int64(n)
	}
	if err == io.EOF {
		err = file.Truncate(size)
	}
	return errors.Join(err, file.Close())
}

// restore sets the archive's owner, mode and time. The task's own owner and mode are applied at once, so
// that the file is never open to more people than the task allows.
func (w *writer) restore(it *item, dir *os.Root, name string) error {
	path := filepath.Join(dir.Name(), name)
	w.touched = w.touched || name != pendingName
	if uid, gid := w.ownerOf(it); w.sameOwner {
		if err := dir.Lchown(name, uid, gid); err != nil {
			return err
		}
	}
	if it.Typeflag != tar.TypeSymlink {
		bits := w.modeOf(it)
		if info, err := dir.Lstat(name); err == nil && info.IsDir() && (w.isZip || !w.samePermissions) {
			bits |= fileattr.Permissions(info) & syscall.S_ISGID
		}
		mode := tar.Header{Mode: int64(w.wanted.Mode.Applied(bits, it.Typeflag == tar.TypeDir))}
		if err := dir.Chmod(name, mode.FileInfo().Mode()); err != nil {
			return err
		}
	}
	if _, err := w.wanted.Ownership().Apply(path); err != nil {
		return err
	}
	modified, err := unix.TimeToTimespec(it.ModTime)
	if err != nil {
		return err
	}
	now, _ := unix.TimeToTimespec(w.call.Host.Now())
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{now, modified}, unix.AT_SYMLINK_NOFOLLOW)
}

func (w *writer) adjust(path string) error {
	difference, err := w.wanted.Apply(path)
	w.touched = w.touched || difference.Any()
	return err
}

func device(header *tar.Header) uint64 {
	return unix.Mkdev(uint32(header.Devmajor), uint32(header.Devminor))
}
