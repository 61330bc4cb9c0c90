package units

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// record notes which of a unit's files we wrote, since their content carries no mark of ours.
type record struct {
	Main    bool     `json:"main,omitempty"`
	Dropins []string `json:"dropins,omitempty"`
	// Together says that the drop-ins came from the task that gave the main file.
	Together bool `json:"together,omitempty"`
	// Undo is there from before the first change until the last has worked, so also after a kill.
	Undo *undo `json:"undo,omitempty"`
}

// undo is how things stood before a change.
type undo struct {
	Files []file `json:"files"`
	// Unit is the unit that those files made, and Running is it or its instances if they ran.
	Unit    string   `json:"unit"`
	Running []string `json:"running,omitempty"`
	// Dependents ran too, and go down with the unit.
	Dependents []string `json:"dependents,omitempty"`
	Enabled    bool     `json:"enabled,omitempty"`
	Record     record   `json:"record"`
}

func readRecord(path string) (r record, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s, the note of which files are ours, is damaged (%w); remove it", path, err)
	}
	return r, nil
}

// asFile is private, as an undo holds the old files, which may hold secrets.
func (r record) asFile(path string) file {
	if !r.Main && len(r.Dropins) == 0 && r.Undo == nil {
		return file{Path: path}
	}
	// Nothing in a record can fail to encode.
	text, _ := json.Marshal(r)
	return file{Path: path, Exists: true, Content: text, Mode: 0o600}
}
