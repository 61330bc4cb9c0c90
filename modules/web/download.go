package web

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"path/filepath"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/rollout/file"
)

// newTempFile makes a file in the first of the folders that allows it. The file has no name, so a kill leaves nothing.
func newTempFile(dirs ...string) (_ *os.File, err error) {
	for _, dir := range dirs {
		var pending *safefile.Pending
		if pending, err = safefile.Begin(filepath.Join(dir, "download"), 0o600); err == nil {
			return pending.File, os.Remove(pending.Name())
		}
	}
	return nil, err
}

// download is a complete response body. It is kept in a temporary file, so that it can be checked before it replaces anything.
// In check mode there is no file, and sha1 is empty if the content was not fetched.
type download struct {
	*os.File
	sha1 string
}

// receive copies body to a temporary file in one of dirs, and to the hashes.
func receive(body io.Reader, dirs []string, hashes ...io.Writer) (*download, error) {
	temp, err := newTempFile(dirs...)
	if err != nil {
		return nil, err
	}
	sum := sha1.New()
	if _, err = io.Copy(io.MultiWriter(append(hashes, temp, sum)...), body); err != nil {
		_ = temp.Close()
		return nil, fmt.Errorf("the download did not complete, and nothing was changed: %w", err)
	}
	return &download{temp, hexOf(sum)}, nil
}

func (d *download) reader() io.Reader { return io.NewSectionReader(d.File, 0, math.MaxInt64) }

// destination is the file that a task downloads to.
type destination struct {
	fileattr.Replacement
	// oldSHA1 is the digest that the download was compared with. It is empty if there was no file.
	oldSHA1 string
}

// save gives the file the download's content and the wanted attributes. With no download, it sets only the attributes.
// The download is complete before this is called, so a slow server never holds the file's lock.
func (d *destination) save(call *module.Call, content *download) (converge.Outcome, error) {
	return call.Converge(file.Resource(d.Path, func() (_ *converge.Change, err error) {
		change := &converge.Change{}
		if content != nil {
			if d.oldSHA1, err = digestOf(d.Path, sha1.New()); err != nil {
				return nil, err
			}
			if d.oldSHA1 == "" || d.oldSHA1 != content.sha1 {
				change.Add("", func() error { return d.replace(call, content) })
				return change, nil
			}
		}
		difference, err := d.Wanted.Compare(d.Path)
		if difference.Any() {
			change.Add("", d.setAttributes)
		}
		return change, err
	}))
}

func (d *destination) replace(call *module.Call, content *download) error {
	backup, err := d.Run(call.Host, content.reader())
	if backup != "" {
		call.Result["backup_file"] = backup
	}
	return err
}

func (d *destination) setAttributes() error {
	applied, err := d.Wanted.Apply(d.Path)
	if applied.Any() {
		return converge.LeftChanged(err)
	}
	return err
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
	content, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	_, err = io.Copy(h, content)
	return hexOf(h), err
}

// checkDestination fails if no file can be saved at dest. It is called before any request is sent.
func checkDestination(dest string) error {
	if dest == "" {
		return fmt.Errorf("dest is empty")
	}
	if dir := filepath.Dir(dest); !fileattr.IsDir(dir) {
		return fmt.Errorf("the destination folder %s does not exist; create it first", dir)
	}
	return nil
}
