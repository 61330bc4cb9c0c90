package pyregexp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	decimalDigits = "0123456789"
	octalDigits   = "01234567"
	hexDigits     = "0123456789abcdefABCDEF"
)

// reader walks over a pattern or a template. After the first error, it behaves as if the text had ended.
type reader struct {
	source []rune
	at     int
	err    error
}

func (r *reader) more() bool { return r.err == nil && r.at < len(r.source) }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format+" near position %d", append(args, max(r.at-1, 0))...)
	}
}

// next returns the next character, or -1 at the end.
func (r *reader) next() rune {
	if !r.more() {
		return -1
	}
	r.at++
	return r.source[r.at-1]
}

// take skips an ASCII prefix, if the remaining text starts with it.
func (r *reader) take(prefix string) bool {
	end := r.at + len(prefix)
	if !r.more() || end > len(r.source) || string(r.source[r.at:end]) != prefix {
		return false
	}
	r.at = end
	return true
}

// takeUpTo reads characters that are in set, and at most limit of them.
func (r *reader) takeUpTo(limit int, set string) string {
	start := r.at
	for r.more() && r.at-start < limit && strings.ContainsRune(set, r.source[r.at]) {
		r.at++
	}
	return string(r.source[start:r.at])
}

// until returns what comes before the terminator, and moves past both.
func (r *reader) until(terminator rune) string {
	length := slices.Index(r.source[r.at:], terminator)
	if length < 0 {
		r.fail("missing %c", terminator)
		return ""
	}
	r.at += length + 1
	return string(r.source[r.at-length-1 : r.at-1])
}

// numberEscape reads the rest of an escape that starts with a digit: a character in octal, or else a group's number.
func (r *reader) numberEscape(first rune) (character rune, group int) {
	start := r.at
	if strings.ContainsRune(octalDigits, first) {
		if digits := string(first) + r.takeUpTo(2, octalDigits); first == '0' || len(digits) == 3 {
			return r.octal(digits), 0
		}
	}
	r.at = start
	group, _ = strconv.Atoi(string(first) + r.takeUpTo(1, decimalDigits))
	return 0, group
}

func (r *reader) octal(digits string) rune {
	code, err := strconv.ParseUint(digits, 8, 8)
	if err != nil {
		r.fail(`octal escape value \%s outside of range 0-0o377`, digits)
	}
	return rune(code)
}

// controlEscape returns the character for the letter of an escape such as \n.
func controlEscape(letter rune) (rune, bool) {
	if i := strings.IndexRune("abfnrtv", letter); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i]), true
	}
	return 0, false
}

func isASCIILetter(r rune) bool { return r >= 0 && r <= unicode.MaxASCII && unicode.IsLetter(r) }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }
