// Package fnmatch gives shell patterns the meaning of Python's fnmatch. path.Match differs from it: here
// `[!…]` negates, `*` crosses slashes, and a backslash or a bracket that is never closed stands for itself.
package fnmatch

import "slices"

// Match reports whether the whole of name fits the pattern. No pattern is malformed.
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
	// A `]` in first place is a member.
	count := slices.Index(pattern[min(start+1, len(pattern)):], ']') + 1
	if count == 0 {
		return 1, c == '['
	}
	return start + count + 1, isMember(pattern[start:start+count], c) != negated
}

// isMember takes a range that runs backwards for an empty one.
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
