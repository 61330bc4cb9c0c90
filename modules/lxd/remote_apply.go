package lxd

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/lxdapi"
)

const lockPatience = 5 * time.Minute

func configLockPath(dir string) string { return filepath.Join(dir, ".gopack.lock") }

// withConfigLock runs work as the only writer of lxc's folder. A folder made just for the lock goes away again.
func withConfigLock(dir string, work func() error) error {
	for retries := 100; ; retries-- {
		made, err := makeDirs(dir)
		var lock *safefile.Lock
		if err == nil {
			lock, err = safefile.Acquire(configLockPath(dir), lockPatience)
		}
		if errors.Is(err, fs.ErrNotExist) && retries > 0 {
			continue // A run that failed has just taken its folder away.
		}
		if err != nil {
			return fmt.Errorf("cannot write in lxc's folder %s: %w", dir, err)
		}
		err = work()
		lock.Release()
		removeEmpty(made)
		return err
	}
}

// makeDirs makes a folder and its parents, and returns those that were missing, innermost first.
func makeDirs(dir string) (made []string, err error) {
	for missing := filepath.Clean(dir); !fileattr.Taken(missing) && missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		made = append(made, missing)
	}
	return made, os.MkdirAll(dir, 0o750)
}

func removeEmpty(dirs []string) {
	for _, dir := range dirs {
		_ = os.Remove(dir)
	}
}

// undoLog remembers how to take back each step of a change.
type undoLog []func() error

// write replaces a file, or removes it if data is nil.
func (u *undoLog) write(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil && data != nil {
		path = target // Settings are often links into a repository of dotfiles.
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	made, err := makeDirs(filepath.Dir(path))
	if err != nil {
		return err
	}
	*u = append(*u, func() error { removeEmpty(made); return nil })
	if err := writeOrRemove(path, data, perm); err != nil {
		return err
	}
	*u = append(*u, func() error { return writeOrRemove(path, old, perm) })
	return nil
}

func writeOrRemove(path string, data []byte, perm fs.FileMode) error {
	if data == nil {
		return os.Remove(path)
	}
	return safefile.Write(path, data, perm)
}

// apply makes the change whole or not at all. The key is stored before it is enrolled and the
// remote last, so that after a kill the next run finds itself trusted although its token is spent.
func (c *remoteChange) apply() error {
	var undo undoLog
	err := c.applySteps(&undo)
	if err == nil {
		return nil
	}
	for _, step := range slices.Backward(undo) {
		if failure := step(); failure != nil {
			// What came before stays too: a key that the server still trusts must not be lost.
			c.call.Result["changed"] = true
			return fmt.Errorf("%w. Taking the change back failed too: %v", err, failure)
		}
	}
	return err
}

func (c *remoteChange) applySteps(undo *undoLog) error {
	if c.enrol {
		if err := c.enrolClient(undo); err != nil {
			return err
		}
	}
	if c.repins() {
		if err := undo.write(c.config.PinPath(c.name), lxdapi.EncodeCertificate(c.pin), 0o644); err != nil {
			return err
		}
	}
	if c.settingsDiffer() {
		text, err := c.config.Edited(c.name, c.wanted, c.defaultRemote)
		if err != nil {
			return err
		}
		if err := undo.write(c.config.Path(), text, 0o644); err != nil {
			return err
		}
	}
	if c.unpin {
		return undo.write(c.config.PinPath(c.name), nil, 0o644)
	}
	return nil
}

func (c *remoteChange) enrolClient(undo *undoLog) error {
	if err := ensureIdentity(c.config.Dir, undo); err != nil {
		return err
	}
	client, err := c.connect()
	if err != nil {
		return err
	}
	secret, isToken := c.call.Args.String("password"), filled(c.call.Args, "token")
	if isToken {
		secret = c.token()
	}
	if err := client.Enrol(secret, isToken); err != nil {
		return err
	}
	*undo = append(*undo, func() error {
		if isToken {
			c.call.Warn("The token has been spent: issue a new one for the next run.")
		}
		fingerprint := lxdapi.Fingerprint(client.Identity.Leaf)
		if isToken && lxdapi.IsIdentityToken(secret) {
			return client.Do(http.MethodDelete, lxdapi.IdentityPath(fingerprint), nil, "")
		}
		return client.Do(http.MethodDelete, lxdapi.ServerPath("certificates", fingerprint), nil, "")
	})
	return c.settleProject(client)
}

// ensureIdentity makes what is missing of client.key and client.crt. A key is never replaced.
func ensureIdentity(dir string, undo *undoLog) error {
	certificatePath, keyPath := lxdapi.IdentityPaths(dir)
	if fileattr.Taken(certificatePath) {
		return nil
	}
	key, err := os.ReadFile(keyPath)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = lxdapi.NewKey(); err == nil {
			err = undo.write(keyPath, key, 0o600)
		}
	}
	if err != nil {
		return err
	}
	certificate, err := lxdapi.NewCertificate(key)
	if err != nil {
		return fmt.Errorf("cannot make a client certificate for %s: %w", keyPath, err)
	}
	return undo.write(certificatePath, certificate, 0o644)
}
