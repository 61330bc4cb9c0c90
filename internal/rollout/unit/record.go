package unit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/file"
)

// record lists which of a unit's files we wrote, because their content has no mark of ours. It is a stored format.
type record struct {
	Main    bool     `json:"main,omitempty"`
	Dropins []string `json:"dropins,omitempty"`
	// Together reports that the drop-ins came from the same task as the main file.
	Together bool `json:"together,omitempty"`
}

func recordPath(m *systemd.Manager, path string) (_ string, err error) {
	dir := m.Host.Path("/var/lib/gopack/units")
	switch m.Scope {
	case systemd.Global:
		dir = m.Host.Path("/var/lib/gopack/global-units")
	case systemd.User:
		dir, err = m.Host.UserDir("XDG_STATE_HOME", ".local/state")
		dir = filepath.Join(dir, "gopack/units")
	}
	// The digest tells apart files of one name in several folders, and long names that were cut.
	const longestStem = 150
	name, digest := filepath.Base(path), sha256.Sum256([]byte(path))
	return filepath.Join(dir, fmt.Sprintf("%s.%x.json", name[:min(len(name), longestStem)], digest[:4])), err
}

// readRecord also returns the backup of a deployment that release 0.1 did not finish, or nil.
func (t *Target) readRecord() (_ record, interrupted *backup, err error) {
	var stored struct {
		record
		// Undo is what release 0.1 added for the time of a deployment. Its Record is the one from before.
		Undo *struct {
			backup
			Record record `json:"record"`
		} `json:"undo"`
	}
	found, err := file.Read(t.recordPath)
	if err != nil || !found.Exists {
		return record{}, nil, err
	}
	if err := json.Unmarshal(found.Content, &stored); err != nil {
		return record{}, nil, fmt.Errorf("%s, the record of which files are ours, is damaged (%w); remove it", t.recordPath, err)
	}
	if stored.Undo != nil {
		interrupted = &stored.Undo.backup
		interrupted.Files = append(interrupted.Files, savedFile{Snapshot: stored.Undo.Record.asFile(t.recordPath)})
		interrupted.Relink, interrupted.Restart = true, true
	}
	return stored.record, interrupted, nil
}

// asFile returns the record's file. An empty record has none.
func (r record) asFile(path string) file.Snapshot {
	if !r.Main && len(r.Dropins) == 0 {
		return file.Snapshot{Path: path}
	}
	// Nothing in a record can fail to encode.
	text, _ := json.Marshal(r)
	return file.Snapshot{Path: path, Exists: true, Content: text, Mode: 0o600}
}

func (r record) equal(other record) bool {
	return r.Main == other.Main && r.Together == other.Together && slices.Equal(r.Dropins, other.Dropins)
}
