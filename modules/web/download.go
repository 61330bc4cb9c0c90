package web

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
)

// newSpool returns a file with no name, in the first of the folders that takes one, so that a kill leaves nothing.
func newSpool(dirs ...string) (file *os.File, err error) {
	for _, dir := range dirs {
		var pending *safefile.Pending
		if pending, err = safefile.Begin(filepath.Join(dir, "download"), 0o600); err == nil {
			return pending.File, os.Remove(pending.Name())
		}
	}
	return nil, err
}

// download is a whole response body, kept on disk so that it can be judged before it replaces anything.
type download struct {
	*os.File
	sha1 string
}

// receive streams body to a spool in one of dirs, and through the hashes.
func receive(body io.Reader, dirs []string, hashes ...io.Writer) (*download, error) {
	file, err := newSpool(dirs...)
	if err != nil {
		return nil, err
	}
	sum := sha1.New()
	if _, err = io.Copy(io.MultiWriter(append(hashes, file, sum)...), body); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("the download did not complete, and nothing was changed: %w", err)
	}
	return &download{file, hexOf(sum)}, nil
}

// install makes the download the file's content unless it already is, and gives the file the wanted attributes.
func (d *download) install(call *module.Call, target fileattr.Replacement, currentSHA1 string) (changed bool, err error) {
	if currentSHA1 == d.sha1 {
		difference, err := target.Wanted.Apply(target.Path)
		return difference.Any(), err
	}
	backup, err := target.Run(call.Host, d.File)
	if backup != "" {
		call.Result["backup_file"] = backup
	}
	return err == nil, err
}

func hexOf(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }

// digestOf returns a file's digest, or "" if there is no such file.
func digestOf(path string, h hash.Hash) (string, error) {
	if !fileattr.Exists(path) {
		return "", nil
	}
	if err := fileattr.CheckReplaceable(fileattr.Follow(path)); err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(h, file)
	return hexOf(h), err
}

// checkDestination refuses, before any request, a path that no file can be saved under.
func checkDestination(dest string) error {
	if dest == "" {
		return fmt.Errorf("dest is empty")
	}
	if dir := filepath.Dir(dest); !fileattr.IsDir(dir) {
		return fmt.Errorf("the destination folder %s does not exist; create it first", dir)
	}
	return nil
}
