package host

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host/safefile"
)

// lockTimeout allows for another run that pulls a large image or waits for a health check.
const lockTimeout = time.Hour

// Key names one resource among all on the host, for its lock and its journal.
type Key struct {
	// Scope tells apart resources of one name: the engine, its address and the kind of resource.
	Scope, Name string
}

// Digest returns a name for the key's files.
func (k Key) Digest() string {
	digest := sha256.Sum256([]byte(k.Scope + "\x00" + k.Name))
	return fmt.Sprintf("%x", digest[:12])
}

// LockDir returns the folder for the running user's locks. It may not exist yet, and a reboot may empty it.
func (h *Host) LockDir() string {
	if h.UID == 0 && unix.Access(h.Path("/run"), unix.W_OK) == nil {
		return h.Path("/run/gopack")
	}
	if runtime, exists := h.RuntimeDir(); exists {
		return filepath.Join(runtime, "gopack")
	}
	return h.Path(fmt.Sprintf("/tmp/gopack-locks-%d", h.UID))
}

// Lock waits for the lock whose file is path. The kernel releases it if we are killed.
func (h *Host) Lock(path string) (release func(), err error) {
	lock, err := safefile.Acquire(path, lockTimeout)
	if err != nil {
		return nil, err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.locks = append(h.locks, lock.File)
	return func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.locks = slices.DeleteFunc(h.locks, func(file *os.File) bool { return file == lock.File })
		lock.Release()
	}, nil
}

// LockInNewDir is Lock for a file whose folders may be missing. It makes them, and release removes those that stay empty.
func (h *Host) LockInNewDir(path string, perm fs.FileMode) (release func(), err error) {
	for retries := 100; ; retries-- {
		var missing []string
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(dir); err == nil {
				break
			}
			missing = append(missing, dir)
		}
		var unlock func()
		if err = os.MkdirAll(filepath.Dir(path), perm); err == nil {
			unlock, err = h.Lock(path)
		}
		if errors.Is(err, fs.ErrNotExist) && retries > 0 {
			continue // Another run has just removed the folder that it made.
		} else if err != nil {
			return nil, err
		}
		return func() {
			unlock()
			for _, dir := range missing {
				_ = os.Remove(dir)
			}
		}, nil
	}
}

// MakePrivateDir makes a folder that only the running user can write, or checks the one that is there.
func MakePrivateDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return CheckPrivateDir(dir)
}

// CheckPrivateDir fails if another user could have written to the folder.
func CheckPrivateDir(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || !isOurs(info) || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s is not a folder that only this user can write; remove it", dir)
	}
	return nil
}
