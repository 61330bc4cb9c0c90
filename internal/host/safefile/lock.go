package safefile

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Lock is an exclusive lock among processes. The kernel releases it when its holder dies.
type Lock struct{ File *os.File }

// Acquire waits up to timeout for the lock whose file is path.
func Acquire(path string, timeout time.Duration) (*Lock, error) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(10 * time.Millisecond) {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
		if err != nil {
			return nil, err
		}
		held, err := tryLock(file)
		if held {
			return &Lock{File: file}, nil
		}
		_ = file.Close()
		if err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("another run has held the lock %s for %s; try again when it has finished", path, timeout)
		}
	}
}

// LockName returns the name of the lock for changing target. It is beside target, so every user finds the same one.
func LockName(target string) string { return siblingName(target, lockSuffix) }

// Exclusively runs change while no other run changes target. If no lock file can be made
// beside target, change still runs: it will either fail with a better error or write in place.
func Exclusively(target string, change func() error) error {
	return withLock(target, 10*time.Minute, change)
}

// UnlessLocked is Exclusively for a clean-up that can be skipped. It never waits, so the caller may hold the lock itself.
func UnlessLocked(target string, cleanUp func() error) { _ = withLock(target, 0, cleanUp) }

func withLock(target string, timeout time.Duration, change func() error) error {
	lock, err := Acquire(LockName(target), timeout)
	if err == nil {
		defer lock.Release()
	} else if _, refused := errors.AsType[syscall.Errno](err); !refused {
		return err
	}
	return change()
}

// Release frees the lock and removes its file.
func (l *Lock) Release() {
	_ = os.Remove(l.File.Name())
	_ = l.File.Close()
}

// tryLock reports whether we now hold the lock. A lock on a file that has been removed meanwhile does not count.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	opened, err := file.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Lstat(file.Name())
	return err == nil && os.SameFile(opened, named), nil
}
