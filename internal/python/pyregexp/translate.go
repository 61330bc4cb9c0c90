package pyregexp

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// translation is a pattern in regexp2's dialect. It uses only syntax that means the same in Python:
// every group is numbered, and every literal except a letter or digit is escaped.
type translation struct {
	expression string
	flags      Flags
	groups     int
	names      map[string]int
	mentioned  map[rune]bool
	atoms      []atom
	refersBack bool
}

type translator struct {
	reader
	translation
	closed map[int]bool
	depth  int
}

func translate(source string, flags Flags) (translation, error) {
	t := translator{reader: reader{source: decode(nil, source)}, closed: map[int]bool{}}
	t.flags, t.names, t.mentioned = flags, map[string]int{}, map[rune]bool{}
	t.expression = t.alternatives(flags)
	if t.flags != flags {
		// Flags such as (?i) apply to the whole pattern. Up to Python 3.10 they could stand anywhere in it.
		return translate(source, t.flags)
	}
	if t.take(")") {
		t.fail("unbalanced parenthesis")
	}
	if flags&IgnoreCase != 0 {
		t.expression = "(?i:" + t.expression + ")"
	}
	return t.translation, t.err
}

// alternatives translates up to a closing parenthesis or the end.
func (t *translator) alternatives(flags Flags) string {
	var out strings.Builder
	// The last item is not written yet, because a quantifier may follow it.
	var last string
	repeatable, repeated, firstAtom := false, false, 0
	for t.more() && t.source[t.at] != ')' {
		if t.skipComment(flags) {
			continue
		}
		if repeat := t.repeat(); repeat != "" {
			if repeated {
				t.fail("multiple repeat")
			} else if !repeatable {
				t.fail("nothing to repeat")
			}
			for i := firstAtom; i < len(t.atoms) && repeat != "?"; i++ {
				t.atoms[i].repeat = t.at
			}
			last, repeated = "(?:"+last+")"+repeat, true
			if t.take("?") {
				last += "?"
			} else if t.take("+") {
				last = "(?>" + last + ")"
			}
			continue
		}
		out.WriteString(last)
		isGroup := t.source[t.at] == '('
		firstAtom = len(t.atoms)
		if last, repeatable = t.item(flags); repeatable && !isGroup && !strings.HasPrefix(last, `\k`) {
			t.atoms = append(t.atoms, atom{expression: last})
		}
		repeated = false
	}
	return out.String() + last
}

func (t *translator) skipComment(flags Flags) bool {
	switch {
	case t.take("(?#"):
		t.until(')')
		return true
	case flags&Verbose == 0:
		return false
	case t.take("#"):
		for t.more() && t.next() != '\n' {
		}
		return true
	default:
		return t.takeUpTo(1, " \t\n\r\v\f") != ""
	}
}

// repeat reads a quantifier, if one is next. A brace that does not start a quantifier is an ordinary character.
func (t *translator) repeat() string {
	if sign := t.takeUpTo(1, "*+?"); sign != "" {
		return sign
	}
	start := t.at
	if !t.take("{") || t.take("}") {
		t.at = start
		return ""
	}
	least := t.takeUpTo(len(t.source), decimalDigits)
	most := least
	if t.take(",") {
		most = t.takeUpTo(len(t.source), decimalDigits)
	}
	if !t.take("}") {
		t.at = start
		return ""
	}
	low, _ := strconv.Atoi(least)
	if high, _ := strconv.Atoi(most); most != "" && high < low {
		t.fail("min repeat greater than max repeat")
	}
	return fmt.Sprintf("{%d,%s}", low, most)
}

func (t *translator) item(flags Flags) (expression string, repeatable bool) {
	pick := func(flag Flags, set, unset string) string {
		if flags&flag != 0 {
			return set
		}
		return unset
	}
	switch c := t.next(); c {
	case '|':
		return "|", false
	case '^':
		return pick(Multiline, `(?m:^)`, `\A`), false
	case '$':
		return pick(Multiline, `(?m:$)`, `\Z`), false
	case '.':
		return pick(DotAll, `(?s:.)`, `.`), true
	case '[':
		return t.class(flags), true
	case '(':
		expression = t.group(flags)
		return expression, expression != ""
	case '\\':
		return t.escape(flags)
	default:
		return t.literal(c), true
	}
}

func (t *translator) literal(c rune) string {
	t.mentioned[c] = true
	if isASCIILetter(c) || isDigit(c) {
		return string(c)
	}
	return fmt.Sprintf(`\x{%x}`, c)
}

func (t *translator) escape(flags Flags) (expression string, repeatable bool) {
	c := t.next()
	word := "[" + category('w', flags) + "]"
	switch {
	case c == 'A':
		return `\A`, false
	case c == 'Z' || c == 'z':
		return `\z`, false
	case c == 'b':
		return fmt.Sprintf(`(?:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, word), false
	case c == 'B':
		return fmt.Sprintf(`(?:(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))`, word), false
	case strings.ContainsRune("dsw", c):
		return "[" + category(c, flags) + "]", true
	case strings.ContainsRune("DSW", c):
		return "[^" + category(unicode.ToLower(c), flags) + "]", true
	case isDigit(c):
		character, group := t.numberEscape(c)
		if group > 0 {
			return t.backReference(group), true
		}
		return t.literal(character), true
	default:
		return t.literal(t.characterEscape(c)), true
	}
}

// characterEscape reads the rest of an escape that stands for one character.
func (t *translator) characterEscape(c rune) rune {
	if control, ok := controlEscape(c); ok {
		return control
	}
	switch length := map[rune]int{'x': 2, 'u': 4, 'U': 8}[c]; {
	case length > 0:
		digits := t.takeUpTo(length, hexDigits)
		code, _ := strconv.ParseUint(digits, 16, 32)
		if len(digits) < length || code > unicode.MaxRune {
			t.fail(`bad escape \%c%s`, c, digits)
			return 0
		}
		if code >= 0xdc80 && code <= 0xdcff {
			// This is how Python writes a byte that is not valid UTF-8.
			return strayBase + rune(code&0xff)
		}
		return rune(code)
	case c == 'N':
		t.fail(`\N{name} %w; write the character itself`, ErrUnsupported)
	case c < 0:
		t.fail("bad escape (end of pattern)")
	case isASCIILetter(c) || isDigit(c):
		t.fail(`bad escape \%c`, c)
	}
	return c
}

func (t *translator) backReference(group int) string {
	if group > t.groups {
		t.fail("invalid group reference %d", group)
	} else if !t.closed[group] {
		t.fail("cannot refer to an open group")
	}
	t.refersBack = true
	return fmt.Sprintf(`\k<%d>`, group)
}
