package connection

import (
	"bytes"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestFrameIsRemovedHoweverTheStreamIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Pieces of the marker, but never the whole.
		body := rapid.StringMatching(`(M|MA|MAR|[ \n0x])*`).Draw(t, "body")
		status := rapid.IntRange(0, 255).Draw(t, "status")
		stream := fmt.Appendf(nil, "noise MARK\n%sMARK %d\n", body, status)
		cut := rapid.IntRange(0, 2).Draw(t, "bytes lost")
		stream = stream[:len(stream)-cut]
		var out bytes.Buffer
		f := &frame{marker: "MARK", out: &out, onStart: func() {}, onEnd: func() {}}
		for len(stream) > 0 {
			size := rapid.IntRange(1, len(stream)).Draw(t, "size")
			if _, err := f.Write(stream[:size]); err != nil {
				t.Fatal(err)
			}
			stream = stream[size:]
		}
		if f.ended != (cut == 0) || out.String() != body || (f.ended && f.status != status) {
			t.Fatalf("got %q, ended %v with %d", out.String(), f.ended, f.status)
		}
	})
}
