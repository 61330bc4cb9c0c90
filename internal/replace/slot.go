package replace

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/host/safefile"
)

// lockPatience allows for another run that pulls a large image or waits for a health check.
const lockPatience = 30 * time.Minute

// Slot is the exclusive right to change what has one name on one engine.
type Slot struct {
	Name string
	// Lock may be handed to a child process, so that the next run waits for it if we are killed.
	Lock *safefile.Lock
	note string
}

// Take waits for a name's Slot. Scope tells engines apart: "podman", or a daemon's address.
func Take(scope, name string) (*Slot, error) {
	path := slotPath(scope, name)
	if err := ensurePrivate(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", name, err)
	}
	lock, err := safefile.Acquire(path+".lock", lockPatience)
	if err != nil {
		return nil, err
	}
	return &Slot{Name: name, Lock: lock, note: path + ".json"}, nil
}

// Release frees the Slot.
func (s *Slot) Release() { s.Lock.Release() }

// Interrupted reports whether a replacement has begun and not ended. A container
// under BackupName says the same, and outlasts a reboot: the caller checks for both.
func Interrupted(scope, name string) bool {
	path := slotPath(scope, name)
	_, err := os.Lstat(path + ".json")
	return err == nil
}

// remember notes the old container as it was, which the engine forgets once it is stopped.
func (s *Slot) remember(old *Container) error {
	encoded, err := json.Marshal(old)
	if err != nil {
		return err
	}
	return safefile.Write(s.note, encoded, 0o600)
}

// recall returns what remember noted, or nil.
func (s *Slot) recall() *Container {
	var old Container
	if encoded, err := os.ReadFile(s.note); err != nil || json.Unmarshal(encoded, &old) != nil {
		return nil
	}
	return &old
}

func (s *Slot) forget() { _ = os.Remove(s.note) }

func slotPath(scope, name string) string {
	dir := "/run/gopack"
	if os.Geteuid() != 0 || syscall.Access("/run", 2 /* W_OK */) != nil {
		dir = fmt.Sprintf("/tmp/gopack-locks-%d", os.Geteuid())
		if runtime, exists := thehost.TODO().RuntimeDir(); exists {
			dir = filepath.Join(runtime, "gopack")
		}
	}
	digest := sha256.Sum256([]byte(scope + "\x00" + name))
	return filepath.Join(dir, fmt.Sprintf("container-%x", digest[:12]))
}

// ensurePrivate makes dir. A note holds a command to run, so nobody else may be able to write one.
func ensurePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s is not a folder that only this user can write; remove it", dir)
	}
	return nil
}

// NotePath is where a job other than a container's may keep a note for the next run. Take makes its folder.
func NotePath(scope, name string) string { return slotPath(scope, name) + ".note" }
