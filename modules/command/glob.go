package command

import (
	"cmp"
	"os"
	"strings"

	"gopack/internal/python/fnmatch"
)

// anyMatch reports whether Python's glob, run in dir, would find something. filepath.Glob has other rules:
// it reads a backslash as an escape, refuses a lone `[`, negates with `^`, and lets `*` match a leading dot.
func anyMatch(dir, pattern string) bool { return anyMatchUnder(prefixFor(dir, pattern), pattern) }

// anyMatchUnder needs a dir that is empty or ends in a slash.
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
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(first, ".") {
			continue
		}
		if fnmatch.Match(first, entry.Name()) && (!deeper || anyMatchUnder(dir+entry.Name()+"/", rest)) {
			return true
		}
	}
	return false
}
