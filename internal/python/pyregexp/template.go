package pyregexp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Template is a replacement, as re.sub takes one: \1, \g<1> and \g<name> stand for groups.
type Template struct {
	// texts has one more entry than groups. They alternate, starting with text.
	texts  []string
	groups []int
}

// Template reads a replacement for the pattern's matches.
func (p *Pattern) Template(source string) (*Template, error) {
	r, template := reader{source: decode(nil, source)}, &Template{}
	var text []rune
	addGroup := func(group int) {
		if group > p.groups {
			r.fail("invalid group reference %d", group)
		}
		template.texts, template.groups, text = append(template.texts, encode(text)), append(template.groups, group), nil
	}
	for r.more() {
		c := r.next()
		if c != '\\' {
			text = append(text, c)
			continue
		}
		c = r.next()
		switch control, isControl := controlEscape(c); {
		case isControl:
			text = append(text, control)
		case c == '\\':
			text = append(text, c)
		case c == 'g':
			addGroup(p.readReference(&r))
		case isDigit(c):
			if character, group := r.numberEscape(c); group > 0 {
				addGroup(group)
			} else {
				text = append(text, character)
			}
		case c < 0:
			r.fail("bad escape (end of pattern)")
		case isASCIILetter(c):
			r.fail(`bad escape \%c`, c)
		default:
			text = append(text, '\\', c)
		}
	}
	if r.err != nil {
		return nil, fmt.Errorf(`bad replacement: %w; write \\ for a backslash`, r.err)
	}
	template.texts = append(template.texts, encode(text))
	return template, nil
}

func (p *Pattern) readReference(r *reader) int {
	if !r.take("<") {
		r.fail("missing <")
	}
	name := r.until('>')
	if number, err := strconv.ParseUint(name, 10, 30); err == nil {
		return int(number)
	}
	if p.names[name] == 0 {
		r.fail("unknown group name '%s'", name)
	}
	return p.names[name]
}

// Expand fills the template from a match. A group that did not match gives no text.
func (t *Template) Expand(m *Match) string {
	var out strings.Builder
	for i, group := range t.groups {
		captured, _ := m.Group(group)
		out.WriteString(t.texts[i])
		out.WriteString(captured)
	}
	out.WriteString(t.texts[len(t.groups)])
	return out.String()
}

// Mentions reports whether the character is written in the template, directly or as an escape.
func (t *Template) Mentions(c rune) bool {
	return slices.ContainsFunc(t.texts, func(text string) bool { return strings.ContainsRune(text, c) })
}
