package podman

import (
	"fmt"
	"strings"
	"unicode"
)

// A value passes two readers: Quadlet, which splits some keys into words, and then systemd,
// which expands %specifiers and $variables in the command that Quadlet wrote.

// expansion says which of systemd's expansions a value keeps.
type expansion int

const (
	// expandNothing is for free text, such as a command or an environment variable.
	expandNothing expansion = iota
	// expandInstance is expandNothing in a template, where %i is the reason for the file.
	expandInstance
	// expandClear is for paths and names, where `%h/data` and `${TAG}` can hardly mean themselves.
	expandClear
	// expandAll leaves the value to systemd, as the Python modules do.
	expandAll
)

// quadletNothing is a variable that is never set. Quadlet ends a command at an empty word, and
// systemd at a lone semicolon; with this in it, a word gets past both.
const quadletNothing = "${GOPACK_EMPTY}"

// protect escapes the % and $ that systemd is not to expand.
func (e expansion) protect(text string) string {
	if e == expandAll {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if kept := e.keeps(text[i:]); kept > 0 {
			out.WriteString(text[i : i+kept])
			i += kept - 1
			continue
		}
		if text[i] == '%' || text[i] == '$' {
			out.WriteByte(text[i])
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// keeps returns the length of the specifier or variable at the start of text, if it is to be expanded.
func (e expansion) keeps(text string) int {
	isNamePart := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	specifiers := map[expansion]string{expandInstance: "iI", expandClear: "aAbBCdDEfgGhHiIjJlLmMnNopPqsStTuUvVwWyY"}[e]
	switch {
	case len(text) < 2:
	case e == expandClear && strings.HasPrefix(text, "%%"):
		return 2
	case text[0] == '%' && strings.IndexByte(specifiers, text[1]) >= 0:
		if len(text) == 2 || text[2] == '_' || !isNamePart(rune(text[2])) {
			return 2
		}
	case e == expandClear && strings.HasPrefix(text, "${"):
		if rest := strings.TrimLeftFunc(text[2:], isNamePart); strings.HasPrefix(rest, "}") {
			return len(text) - len(rest) + 1
		}
	}
	return 0
}

// quadletWord spells one word for a key that Quadlet splits.
func quadletWord(word string) string {
	if word == "" || word == ";" {
		return word + quadletNothing
	}
	if isBareWord(word) {
		return word
	}
	var out strings.Builder
	for _, r := range word {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

func isBareWord(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`"'\`, r)
	})
}

// survivesWhole reports whether a key that Quadlet does not split gives this text back.
// Quadlet trims blanks and double quotes, and joins a line that ends in a backslash to the next.
func survivesWhole(text string) bool {
	return text == strings.Trim(strings.TrimSpace(text), `"`) && !strings.HasSuffix(text, `\`) &&
		!strings.ContainsFunc(text, unicode.IsControl)
}
