package pyregexp

import (
	"fmt"
	"gopack/internal/host/memory"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// The engine needs four bytes for each character, so a long text is decoded and searched one window at a time.
// That gives the same matches, because each window is decoded as far as any attempt that begins in it can look.

// lookBehind is how many bytes before a window are decoded too. Python's look-behinds have a fixed, short width.
const lookBehind = 16 << 10

// atom is a part of the pattern that takes one character.
type atom struct {
	expression string
	// repeat numbers the outermost repeat that holds the atom. It is 0 outside all repeats.
	repeat int
}

// reach says how far the pattern can look from where an attempt begins.
type reach struct {
	// breaks counts the atoms that can take a line break.
	breaks int
	// runs holds the atoms of the repeats that can take one. Such a repeat ends at a character that none of them takes.
	runs  []*regexp2.Regexp
	inRun map[rune]bool
}

// newReach returns nil if the pattern has no bound but the text's end.
func newReach(t translation) *reach {
	r, engines, crosses := &reach{inRun: map[rune]bool{}}, make([]*regexp2.Regexp, len(t.atoms)), map[int]bool{}
	for i, a := range t.atoms {
		// An atom may stand under (?i) or not, so both count.
		engine, err := regexp2.Compile(a.expression + "|(?i:" + a.expression + ")")
		if engines[i] = engine; err != nil {
			return nil
		}
		if takes(engine, '\n') {
			r.breaks, crosses[a.repeat] = r.breaks+1, true
		}
	}
	for i, a := range t.atoms {
		if a.repeat != 0 && crosses[a.repeat] {
			r.runs = append(r.runs, engines[i])
		}
	}
	if t.refersBack && r.breaks > 0 {
		return nil
	}
	return r
}

func takes(engine *regexp2.Regexp, c rune) bool {
	matches, _ := engine.MatchRunes([]rune{c})
	return matches
}

// end returns an offset that no attempt which begins before stop gets to.
func (r *reach) end(text string, stop int) int {
	if r == nil {
		return len(text)
	}
	for range r.breaks {
		stop = r.afterRun(text, afterLine(text, stop))
	}
	// One more line keeps `$` from taking the window's end for the text's.
	return afterLine(text, afterLine(text, stop))
}

func afterLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

func (r *reach) afterRun(text string, at int) int {
	for at < len(text) {
		c, width := decodeRune(text[at:])
		taken, known := r.inRun[c]
		for i := 0; !known && !taken && i < len(r.runs); i++ {
			taken = takes(r.runs[i], c)
		}
		if r.inRun[c] = taken; !taken {
			break
		}
		at += width
	}
	return at
}

// window decodes what the attempts from the byte offset start on can see. It returns the index of start among the characters,
// and the offset before which an attempt has to begin.
func (p *Pattern) window(text string, start int) (input *subject, from, stop int, err error) {
	begin, end, stop := 0, len(text), len(text)+1
	if start+p.windowSize < len(text) {
		if !p.reachKnown {
			p.reach, p.reachKnown = newReach(p.translation), true
		}
		// A window that has to be decoded to the text's end is the last.
		if next := afterLine(text, start+p.windowSize); next < len(text) {
			if end = p.reach.end(text, next); end < len(text) {
				stop = next
			}
		}
	}
	for begin = max(start-lookBehind, 0); begin > 0 && begin < start && !utf8.RuneStart(text[begin]); {
		begin++
	}
	if err := searchedAtOnce.Check(int64(end - begin)); err != nil {
		return nil, 0, 0, fmt.Errorf("the text that '%s' can span %w", p.source, err)
	}
	p.decoding = decode(slices.Grow(p.decoding[:0], end-begin), text[begin:start])
	from = len(p.decoding)
	p.decoding = decode(p.decoding, text[start:end])
	return &subject{text: text, runes: p.decoding, atByte: begin}, from, stop, nil
}

var searchedAtOnce = memory.Limit{Name: "one search", Bytes: memory.File.Bytes}
