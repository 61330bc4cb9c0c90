package web

import (
	"net/http"
	"testing"
)

func TestFindDigest(t *testing.T) {
	for _, list := range []string{
		"ab12\n", "ff  my tool.old\nab12  my tool", "ab12 *./my tool\r\n", "\ufeffSHA256 (my tool) = ab12\n",
		"# sums\n\nff  sub/my tool\nab12\tmy tool\n", "\xff\xfea\x00b\x001\x002\x00\r\x00\n\x00",
	} {
		if got := findDigest(decodeMarked([]byte(list)), "my tool"); got != "ab12" {
			t.Errorf("%q: got %q", list, got)
		}
	}
	if got := findDigest("ff  other\n", "my tool"); got != "" {
		t.Errorf("took another file's digest %q", got)
	}
}

func TestFileNameStaysInItsFolder(t *testing.T) {
	for offered, want := range map[string]string{"../../etc/x": "x", "..": "tool", "a/": "tool", "a b": "a b"} {
		response := &http.Response{Header: http.Header{"Content-Disposition": {`attachment; filename="` + offered + `"`}}}
		if got := fileName(response, "/v1/tool"); got != want {
			t.Errorf("%s: got %s, want %s", offered, got, want)
		}
	}
}

func TestDecodeText(t *testing.T) {
	for charset, data := range map[string]string{"": "é€", "Windows-1252": "\xe9\x80", "GB18030": "\xa8\xa6\xa2\xe3", "UTF-16BE": "\x00\xe9\x20\xac"} {
		if got := decodeText(data, charset); got != "é€" {
			t.Errorf("%s: got %q", charset, got)
		}
	}
}
