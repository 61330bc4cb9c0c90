// Package journal keeps on disk what it takes to undo a change, from before the change begins until it has ended.
//
// A journal is one file for each resource, with one line of JSON for each entry. Taking an entry away truncates
// the file and committing renames it, so both still work on a full disk.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"gopack/internal/host"
	"gopack/internal/host/safefile"
)

const (
	openSuffix      = ".undo"
	committedSuffix = ".done"
)

// Entry is what one step saved before it ran.
type Entry struct {
	// Resource says to people what the journal is about, as in "container web".
	Resource string `json:"resource"`
	// Kind names the code that reads Saved.
	Kind  string          `json:"kind"`
	Saved json.RawMessage `json:"saved"`
}

// Journal is the entries of one resource. Only the holder of the resource's lock may use it.
type Journal struct {
	Entries []Entry
	// Committed reports that the change worked, and that only the clean-up is left.
	Committed bool

	host *host.Host
	key  host.Key
	// stem is the file's path without its suffix. It is empty while there is no file.
	stem string
	// ends holds the file's length after each entry.
	ends []int64
}

// folders returns the places for a journal. The last does not outlast a reboot, and is for a user with no home.
func folders(h *host.Host) []string {
	if state, err := h.StateDir(); err == nil {
		return []string{filepath.Join(state, "journal"), h.LockDir()}
	}
	return []string{h.LockDir()}
}

// Find returns the resource's journal without reading it. It needs no lock.
func Find(h *host.Host, key host.Key) *Journal {
	for _, dir := range folders(h) {
		// An entry can hold a command to run, so a folder that others can write is not believed.
		if host.CheckPrivateDir(dir) != nil {
			continue
		}
		stem := filepath.Join(dir, key.Digest())
		for _, suffix := range []string{openSuffix, committedSuffix} {
			if _, err := os.Lstat(stem + suffix); err == nil {
				return &Journal{host: h, key: key, stem: stem, Committed: suffix == committedSuffix}
			}
		}
	}
	return &Journal{host: h, key: key}
}

// Exists reports whether a change has begun and not ended.
func (j *Journal) Exists() bool { return j.stem != "" }

// Path returns the journal's file.
func (j *Journal) Path() string {
	if j.Committed {
		return j.stem + committedSuffix
	}
	return j.stem + openSuffix
}

// OutlastsReboot is false for the journal of a user who has no state folder that can be written.
func (j *Journal) OutlastsReboot() bool { return filepath.Dir(j.stem) != j.host.LockDir() }

// Read fills in Entries from the file.
func (j *Journal) Read() error {
	content, err := os.ReadFile(j.Path())
	if err != nil {
		return err
	}
	for line := range bytes.Lines(content) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			// The write was cut off, so the entry's step never began.
			break
		}
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			return fmt.Errorf("line %d is damaged: %w", len(j.Entries)+1, err)
		}
		j.Entries, j.ends = append(j.Entries, entry), append(j.ends, j.length()+int64(len(line)))
	}
	return nil
}

func (j *Journal) length() int64 {
	if len(j.ends) == 0 {
		return 0
	}
	return j.ends[len(j.ends)-1]
}

// Add returns when the entry is safely on disk.
func (j *Journal) Add(entry Entry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	file, err := j.open()
	if err != nil {
		return err
	}
	_, err = file.WriteAt(line, j.length())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = j.Keep(len(j.Entries))
		return err
	}
	safefile.SyncDir(filepath.Dir(j.stem))
	j.Entries, j.ends = append(j.Entries, entry), append(j.ends, j.length()+int64(len(line)))
	return nil
}

func (j *Journal) open() (file *os.File, err error) {
	if j.Exists() {
		return os.OpenFile(j.Path(), os.O_WRONLY, 0)
	}
	for _, dir := range folders(j.host) {
		stem := filepath.Join(dir, j.key.Digest())
		if file, err = create(stem + openSuffix); err == nil {
			j.stem = stem
			return file, nil
		}
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) && !errors.Is(err, syscall.ENOTDIR) {
			break
		}
	}
	return nil, err
}

// create makes a private file, since an entry may hold the secrets of what it restores.
func create(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if _, err := os.Lstat(dir); err != nil {
		if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
			return nil, err
		}
		// New folders must outlast a power cut too.
		defer safefile.SyncDir(filepath.Dir(filepath.Dir(dir)))
		defer safefile.SyncDir(filepath.Dir(dir))
	}
	if err := host.MakePrivateDir(dir); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Keep drops all entries but the first n. The file goes with the last one.
func (j *Journal) Keep(n int) error {
	j.Entries, j.ends = j.Entries[:n], j.ends[:n]
	if !j.Exists() {
		return nil
	}
	if n > 0 {
		file, err := j.open()
		if err != nil {
			return err
		}
		return errors.Join(file.Truncate(j.length()), file.Sync(), file.Close())
	}
	if err := os.Remove(j.Path()); err != nil {
		return err
	}
	safefile.SyncDir(filepath.Dir(j.stem))
	j.stem, j.Committed = "", false
	return nil
}

// Commit records that the change has worked, so that it is never undone.
func (j *Journal) Commit() error {
	if err := os.Rename(j.Path(), j.stem+committedSuffix); err != nil {
		return err
	}
	j.Committed = true
	safefile.SyncDir(filepath.Dir(j.stem))
	return nil
}
