// Package moduleoutput picks the result out of what another Ansible module printed.
package moduleoutput

import (
	"bytes"
	"encoding/json"
)

// Find returns the first JSON object that starts a line. Like Ansible, it ignores any other output.
// Each value is a json.RawMessage, so that it is passed on exactly as it came.
func Find(output []byte) (map[string]any, bool) {
	offset := 0
	for line := range bytes.Lines(output) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
			var fields map[string]json.RawMessage
			if json.NewDecoder(bytes.NewReader(output[offset:])).Decode(&fields) != nil {
				return nil, false
			}
			result := make(map[string]any, len(fields))
			for key, field := range fields {
				result[key] = field
			}
			return result, true
		}
		offset += len(line)
	}
	return nil, false
}
