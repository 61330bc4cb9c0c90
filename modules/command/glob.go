package command

import (
	"cmp"
	"os"
	"path"
	"strings"
)

// anyMatch reports whether Python's glob would find something. Go's differs: it takes a backslash
// for an escape, refuses a lone `[`, negates with `^`, and lets `*` match a leading dot.
func anyMatch(pattern string) bool { return anyMatchUnder("", pattern) }

// anyMatchUnder takes a dir that is empty or ends in a slash.
func anyMatchUnder(dir, pattern string) bool {
	if !strings.ContainsAny(pattern, "*?[") {
		_, err := os.Lstat(dir + pattern)
		return err == nil
	}
	first, rest, deeper := strings.Cut(pattern, "/")
	if !strings.ContainsAny(first, "*?[") {
		return anyMatchUnder(dir+first+"/", rest)
	}
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	translated := translateGlob(first)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(first, ".") {
			continue
		}
		if matches, _ := path.Match(translated, entry.Name()); matches && (!deeper || anyMatchUnder(dir+entry.Name()+"/", rest)) {
			return true
		}
	}
	return false
}

// translateGlob rewrites one component of a pattern for path.Match.
func translateGlob(pattern string) string {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '[' {
			if class, length := translateClass(pattern[i+1:]); length > 0 {
				out.WriteString(class)
				i += length
				continue
			}
		}
		if pattern[i] == '[' || pattern[i] == '\\' {
			out.WriteByte('\\')
		}
		out.WriteByte(pattern[i])
	}
	return out.String()
}

// translateClass takes what follows a `[`. The length is 0 if no class ends there.
func translateClass(text string) (class string, length int) {
	body, negated := strings.CutPrefix(text, "!")
	// A `]` in first place is a member.
	end := strings.IndexByte(body[min(1, len(body)):], ']') + 1
	if end == 0 {
		return "", 0
	}
	class = "["
	if negated {
		class = "[^"
	}
	members := []rune(body[:end])
	for i := 0; i < len(members); i++ {
		class += `\` + string(members[i])
		if i+2 < len(members) && members[i+1] == '-' {
			class += `-\` + string(members[i+2])
			i += 2
		}
	}
	return class + "]", len(text) - len(body) + end + 1
}
