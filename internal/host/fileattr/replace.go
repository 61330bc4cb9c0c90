package fileattr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/safefile"
)

// Replacement gives a file new content, or creates it. The file keeps the attributes that Wanted does
// not set. The new file gets its attributes before it takes the old one's place. A symbolic link at Path is replaced.
type Replacement struct {
	Path   string
	Wanted Wanted
	// Perm is the mode of a new file, before the umask, where Wanted sets none. Zero means 0666.
	Perm fs.FileMode
	// Backup keeps a dated copy of the old file beside it.
	Backup bool
	// Validate is optional. It must accept the content first.
	Validate *Validator
	// Modified is optional. It is the new file's modification time.
	Modified time.Time
}

// Run streams content into the file, and returns the backup's name if it made one.
func (r Replacement) Run(h *host.Host, content io.Reader) (backup string, err error) {
	if err := CheckReplaceable(r.Path); err != nil {
		return "", err
	}
	if err := r.Wanted.Unknown(); err != nil {
		return "", err
	}
	if r.Validate != nil {
		accepted, cleanUp, err := r.Validate.check(h, r.Path, r.Wanted, content)
		defer cleanUp()
		if err != nil {
			return "", err
		}
		content = accepted
	}
	if r.Backup && Exists(r.Path) {
		if backup, err = Backup(h, r.Path); err != nil {
			return "", err
		}
	}
	inPlace, err := r.write(h, content)
	if err != nil && backup != "" && !inPlace {
		// The old file is unchanged, so the backup is not needed.
		_ = os.Remove(backup)
		return "", err
	}
	if err == nil && (inPlace || r.Wanted.flags != nil) {
		// Flags come last, since an immutable file cannot be renamed.
		rest := Wanted{flags: r.Wanted.flags}
		if inPlace {
			rest = r.Wanted
		}
		_, err = rest.Apply(r.Path)
	}
	return backup, err
}

// CheckReplaceable refuses a folder, device, pipe or socket, which a new file would destroy.
func CheckReplaceable(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() && !IsLink(info) {
		return fmt.Errorf("refusing to replace %s, which is not a regular file; remove it first if that is what you want", path)
	}
	return nil
}

func (r Replacement) write(h *host.Host, content io.Reader) (inPlace bool, err error) {
	perm := cmp.Or(r.Perm, 0o666)
	if r.Wanted.Mode != nil {
		perm = 0o600
	}
	pending, err := safefile.Begin(r.Path, perm)
	if err != nil {
		if r.Wanted.UnsafeWrites && forbidsRename(err) {
			return true, overwrite(r.Path, content)
		}
		return false, err
	}
	defer pending.Discard()
	// Some flags, such as no copy-on-write, take effect only on an empty file.
	if kept := ReadFlags(r.Path) &^ flagsOf(layoutFlags+"ia"); kept != 0 {
		own, _ := getFlags(pending.File)
		_ = setFlags(pending.File, own|kept)
	}
	if _, err := io.Copy(pending.File, content); err != nil {
		return false, fmt.Errorf("cannot write %s, which is left as it was: %w", r.Path, err)
	}
	if err := r.setAttributes(h, pending); err != nil {
		return false, err
	}
	err = pending.Commit()
	switch {
	case err == nil:
		return false, nil
	case r.Wanted.UnsafeWrites && forbidsRename(err):
		return true, overwrite(r.Path, io.NewSectionReader(pending, 0, 1<<63-1))
	case errors.Is(err, syscall.EBUSY):
		return false, fmt.Errorf("cannot replace %s, which is a mount point; set unsafe_writes to overwrite it in place: %w", r.Path, err)
	default:
		return false, fmt.Errorf("cannot replace %s: %w", r.Path, err)
	}
}

// setAttributes gives the new file the old one's attributes and then the wanted ones.
func (r Replacement) setAttributes(h *host.Host, pending *safefile.Pending) error {
	w := r.Wanted
	old, err := os.Lstat(r.Path)
	replacing := err == nil && old.Mode().IsRegular()
	if err := pending.KeepOwnership(); err != nil {
		return err
	}
	if err := r.setSELinuxContext(h, pending.Name(), replacing); err != nil {
		return err
	}
	if !r.Modified.IsZero() {
		if err := os.Chtimes(pending.Name(), time.Time{}, r.Modified); err != nil {
			return err
		}
	}
	if w.owner != nil {
		if err := pending.Chown(w.owner.id, -1); err != nil {
			return fmt.Errorf("chown failed: cannot give %s to %s: %w", r.Path, w.owner.name, errors.Unwrap(err))
		}
	}
	if w.group != nil {
		if err := pending.Chown(-1, w.group.id); err != nil {
			return fmt.Errorf("chgrp failed: cannot give %s to %s: %w", r.Path, w.group.name, errors.Unwrap(err))
		}
	}
	if !replacing && w.Mode == nil {
		return nil
	}
	bits := 0o666 &^ uint32(h.Umask)
	if replacing {
		bits = Permissions(old)
		// As with chown, a new owner or group clears the set-ID bits, unless the task's mode sets them again.
		if w.owner.differsFrom(Status(old).Uid) || w.group.differsFrom(Status(old).Gid) {
			bits &^= syscall.S_ISUID | syscall.S_ISGID
		}
	}
	err = syscall.Fchmod(int(pending.Fd()), w.Mode.Applied(bits, false))
	// File systems such as FAT have no permissions to keep.
	if err != nil && (w.Mode != nil || !errors.Is(err, fs.ErrPermission)) {
		return fmt.Errorf("chmod failed: cannot set the mode of %s: %w", r.Path, err)
	}
	return nil
}

func (r Replacement) setSELinuxContext(h *host.Host, newFile string, replacing bool) error {
	if !selinuxEnabled() {
		return nil
	}
	if !replacing {
		// If either of these fails, the file keeps the context that it inherited from the folder.
		if context, _ := policyContext(h, r.Path); context != nil {
			_ = setContext(newFile, context)
		}
	}
	current := Context(newFile)
	context, err := r.Wanted.contextFor(r.Path, current)
	if err != nil || slices.Equal(context, current) {
		return err
	}
	return setContext(newFile, context)
}

// forbidsRename reports an error that writing in place may get around. A full disk is not one: the old content would be lost too.
func forbidsRename(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) ||
		errors.Is(err, syscall.EXDEV) || errors.Is(err, syscall.ETXTBSY)
}

func overwrite(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
