package web

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gopack/internal/charset"
)

func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

// summary is the builtins' `msg` for a response.
func summary(response *http.Response) string {
	if succeeded(response) {
		return "OK (" + cmp.Or(response.Header.Get("Content-Length"), "unknown") + " bytes)"
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	return fmt.Sprintf("HTTP Error %d: %s", response.StatusCode, reason)
}

// fileName returns the name under which a response is saved in a folder. It has no slashes, so the server cannot choose another folder.
func fileName(response *http.Response, urlPath string) string {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	for _, candidate := range []string{parameters["filename"], urlPath} {
		if _, name := path.Split(candidate); name != "" && name != "." && name != ".." {
			return name
		}
	}
	return "index.html"
}

// decodeText decodes a response from the named charset. If the charset is unknown, the data is treated as UTF-8.
func decodeText(data string, name string) string {
	if scheme := charset.Lookup(name); scheme != nil && (scheme != unicode.UTF8 || !utf8.ValidString(data)) {
		// A decoder puts U+FFFD for what it cannot read, and does not fail.
		data, _ = scheme.NewDecoder().String(data)
	}
	return data
}

// decodeMarked reads UTF-8, or the encoding that a byte order mark names.
func decodeMarked(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text)
}
