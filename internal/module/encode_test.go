package module

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAStreamedResultIsWhatMarshalGives(t *testing.T) {
	for shift := range 5 {
		result := Result{
			"text": strings.Repeat("x", pieceSize-shift) + "𝄞é\xff\x80\x80\x80\x80<\"\n", "bytes": []byte("\x00ab\xff"), "none": nil, "empty": "",
			"list": []json.RawMessage{[]byte("{\n\"a\": 1}"), nil, []byte("2")}, "map": map[string]int{"n": 1},
		}
		want, _ := json.Marshal(result)
		var got strings.Builder
		if write, err := result.Encoder(); err != nil || write(&got) != nil || got.String() != string(want)+"\n" {
			t.Errorf("shifted by %d: %v, and it ends in %q", shift, err, got.String()[max(got.Len()-60, 0):])
		}
	}
	if _, err := (Result{"bad": func() {}}).Encoder(); err == nil {
		t.Error("a function was encoded")
	}
}
