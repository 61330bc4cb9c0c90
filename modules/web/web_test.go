package web

import (
	"net/http"
	"net/url"
	"strings"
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

func TestNetrc(t *testing.T) {
	const text = "# machine b login no\r\nmachine a login ann password \"two \\\"words\"\r\nmacdef init\r\nmachine b login no\r\n\r\n" +
		"machine B\n login bob\n password #1 # note\ndefault login guest password x"
	for host, want := range map[string]credentials{"a": {"ann", `two "words`}, "b": {"bob", "#1"}, "c": {"guest", "x"}} {
		if got := parseNetrc(text, host); got != want {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}

// The example of RFC 2617, section 3.5.
func TestDigestAuthentication(t *testing.T) {
	header := credentials{"Mufasa", "Circle Of Life"}.digest(
		`Digest realm="testrealm@host.com", qop="auth,auth-int", nonce="dcd98b7102dd2f0e8b11d0f600bfb0c093"`,
		&http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/dir/index.html"}}, "0a4f113b")
	if !strings.Contains(header, `response="6629fae49393a05397450978507c4ef1"`) {
		t.Errorf("got %s", header)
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
		if got := decodeText([]byte(data), charset); got != "é€" {
			t.Errorf("%s: got %q", charset, got)
		}
	}
}
