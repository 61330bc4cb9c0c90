package pyregexp

import (
	"strings"
	"unicode"
)

// category returns the members of \d, \s or \w, which regexp2 defines differently from Python.
func category(letter rune, flags Flags) string {
	i := strings.IndexRune("dsw", letter)
	if flags&ASCII != 0 {
		return [...]string{`0-9`, `\x09-\x0d\x20`, `a-zA-Z0-9_`}[i]
	}
	return [...]string{`\p{Nd}`, `\x09-\x0d\x1c-\x1f\x85\p{Z}`, `\p{L}\p{N}_`}[i]
}

// class translates what follows an opening bracket.
func (t *translator) class(flags Flags) string {
	negated := t.take("^")
	var members strings.Builder
	// Each of \D, \S and \W is a class of its own, since one class cannot hold the complement of several ranges.
	var classes []string
	for first := true; first || !t.take("]"); first = false {
		if !t.more() {
			t.fail("unterminated character set")
			return ""
		}
		low, isCategory := t.member()
		if t.at+1 < len(t.source) && t.source[t.at+1] != ']' && t.take("-") {
			high, endsInCategory := t.member()
			if isCategory || endsInCategory || high < low {
				t.fail("bad character range")
			}
			members.WriteString(t.literal(low) + "-" + t.literal(high))
		} else if !isCategory {
			members.WriteString(t.literal(low))
		} else if unicode.IsLower(low) {
			members.WriteString(category(low, flags))
		} else {
			classes = append(classes, "[^"+category(unicode.ToLower(low), flags)+"]")
		}
	}
	if classes == nil && negated {
		return "[^" + members.String() + "]"
	}
	if members.Len() > 0 {
		classes = append(classes, "["+members.String()+"]")
	}
	switch union := strings.Join(classes, "|"); {
	case negated:
		return "(?:(?!" + union + ")(?s:.))"
	case len(classes) == 1:
		return union
	default:
		return "(?>" + union + ")"
	}
}

// member reads one character of a class, or the letter of a category.
func (t *translator) member() (c rune, isCategory bool) {
	if c = t.next(); c != '\\' {
		return c, false
	}
	switch c = t.next(); {
	case strings.ContainsRune("dswDSW", c):
		return c, true
	case strings.ContainsRune(octalDigits, c):
		return t.octal(string(c) + t.takeUpTo(2, octalDigits)), false
	default:
		return t.characterEscape(c), false
	}
}
