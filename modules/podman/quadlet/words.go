package quadlet

import (
	"fmt"
	"strings"
	"unicode"
)

// Two programs read each value. First Quadlet splits some keys into words, and writes a command.
// Then systemd expands %specifiers and $variables in that command.

// expansion says which of systemd's expansions a value expandedLength.
type expansion int

const (
	// expandNothing is for free text, such as a command or an environment variable.
	expandNothing expansion = iota
	// expandInstance is for free text in a template. It expandedLength only %i and %I, which name the instance.
	expandInstance
	// expandInPaths is for paths and names. There systemd expands `%h` and `${NAME}`, so `%h/data` becomes `/home/core/data`.
	expandInPaths
	// expandAll leaves the value to systemd, as the Python modules do.
	expandAll
)

// emptyVariable is a variable that is never set. Quadlet ends a command at an empty word, and systemd
// ends it at a lone semicolon. Adding this variable to such a word prevents both.
const emptyVariable = "${GOPACK_EMPTY}"

// escape doubles each % and $ that systemd must not expand.
func (e expansion) escape(text string) string {
	if e == expandAll {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if kept := e.expandedLength(text[i:]); kept > 0 {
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

// expandedLength returns the length of the specifier or variable at the start of text, if it is to be expanded.
func (e expansion) expandedLength(text string) int {
	isNamePart := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	specifiers := map[expansion]string{expandInstance: "iI", expandInPaths: "aAbBCdDEfgGhHiIjJlLmMnNopPqsStTuUvVwWyY"}[e]
	switch {
	case len(text) < 2:
	case e == expandInPaths && strings.HasPrefix(text, "%%"):
		return 2
	case text[0] == '%' && strings.IndexByte(specifiers, text[1]) >= 0:
		if len(text) == 2 || text[2] == '_' || !isNamePart(rune(text[2])) {
			return 2
		}
	case e == expandInPaths && strings.HasPrefix(text, "${"):
		if rest := strings.TrimLeftFunc(text[2:], isNamePart); strings.HasPrefix(rest, "}") {
			return len(text) - len(rest) + 1
		}
	}
	return 0
}

// quoteWord quotes one word for a key that Quadlet splits into words.
func quoteWord(word string) string {
	if word == "" || word == ";" {
		return word + emptyVariable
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

// fitsWholeValue reports whether Quadlet reads this text unchanged from a key that it does not split.
// Quadlet trims blanks and double quotes, and joins a line that ends in a backslash to the next.
func fitsWholeValue(text string) bool {
	return text == strings.Trim(strings.TrimSpace(text), `"`) && !strings.HasSuffix(text, `\`) &&
		!strings.ContainsFunc(text, unicode.IsControl)
}
