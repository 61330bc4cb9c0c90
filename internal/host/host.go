// Package host is the one value through which a module reaches the machine that it runs on: programs, the
// environment, the working directory, accounts, locks and the clock. A test hands a module a scripted Host.
package host

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Host is the machine, as one task sees it. Its methods may be called from several goroutines.
type Host struct {
	// Context ends the task's programs and requests when it is cancelled.
	Context context.Context
	// Env holds NAME=value entries. Of two with one name, the later counts.
	Env []string
	// Dir is the working directory. It is empty if that has been removed.
	Dir string
	// Root goes in front of the system's own paths, such as /etc/passwd. It is empty except in tests.
	Root string
	// UID is the effective user.
	UID      int
	Umask    fs.FileMode
	Programs Programs
	Clock

	mutex      sync.Mutex
	history    []Run
	locks      []*os.File
	readOnly   bool
	activities activities
}

// The kernel tells the umask only in exchange for a new one, so it is read once, before any task makes a file.
var startUmask = func() fs.FileMode {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()

// Local returns the real machine, with this process's environment and working directory.
func Local(ctx context.Context) *Host {
	dir, _ := os.Getwd()
	return &Host{
		Context: ctx, Env: os.Environ(), Dir: dir, UID: os.Geteuid(), Umask: startUmask,
		Programs: processes{}, Clock: wallClock{},
	}
}

// LookupEnv returns an environment variable, and whether it is set.
func (h *Host) LookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(h.Env) {
		if key, text, _ := strings.Cut(entry, "="); key == name {
			return text, true
		}
	}
	return "", false
}

// Getenv returns an environment variable, or "" if it is not set.
func (h *Host) Getenv(name string) string {
	text, _ := h.LookupEnv(name)
	return text
}

// Path returns where one of the system's own files is. Paths that a user gives do not go through it.
func (h *Host) Path(absolute string) string { return h.Root + absolute }

// Abs joins a relative path to the working directory, and cleans the result.
func (h *Host) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.Dir, path)
}
