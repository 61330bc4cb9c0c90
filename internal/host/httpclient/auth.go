package httpclient

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"gopack/internal/python/hashes"
)

type credentials struct{ user, password string }

// credentials returns the user for a URL: from the Config, from the URL itself, or from .netrc.
// preemptive means that they are sent with the first request, before the server asks.
func (c *Client) credentials(target *url.URL) (login credentials, preemptive bool) {
	login = credentials{c.Username, c.Password}
	if login.user == "" && target.User != nil {
		login.user = target.User.Username()
		login.password, _ = target.User.Password()
	}
	if login.user == "" && !c.IgnoreNetrc {
		text, _ := readText(cmp.Or(c.host.Getenv("NETRC"), c.host.ExpandPath("~/.netrc")))
		if stored := parseNetrc(text, target.Hostname()); stored.password != "" {
			return stored, true
		}
	}
	return login, c.ForceBasicAuth
}

func (c credentials) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.user+":"+c.password))
}

// answer returns the Authorization header for a 401 response. It returns "" if we support none of the schemes offered.
func (c credentials) answer(response *http.Response) string {
	challenges := response.Header.Values("WWW-Authenticate")
	for _, challenge := range challenges {
		if strings.HasPrefix(strings.ToLower(challenge), "digest ") {
			if header := c.digest(challenge, response.Request, rand.Text()); header != "" {
				return header
			}
		}
	}
	if regexp.MustCompile(`(?i)(^|,)\s*basic\b`).MatchString(strings.Join(challenges, ",")) {
		return c.basic()
	}
	return ""
}

// digest answers a Digest challenge, as RFC 7616 describes.
func (c credentials) digest(challenge string, request *http.Request, clientNonce string) string {
	asked := map[string]string{}
	for _, match := range regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]+))`).FindAllStringSubmatch(challenge, -1) {
		asked[strings.ToLower(match[1])] = match[2] + match[3]
	}
	algorithm := cmp.Or(asked["algorithm"], "MD5")
	newHash := hashes.Named(map[string]string{"MD5": "md5", "SHA": "sha1", "SHA-256": "sha256"}[strings.ToUpper(algorithm)])
	if newHash == nil {
		return ""
	}
	sum := func(parts ...string) string {
		h := newHash()
		h.Write([]byte(strings.Join(parts, ":")))
		return hex.EncodeToString(h.Sum(nil))
	}
	target := request.URL.RequestURI()
	secret, subject := sum(c.user, asked["realm"], c.password), sum(request.Method, target)
	header := fmt.Sprintf(`Digest username=%q, realm="%s", nonce="%s", uri=%q, algorithm=%s`, c.user, asked["realm"], asked["nonce"], target, algorithm)
	if opaque, given := asked["opaque"]; given {
		header += `, opaque="` + opaque + `"`
	}
	if asked["qop"] == "" {
		return header + `, response="` + sum(secret, asked["nonce"], subject) + `"`
	}
	const count = "00000001"
	return header + fmt.Sprintf(`, qop=auth, nc=%s, cnonce="%s", response="%s"`, count, clientNonce,
		sum(secret, asked["nonce"], count, clientNonce, "auth", subject))
}
