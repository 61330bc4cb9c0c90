// Package scratch makes private folders for work in progress. If a run is killed, the next one removes its folder.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// New makes a folder in parent whose name begins with prefix. The caller must call remove.
func New(parent, prefix string) (dir string, remove func(), err error) {
	Sweep(parent, prefix)
	for range 10 {
		if dir, err = os.MkdirTemp(parent, prefix); err != nil {
			return "", nil, err
		}
		// Another run may sweep the folder away before we hold it.
		if handle := hold(dir, syscall.LOCK_SH); handle != nil {
			return dir, func() { _, _ = os.RemoveAll(dir), handle.Close() }, nil
		}
	}
	return "", nil, errors.New("cannot keep a temporary folder in " + parent)
}

// Sweep removes the running user's folders that no live process holds.
func Sweep(parent, prefix string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if handle := hold(dir, syscall.LOCK_EX); handle != nil {
			_, _ = os.RemoveAll(dir), handle.Close()
		}
	}
}

// hold returns the open folder if it is ours and could be locked.
func hold(dir string, how int) *os.File {
	handle, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	// Where locks do not work, a folder can be used but is never swept.
	if err := syscall.Flock(int(handle.Fd()), how|syscall.LOCK_NB); err == nil || (how == syscall.LOCK_SH && !errors.Is(err, syscall.EWOULDBLOCK)) {
		if info, err := os.Lstat(dir); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			return handle
		}
	}
	_ = handle.Close()
	return nil
}
