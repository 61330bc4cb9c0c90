package image

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]string{
		"web": "web:1", "web:2": "web:2", "host:5000/web": "host:5000/web:1", "web@" + digest: "web@" + digest, digest: digest, "Web": "", "web:": "", "../web": "",
	} {
		if got, err := parseName(text, "1"); (err != nil) != (want == "") || (err == nil && got.String() != want) {
			t.Errorf("%s: got %s (%v), want %q", text, got, err, want)
		}
	}
}
