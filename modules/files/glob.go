package files

import (
	"regexp"
	"strings"
)

// globToRegexp gives a shell pattern the meaning of Python's fnmatch. path.Match differs from it:
// here `[!…]` negates, and a backslash or a bracket that is never closed stands for itself.
func globToRegexp(glob string) string {
	var out strings.Builder
	for i := 0; i < len(glob); i++ {
		switch end := classEnd(glob, i); {
		case glob[i] == '*':
			out.WriteString(".*")
		case glob[i] == '?':
			out.WriteString(".")
		case end > 0:
			out.WriteString(globClass(glob[i+1 : end]))
			i = end
		default:
			out.WriteString(regexp.QuoteMeta(glob[i : i+1]))
		}
	}
	return `(?s)` + out.String() + `\Z`
}

// classEnd returns the index of the bracket that closes a class opening at start, or 0.
func classEnd(glob string, start int) int {
	if glob[start] != '[' {
		return 0
	}
	rest := strings.TrimPrefix(strings.TrimPrefix(glob[start+1:], "!"), "]")
	if length := strings.IndexByte(rest, ']'); length >= 0 {
		return len(glob) - len(rest) + length
	}
	return 0
}

func globClass(members string) string {
	members, negated := strings.CutPrefix(members, "!")
	if members = regexp.QuoteMeta(members); negated {
		return "[^" + members + "]"
	}
	return "[" + members + "]"
}
