// Package fnmatch matches shell patterns as Python's fnmatch does. Unlike in path.Match, `[!…]` negates and
// `*` also matches slashes. A backslash is an ordinary character, and so is a bracket that is never closed.
package fnmatch

import "slices"

// Match reports whether the pattern matches the whole name. Every pattern is valid.
func Match(pattern, name string) bool {
	rest, text := []rune(pattern), []rune(name)
	// On a mismatch the last star takes one more character, and what follows it is tried again.
	var afterStar, unstarred []rune
	for len(rest) > 0 || len(text) > 0 {
		if len(rest) > 0 && rest[0] == '*' {
			rest = rest[1:]
			afterStar, unstarred = rest, text
			continue
		}
		if len(rest) > 0 && len(text) > 0 {
			if length, fits := matchOne(rest, text[0]); fits {
				rest, text = rest[length:], text[1:]
				continue
			}
		}
		if len(unstarred) == 0 {
			return false
		}
		unstarred = unstarred[1:]
		rest, text = afterStar, unstarred
	}
	return true
}

// matchOne tries c against the pattern's first item, and returns that item's length.
func matchOne(pattern []rune, c rune) (length int, fits bool) {
	if pattern[0] != '[' {
		return 1, pattern[0] == '?' || pattern[0] == c
	}
	start, negated := 1, len(pattern) > 1 && pattern[1] == '!'
	if negated {
		start++
	}
	// A `]` that comes first belongs to the set and does not close it.
	count := slices.Index(pattern[min(start+1, len(pattern)):], ']') + 1
	if count == 0 {
		return 1, c == '['
	}
	return start + count + 1, isMember(pattern[start:start+count], c) != negated
}

// isMember treats a reversed range, such as z-a, as empty.
func isMember(members []rune, c rune) bool {
	for i := 0; i < len(members); i++ {
		first, last := members[i], members[i]
		if i+2 < len(members) && members[i+1] == '-' {
			i += 2
			last = members[i]
		}
		if first <= c && c <= last {
			return true
		}
	}
	return false
}
