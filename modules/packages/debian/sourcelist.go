package debian

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module/textfile"
	"gopack/internal/rollout/file"
)

// sourceList is a file of sources in the one-line format.
type sourceList struct {
	path string
	old  file.Snapshot
	// mark is the file's byte order mark, if it has one. lines keep their line ends.
	mark       string
	lines      []string
	attributes fileattr.Wanted
}

func readSourceLists(paths aptPaths) (lists []*sourceList, err error) {
	parts, _ := filepath.Glob(paths.sourceParts + "/[^.]*.list")
	for _, path := range append([]string{paths.sourceList}, parts...) {
		// apt passes over what is no file, such as a link to /dev/null.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		list, err := readSourceList(path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(lists, func(other *sourceList) bool { return other.old.Path == list.old.Path }) {
			lists = append(lists, list)
		}
	}
	return lists, nil
}

func readSourceList(path string) (*sourceList, error) {
	old, err := file.Read(fileattr.Follow(path))
	list := &sourceList{path: path, old: old}
	text, marked := strings.CutPrefix(string(old.Content), textfile.ByteOrderMark)
	if list.lines = textfile.Lines(text); marked {
		list.mark = textfile.ByteOrderMark
	}
	if strings.Contains(text, "\x00") || (strings.Contains(text, "\r") && !strings.Contains(text, "\n")) {
		err = fmt.Errorf("apt cannot read %s: save it as UTF-8, with Unix line ends", path)
	}
	return list, err
}

// parseSource returns what a line says, with single spaces and no comment, and whether it is in force.
func parseSource(line string) (source string, enabled bool) {
	line, disabled := strings.CutPrefix(strings.TrimSpace(line), "#")
	line, _, _ = strings.Cut(line, "#")
	return strings.Join(strings.Fields(line), " "), !disabled
}

// isValidSource follows sources.list(5): a suite that ends in a slash has no components, and any other has some.
func isValidSource(source string) bool {
	kind, rest, _ := strings.Cut(source, " ")
	if strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "] ")
	}
	words := strings.Fields(rest)
	return (kind == "deb" || kind == "deb-src") && len(words) >= 2 && strings.Contains(words[0], ":") &&
		strings.HasSuffix(words[1], "/") == (len(words) == 2)
}

func says(line, source string, enabled bool) bool {
	found, inForce := parseSource(line)
	return found == source && inForce == enabled
}

func (l *sourceList) find(source string, enabled bool) int {
	return slices.IndexFunc(l.lines, func(line string) bool { return says(line, source, enabled) })
}

func (l *sourceList) enable(source string) (found bool) {
	at := l.find(source, false)
	if at >= 0 {
		_, line, _ := strings.Cut(l.lines[at], "#")
		l.lines[at] = strings.TrimLeft(line, " \t")
	}
	return at >= 0
}

func (l *sourceList) add(source string) {
	ends := textfile.LineEnds{Usual: "\n"}.Like(string(l.old.Content))
	l.lines = ends.Insert(l.lines, len(l.lines), source+ends.Usual)
}

func (l *sourceList) remove(source string) {
	l.lines = slices.DeleteFunc(l.lines, func(line string) bool { return says(line, source, true) })
}

// wanted returns the file as it should be. One that has lost its last line is removed, unless a link points to it.
func (l *sourceList) wanted() file.File {
	wanted := file.File{Path: l.old.Path, Attributes: l.attributes, Perm: 0o644, DirPerm: 0o755, Undoable: true}
	if wanted.Absent = len(l.lines) == 0 && l.path == l.old.Path; !wanted.Absent {
		wanted.Content = []byte(l.mark + strings.Join(l.lines, ""))
	}
	return wanted
}
