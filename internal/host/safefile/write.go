// Package safefile replaces files so that a kill or a full disk leaves the old one whole, and locks against other runs.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces path with data. A new file gets perm without the umask's bits; an existing one keeps its attributes.
// A symbolic link at path is replaced, not followed.
func Write(path string, data []byte, perm fs.FileMode) error {
	pending, err := Begin(path, perm)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.KeepAttributes(); err != nil {
		return err
	}
	return pending.Commit()
}

// Pending is a file being written beside its target.
type Pending struct {
	*os.File
	target string
	done   bool
}

// Begin starts a replacement of target. If target exists, the new file is private. Otherwise it has perm without the umask's bits.
// The caller writes it, sets its attributes, and calls Commit. It should defer Discard.
func Begin(target string, perm fs.FileMode) (*Pending, error) {
	if info, err := os.Lstat(target); err == nil && info.Mode().IsRegular() {
		perm = 0o600
	}
	name := siblingName(target, pendingSuffix)
	RemoveAbandoned(name)
	file, err := createLocked(name, perm)
	if errors.Is(err, fs.ErrExist) {
		file, err = createLocked(name+"-"+rand.Text(), perm)
	}
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return nil, fmt.Errorf("cannot write %s: %w", target, err)
	}
	return &Pending{File: file, target: target}, nil
}

const (
	pendingSuffix = ".gopack-new"
	lockSuffix    = ".gopack-lock"
)

// siblingName names a hidden file beside target. The name is predictable so that the next run finds what a killed one left.
func siblingName(target, suffix string) string {
	const longestStem = 200
	// filepath.Dir would clean `link/..` away, and so name another folder.
	dir, stem := filepath.Split(target)
	return dir + "." + stem[:min(len(stem), longestStem)] + suffix
}

// Sweep removes what a killed run left beside target.
func Sweep(target string) {
	SweepPending(target)
	RemoveAbandoned(LockName(target))
}

// SweepPending removes the half-written file that a killed run left beside target.
func SweepPending(target string) { RemoveAbandoned(siblingName(target, pendingSuffix)) }

func createLocked(name string, perm fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	// Before we lock the file, another run may think that it is abandoned and remove it.
	// That cannot happen on a file system where locks do not work, so an error is ignored.
	if held, err := tryLock(file); !held && err == nil {
		_ = file.Close()
		return nil, fs.ErrExist
	}
	return file, nil
}

// RemoveAbandoned removes the file unless a live process holds its lock.
func RemoveAbandoned(name string) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	if held, _ := tryLock(file); held {
		_ = os.Remove(name)
	}
	_ = file.Close()
}

// Commit syncs the file and renames it into place.
func (p *Pending) Commit() error { return p.CommitAs(p.target) }

// CommitAs is Commit under another name in the target's folder.
func (p *Pending) CommitAs(name string) error {
	if err := p.Sync(); err != nil {
		return err
	}
	if err := os.Rename(p.Name(), name); err != nil {
		return err
	}
	p.done = true
	if err := p.Close(); err != nil {
		return err
	}
	SyncDir(filepath.Dir(p.target))
	return nil
}

// Discard removes the file, unless it was committed.
func (p *Pending) Discard() {
	if !p.done {
		p.done = true
		_ = os.Remove(p.Name())
		_ = p.Close()
	}
}

// SyncDir makes a rename or removal in dir durable, where the file system and our rights allow it.
func SyncDir(dir string) {
	if handle, err := os.Open(dir); err == nil {
		_ = handle.Sync()
		_ = handle.Close()
	}
}

// ReplaceWithLink calls create to make a link under a temporary name, and renames that over target.
func ReplaceWithLink(target string, create func(name string) error) error {
	return Exclusively(target, func() error {
		name := siblingName(target, ".gopack-link")
		_ = os.Remove(name)
		// Renaming one hard link over another to the same file succeeds and leaves both.
		defer func() { _ = os.Remove(name) }()
		if err := create(name); err != nil {
			return err
		}
		return os.Rename(name, target)
	})
}
