package file

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/memory"
	"gopack/internal/host/safefile"
)

// Snapshot is a file as it was at one moment. It is stored in the journal, and was in the unit records of release 0.1.
type Snapshot struct {
	Path    string      `json:"path"`
	Exists  bool        `json:"exists"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	// Owner holds the user's and the group's number.
	Owner *[2]int `json:"owner,omitempty"`
}

// Read takes a snapshot. A missing file is no error, but anything other than a regular file is.
func Read(path string) (Snapshot, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return Snapshot{Path: path}, nil
	case err != nil:
		return Snapshot{}, err
	case !info.Mode().IsRegular():
		return Snapshot{}, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := memory.ReadFile(path)
	status := fileattr.Status(info)
	return Snapshot{Path: path, Exists: true, Content: content, Mode: info.Mode(), Owner: &[2]int{int(status.Uid), int(status.Gid)}}, err
}

// Undoer puts a file back as its snapshot has it.
var Undoer = converge.Undoer[Snapshot]{Kind: "file", Undo: func(old Snapshot) (string, error) {
	return "The file " + old.Path + " is back as it was", old.Restore()
}}

// Restore makes the disk agree with the snapshot.
func (s Snapshot) Restore() error {
	if !s.Exists {
		return remove(s.Path)
	}
	// A file that never changed is not written, since the failure may have been a full disk.
	if now, err := Read(s.Path); err == nil && now.Exists && bytes.Equal(now.Content, s.Content) {
		safefile.SweepPending(s.Path)
		return s.restoreAttributes(s.Path, now)
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o755); err != nil {
		return err
	}
	pending, err := safefile.Begin(s.Path, 0o600)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if _, err := pending.Write(s.Content); err != nil {
		return err
	}
	if err := errors.Join(pending.KeepOwnership(), s.restoreAttributes(pending.Name(), Snapshot{})); err != nil {
		return err
	}
	return pending.Commit()
}

func (s Snapshot) restoreAttributes(path string, now Snapshot) error {
	sameOwner := s.Owner == nil || (now.Owner != nil && *now.Owner == *s.Owner)
	if !sameOwner {
		// Only root may give a file away, and others could not have changed its owner.
		if err := os.Lchown(path, s.Owner[0], s.Owner[1]); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if sameOwner && now.Exists && now.Mode == s.Mode {
		return nil
	}
	return os.Chmod(path, s.Mode)
}

// remove also clears what a killed run left beside the file.
func remove(path string) error {
	safefile.SweepPending(path)
	if err := syscall.Unlink(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("cannot remove %s: %w", path, err)
	}
	safefile.SyncDir(filepath.Dir(path))
	return nil
}
