package httpclient

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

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
