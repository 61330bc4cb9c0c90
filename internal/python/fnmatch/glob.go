package fnmatch

import (
	"cmp"
	"os"
	"strings"
)

// Glob returns the paths that Python's glob finds, sorted. A wildcard does not match a slash or a leading dot.
func Glob(pattern string) []string { return globUnder("", pattern) }

// globUnder needs a dir that is empty or ends in a slash.
func globUnder(dir, pattern string) (paths []string) {
	if !strings.ContainsAny(pattern, "*?[") {
		if _, err := os.Lstat(dir + pattern); err != nil {
			return nil
		}
		return []string{dir + pattern}
	}
	first, rest, deeper := strings.Cut(pattern, "/")
	if !strings.ContainsAny(first, "*?[") {
		return globUnder(dir+first+"/", rest)
	}
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !Match(first, name) || (name[0] == '.' && first[0] != '.'):
		case deeper:
			paths = append(paths, globUnder(dir+name+"/", rest)...)
		default:
			paths = append(paths, dir+name)
		}
	}
	return paths
}
