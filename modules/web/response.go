package web

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gopack/internal/charset"
)

// decodeText reads a response in the charset that it names. With no known charset it is taken for UTF-8.
func decodeText(data []byte, name string) string {
	if scheme := charset.Lookup(name); scheme != nil {
		// A decoder puts U+FFFD for what it cannot read, and does not fail.
		data, _ = scheme.NewDecoder().Bytes(data)
	}
	return string(data)
}

// decodeMarked reads UTF-8, or the encoding that a byte order mark names.
func decodeMarked(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text)
}
