package pyregexp

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// group translates what follows an opening parenthesis. It returns "" for flags that apply to the whole pattern.
func (t *translator) group(flags Flags) string {
	if !t.take("?") {
		return t.capture(flags)
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.take(kind) {
			return "(?" + kind + t.body(flags)
		}
	}
	switch {
	case t.take("P<"):
		name := t.until('>')
		if !isIdentifier(name) {
			t.fail("bad group name '%s'", name)
		} else if t.names[name] != 0 {
			t.fail("redefinition of group name '%s'", name)
		}
		t.names[name] = t.groups + 1
		return t.capture(flags)
	case t.take("P="):
		return t.backReference(t.named(t.until(')')))
	case t.take("("):
		condition := t.until(')')
		group, err := strconv.Atoi(condition)
		if err != nil || group < 1 {
			group = t.named(condition)
		}
		return fmt.Sprintf("(?(%d)%s", group, t.body(flags))
	default:
		return t.flagGroup(flags)
	}
}

func (t *translator) capture(flags Flags) string {
	t.groups++
	number := t.groups
	body := t.body(flags)
	t.closed[number] = true
	return "(" + body
}

// body translates the inside of a group and its closing parenthesis.
func (t *translator) body(flags Flags) string {
	const deepest = 500
	if t.depth++; t.depth > deepest {
		t.fail("groups nested more than %d deep", deepest)
	}
	inside := t.alternatives(flags)
	t.depth--
	if !t.take(")") {
		t.fail("missing ), unterminated subpattern")
	}
	return inside + ")"
}

func (t *translator) named(name string) int {
	if t.names[name] == 0 {
		t.fail("unknown group name '%s'", name)
	}
	return t.names[name]
}

func (t *translator) flagGroup(flags Flags) string {
	on, off := t.readFlags(flagLetters), Flags(0)
	if on != 0 && t.take(")") {
		t.flags |= on
		return ""
	}
	if t.take("-") {
		off = t.readFlags("imsx")
	}
	if on|off == 0 || !t.take(":") {
		t.fail("unknown extension or flag after (?")
	}
	if on&unicodeFlag != 0 {
		off |= ASCII
	}
	if flags = (flags | on) &^ off; flags&IgnoreCase != 0 {
		return "(?i:" + t.body(flags)
	}
	return "(?-i:" + t.body(flags)
}

func (t *translator) readFlags(allowed string) (flags Flags) {
	for _, letter := range t.takeUpTo(len(t.source), allowed) {
		flags |= 1 << strings.IndexRune(flagLetters, letter)
	}
	return flags
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}
