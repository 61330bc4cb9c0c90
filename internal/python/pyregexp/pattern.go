// Package pyregexp runs regular expressions and replacement templates on text as Python's re does.
//
// Text need not be valid UTF-8: an invalid byte counts as one character, and is not a letter, digit or space. Offsets count bytes.
package pyregexp

import (
	"errors"
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Flags are those of re.compile.
type Flags uint8

// The flags, in the order of flagLetters.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
	Verbose
	ASCII
	unicodeFlag
)

const flagLetters = "imsxau"

// TimeLimit is how long one search may take.
const TimeLimit = 30 * time.Second

// ErrUnsupported is wrapped by the error for a pattern that only Python can read.
var ErrUnsupported = errors.New("is not supported")

// Pattern is a compiled regular expression. It is not safe for concurrent use.
type Pattern struct {
	source string
	translation
	limit    time.Duration
	engines  map[string]*regexp2.Regexp
	decoding []rune
	// windowSize is how many bytes are searched at a time. reach is worked out for the first text that is longer.
	windowSize int
	reach      *reach
	reachKnown bool
}

// These format strings wrap the translated pattern, one for each way to search.
const (
	anywhere     = `%s`
	atStart      = `\A(?:%s)`
	nonEmptyHere = `\G(?:%s)(?!\G)`
)

// Compile reads a pattern in Python's syntax.
func Compile(source string, flags Flags) (*Pattern, error) {
	translated, err := translate(source, flags)
	p := &Pattern{source: source, translation: translated, limit: TimeLimit, windowSize: 256 << 10, engines: map[string]*regexp2.Regexp{}}
	if err == nil {
		_, err = p.engine(anywhere)
	}
	if err != nil {
		return nil, fmt.Errorf("bad regular expression '%s': %w", source, err)
	}
	return p, nil
}

func (p *Pattern) engine(way string) (*regexp2.Regexp, error) {
	if engine := p.engines[way]; engine != nil {
		return engine, nil
	}
	const backtrackingSlots = 32 << 20
	engine, err := regexp2.Compile(fmt.Sprintf(way, p.expression), regexp2.OptionMaxBacktrackingStackSize(backtrackingSlots))
	if err != nil {
		return nil, err
	}
	engine.MatchTimeout = p.limit
	p.engines[way] = engine
	return engine, nil
}

// Groups returns the number of capturing groups.
func (p *Pattern) Groups() int { return p.groups }

// Names returns the number of each named group. The caller must not change the map.
func (p *Pattern) Names() map[string]int { return p.names }

// Flags returns the flags that apply to the whole pattern. They include those that the pattern sets itself.
func (p *Pattern) Flags() Flags { return p.flags }

// Mentions reports whether the character is written in the pattern, directly or as an escape.
func (p *Pattern) Mentions(c rune) bool { return p.mentioned[c] }

// Search returns the first match in text, or nil, as re.search does.
func (p *Pattern) Search(text string) (*Match, error) { return p.first(anywhere, text) }

// Match returns the match at the start of text, or nil, as re.match does.
func (p *Pattern) Match(text string) (*Match, error) { return p.first(atStart, text) }

func (p *Pattern) first(way, text string) (found *Match, err error) {
	for start := 0; start <= len(text); {
		input, from, stop, err := p.window(text, start)
		if err != nil {
			return nil, err
		}
		err = p.scan(way, input, from, func(view regexp2.MatchView) bool {
			if match := input.match(view); match.spans[0][0] < stop {
				found = match
			}
			return false
		})
		if start = stop; found != nil || err != nil || way == atStart {
			return found, err
		}
	}
	return nil, nil
}

// Each visits the matches that re.finditer would yield.
func (p *Pattern) Each(text string, visit func(*Match)) error {
	for start := 0; start <= len(text); {
		input, from, stop, err := p.window(text, start)
		if start = stop; err != nil {
			return err
		}
		err = p.eachIn(input, from, func(match *Match) bool {
			if match.spans[0][0] >= stop {
				return false
			}
			start = max(start, match.spans[0][1])
			visit(match)
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachIn visits the matches in one window, until visit returns false.
func (p *Pattern) eachIn(input *subject, from int, visit func(*Match) bool) error {
	for from >= 0 {
		start := from
		from = -1
		var retryErr error
		err := p.scan(anywhere, input, start, func(view regexp2.MatchView) bool {
			at, length, _ := view.GroupRange(0)
			if goesOn := visit(input.match(view)); length > 0 || !goesOn {
				return goesOn
			}
			// After an empty match the engine would move on. Python first looks for a longer one in the same place.
			retryErr = p.scan(nonEmptyHere, input, at, func(longer regexp2.MatchView) bool {
				visit(input.match(longer))
				_, length, _ := longer.GroupRange(0)
				from = at + length
				return false
			})
			return from < 0 && retryErr == nil
		})
		if err := errors.Join(err, retryErr); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pattern) scan(way string, input *subject, from int, yield func(regexp2.MatchView) bool) error {
	engine, err := p.engine(way)
	if err != nil {
		return err
	}
	// The engine's own errors quote the text, which may be large or secret.
	switch err := engine.FindRunesMatches(input.runes, from, yield); {
	case errors.Is(err, regexp2.ErrMatchTimeout):
		return fmt.Errorf("gave up on the regular expression '%s' after %s; look for nested repeats such as (a+)+", p.source, p.limit)
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return fmt.Errorf("the regular expression '%s' needs too much memory for this text; repeat a character class, not a group", p.source)
	default:
		return err
	}
}
