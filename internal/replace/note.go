package replace

import (
	"encoding/json"
	"os"

	"gopack/internal/host/safefile"
)

// Note keeps v on disk until Forget, for replacing something other than a container. Meanwhile Interrupted is true.
func (s *Slot) Note(v any) error {
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return safefile.Write(s.note, encoded, 0o600)
}

// Noted reads into v what a run that was killed had noted, and reports whether there was anything.
func (s *Slot) Noted(v any) bool {
	encoded, err := os.ReadFile(s.note)
	return err == nil && json.Unmarshal(encoded, v) == nil
}

// Forget removes the note.
func (s *Slot) Forget() { s.forget() }
