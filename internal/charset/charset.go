// Package charset finds a text encoding by the name that a task or a server gives.
package charset

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
)

// Lookup returns the encoding with this name, or nil. As in Python, the punctuation in a name does not matter.
func Lookup(name string) encoding.Encoding {
	// IANA's index comes first, because the HTML index treats Latin-1 as Windows-1252.
	for _, index := range []func(string) (encoding.Encoding, error){ianaindex.IANA.Encoding, htmlindex.Get} {
		for _, spelling := range spellings(name) {
			if found, _ := index(spelling); found != nil && found != encoding.Replacement {
				return found
			}
		}
	}
	return nil
}

// spellings returns the name with each possible punctuation between its words and numbers.
// For example, one spelling of iso8859_1 is iso-8859-1.
func spellings(name string) []string {
	const mostParts = 5
	parts := regexp.MustCompile(`[a-z]+|8859|\d+`).FindAllString(strings.ToLower(name), mostParts+1)
	if len(parts) == 0 || len(parts) > mostParts {
		return []string{name}
	}
	all := parts[:1]
	for _, part := range parts[1:] {
		var longer []string
		for _, start := range all {
			longer = append(longer, start+"-"+part, start+"_"+part, start+part)
		}
		all = longer
	}
	return all
}
