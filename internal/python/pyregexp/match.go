package pyregexp

import (
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Match is one match of a pattern. Group 0 is the whole of it.
type Match struct {
	text  string
	spans [][2]int
}

// Span returns a group's byte offsets, which are -1 if the group did not match.
func (m *Match) Span(group int) (start, end int) { return m.spans[group][0], m.spans[group][1] }

// Group returns a group's text, and whether the group matched.
func (m *Match) Group(group int) (string, bool) {
	start, end := m.Span(group)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// A byte that is not valid UTF-8 is searched as the character strayBase + byte, at the end of a private-use plane.
// A real character in that range is decoded byte by byte, so that two different texts never give the same characters.
const (
	strayBase  = 0x10ff00
	firstStray = strayBase + utf8.RuneSelf
)

func decode(runes []rune, text string) []rune {
	for i := 0; i < len(text); {
		r, width := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, width = decodeRune(text[i:])
		}
		runes = append(runes, r)
		i += width
	}
	return runes
}

func decodeRune(text string) (r rune, width int) {
	if r, width = utf8.DecodeRuneInString(text); r >= utf8.RuneSelf && (width == 1 || r >= firstStray) {
		return strayBase + rune(text[0]), 1
	}
	return r, width
}

func encode(runes []rune) string {
	var text []byte
	for _, r := range runes {
		if r >= firstStray {
			text = append(text, byte(r-strayBase))
		} else {
			text = utf8.AppendRune(text, r)
		}
	}
	return string(text)
}

func width(r rune) int {
	if r >= firstStray {
		return 1
	}
	return utf8.RuneLen(r)
}

// subject is a text being searched. It remembers the last offset that it computed, because the next one is usually near.
type subject struct {
	text           string
	runes          []rune
	atRune, atByte int
}

func (s *subject) byteOffset(index int) int {
	for ; s.atRune < index; s.atRune++ {
		s.atByte += width(s.runes[s.atRune])
	}
	for ; s.atRune > index; s.atRune-- {
		s.atByte -= width(s.runes[s.atRune-1])
	}
	return s.atByte
}

func (s *subject) match(view regexp2.MatchView) *Match {
	m := &Match{text: s.text, spans: make([][2]int, view.GroupCount())}
	for group := range m.spans {
		m.spans[group] = [2]int{-1, -1}
		if index, length, ok := view.GroupRange(group); ok {
			m.spans[group] = [2]int{s.byteOffset(index), s.byteOffset(index + length)}
		}
	}
	return m
}
