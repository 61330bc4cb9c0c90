package web

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	thehost "gopack/internal/host"

	"gopack/internal/python/hashes"
)

type credentials struct{ user, password string }

func (c credentials) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.user+":"+c.password))
}

// answer returns the Authorization header that meets one of a 401's challenges, or "".
func (c credentials) answer(refusal *http.Response) string {
	challenges := refusal.Header.Values("WWW-Authenticate")
	for _, challenge := range challenges {
		if strings.HasPrefix(strings.ToLower(challenge), "digest ") {
			if header := c.digest(challenge, refusal.Request, rand.Text()); header != "" {
				return header
			}
		}
	}
	if regexp.MustCompile(`(?i)(^|,)\s*basic\b`).MatchString(strings.Join(challenges, ",")) {
		return c.basic()
	}
	return ""
}

// digest answers by RFC 7616.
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

func netrcCredentials(host string) credentials {
	text, _ := readText(cmp.Or(os.Getenv("NETRC"), thehost.TODO().ExpandPath("~/.netrc")))
	return parseNetrc(text, host)
}

func parseNetrc(text, host string) credentials {
	token, escape := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`), regexp.MustCompile(`\\(.)`)
	// The entry named "" is the default.
	machines, current := map[string]*credentials{}, &credentials{}
	keyword, inMacro := "", false
	for line := range strings.Lines(text) {
		if inMacro {
			inMacro = strings.TrimSpace(line) != ""
			continue
		}
		for _, word := range token.FindAllString(line, -1) {
			if keyword == "" && word[0] == '#' {
				break
			}
			if len(word) > 1 && word[0] == '"' && word[len(word)-1] == '"' {
				word = word[1 : len(word)-1]
			}
			word = escape.ReplaceAllString(word, "$1")
			switch keyword {
			case "":
				if keyword = word; word == "default" {
					current, keyword = &credentials{}, ""
					machines[""] = current
				}
				continue
			case "machine":
				current = &credentials{}
				machines[strings.ToLower(word)] = current
			case "login", "user":
				current.user = word
			case "password":
				current.password = word
			case "macdef":
				inMacro = true
			}
			keyword = ""
		}
	}
	return *cmp.Or(machines[strings.ToLower(host)], machines[""], &credentials{})
}
