// Package conffile edits a configuration file line by line, as one part of a larger change.
// The lines that a task leaves alone keep their bytes.
package conffile

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
)

// MaxSize is the size of the largest file that Read takes.
const MaxSize = 16 << 20

// Line is one line without its line end. A new Line gets the end that most of the file's lines have.
type Line struct {
	Text string
	end  string
}

// File is a configuration file in memory. Change its Lines, and then call Plan.
type File struct {
	Old   file.Snapshot
	Lines []Line
	// Mark is the file's byte order mark, if it has one. It is no part of the first line.
	Mark string
	// NewEnd is the line end of new lines.
	NewEnd string

	original     []Line
	originalMark string
}

// Read reads a file, and follows a symbolic link to it. A missing file has no lines.
func Read(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a configuration file", path, MaxSize>>20)
	}
	old, err := file.Read(fileattr.Follow(path))
	if err != nil {
		return nil, err
	}
	return Parse(old)
}

// Parse splits content that has been read already. It refuses text that the system's own programs could not read.
func Parse(old file.Snapshot) (*File, error) {
	text := string(old.Content)
	switch {
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"), strings.Contains(text, "\x00"):
		return nil, fmt.Errorf("cannot edit %s: it is saved as UTF-16, or is not text; save it as UTF-8", old.Path)
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return nil, fmt.Errorf("cannot edit %s: its lines end in CR alone; save it with LF line ends", old.Path)
	}
	f := &File{Old: old, NewEnd: "\n"}
	if rest, marked := strings.CutPrefix(text, "\ufeff"); marked {
		f.Mark, text = "\ufeff", rest
	}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		f.NewEnd = "\r\n"
	}
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		f.Lines = append(f.Lines, Line{Text: content, end: line[len(content):]})
	}
	f.original, f.originalMark = slices.Clone(f.Lines), f.Mark
	return f, nil
}

// Append adds a line at the end.
func (f *File) Append(text string) { f.Insert(len(f.Lines), text) }

// Insert adds lines before Lines[at].
func (f *File) Insert(at int, texts ...string) {
	lines := make([]Line, len(texts))
	for i, text := range texts {
		lines[i].Text = text
	}
	f.Lines = slices.Insert(f.Lines, at, lines...)
}

// Index returns the number of the first line that matches, or -1.
func (f *File) Index(matches func(text string) bool) int {
	return slices.IndexFunc(f.Lines, func(line Line) bool { return matches(line.Text) })
}

// Delete removes the lines that match.
func (f *File) Delete(matches func(text string) bool) {
	f.Lines = slices.DeleteFunc(f.Lines, func(line Line) bool { return matches(line.Text) })
}

// Set puts text in place of the first line that matches, and removes the others that match. With no match it appends.
func (f *File) Set(matches func(text string) bool, text string) {
	first := f.Index(matches)
	if first < 0 {
		f.Append(text)
		return
	}
	line := Line{Text: text, end: f.Lines[first].end}
	f.Delete(matches)
	f.Lines = slices.Insert(f.Lines, first, line)
}

// EndLastLine gives the last line a line end if it has none. Any other change does that too.
func (f *File) EndLastLine() {
	if last := len(f.Lines) - 1; last >= 0 && !strings.HasSuffix(f.Lines[last].end, "\n") {
		f.Lines[last].end = f.NewEnd
	}
}

// Changed reports whether the content differs from what was read.
func (f *File) Changed() bool { return f.Text() != string(f.Old.Content) }

// Text returns the file's new content.
func (f *File) Text() string {
	if f.Mark == f.originalMark && slices.Equal(f.Lines, f.original) {
		return string(f.Old.Content)
	}
	var text strings.Builder
	text.WriteString(f.Mark)
	for _, line := range f.Lines {
		if !strings.HasSuffix(line.end, "\n") {
			line.end = f.NewEnd
		}
		text.WriteString(line.Text)
		text.WriteString(line.end)
	}
	return text.String()
}

// Plan returns the change that writes the lines. how holds everything but the path and the content.
// A missing file is created only if it gets a line.
func (f *File) Plan(h *host.Host, how file.File) (*converge.Change, error) {
	if !f.Old.Exists && len(f.Lines) == 0 {
		return &converge.Change{}, nil
	}
	how.Path, how.Content = f.Old.Path, []byte(f.Text())
	return how.PlanFrom(h, f.Old)
}

// OneLine checks options, by name, whose text goes into one line of a file. It removes line ends from the end of
// each, because YAML's block styles leave one there. A line break anywhere else would add a line, and is an error.
func OneLine(options map[string]*string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		text := options[name]
		if text == nil {
			continue
		}
		if *text = strings.TrimRight(*text, "\r\n"); strings.ContainsAny(*text, "\r\n\x00") {
			return fmt.Errorf("%s holds a line break or a NUL character, but it must fit on one line of the file", name)
		}
	}
	return nil
}
