package units

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
)

// file is a file as it is, was, or should be.
type file struct {
	Path    string      `json:"path"`
	Exists  bool        `json:"exists"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
}

func readFile(path string) (file, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file{Path: path}, nil
	case err != nil:
		return file{}, err
	case info.Mode().IsRegular():
		content, err := os.ReadFile(path)
		return file{Path: path, Exists: true, Content: content, Mode: info.Mode().Perm()}, err
	}
	switch target, err := os.Readlink(path); {
	case err != nil:
		return file{}, fmt.Errorf("%s is not a regular file", path)
	case target == os.DevNull:
		return file{}, fmt.Errorf("%s is masked; unmask it first, with `masked: false` on the systemd module", filepath.Base(path))
	default:
		return file{}, fmt.Errorf("%s is a link to %s, which is not ours to replace; remove the link first", path, target)
	}
}

func (f file) sameText(other file) bool {
	return f.Exists == other.Exists && bytes.Equal(f.Content, other.Content)
}

func (f file) same(other file) bool { return f.sameText(other) && f.Mode == other.Mode }

// put makes the disk agree with f.
func (f file) put() error {
	dir := filepath.Dir(f.Path)
	if f.Exists {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	} else if !fileattr.Taken(dir) {
		return nil
	}
	// Also for a removal, as this clears what a killed run left beside the file.
	pending, err := safefile.Begin(f.Path, 0o600)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if !f.Exists {
		pending.Discard()
		if err := os.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if strings.HasSuffix(f.Path, ".conf") {
			// The drop-in folder goes with its last file.
			_ = os.Remove(dir)
		}
		return nil
	}
	if _, err := pending.Write(f.Content); err != nil {
		return err
	}
	if err := errors.Join(pending.KeepAttributes(), pending.Chmod(f.Mode)); err != nil {
		return err
	}
	return pending.Commit()
}

// edit is one file's change.
type edit struct{ from, to file }

func (e edit) diff() module.Diff {
	if e.from.sameText(e.to) {
		mode := func(f file) map[string]string {
			return map[string]string{"path": f.Path, "mode": fmt.Sprintf("%04o", f.Mode)}
		}
		return module.Diff{Before: mode(e.from), After: mode(e.to)}
	}
	return module.Diff{Before: string(e.from.Content), After: string(e.to.Content), BeforeHeader: e.to.Path, AfterHeader: e.to.Path}
}
