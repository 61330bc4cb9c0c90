package textfile

import (
	"iter"
	"slices"
	"strings"
)

// LineEnds lets a task treat CRLF as LF, and gives the lines that it adds the file's own ending.
type LineEnds struct {
	// Literal turns that off. It is for a task that spells out a carriage return.
	Literal bool
	// Usual is the ending of most of the file's lines.
	Usual string
}

func lineEndsOf(text string, literal bool) LineEnds {
	if !literal && 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return LineEnds{Usual: "\r\n"}
	}
	return LineEnds{Literal: literal, Usual: "\n"}
}

// Normalize returns the file's text as the task sees it.
func (e LineEnds) Normalize(text string) string {
	if e.Literal {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// ForFile returns the task's text with the file's line ends.
func (e LineEnds) ForFile(text string) string { return strings.ReplaceAll(text, "\n", e.Usual) }

// Like returns the line ends for text that replaces old. They may differ from those of most lines.
func (e LineEnds) Like(old string) LineEnds {
	if strings.Contains(old, "\n") {
		return lineEndsOf(old, e.Literal)
	}
	return e
}

// Insert puts lines before lines[at]. If the line before them has no line end, it gets one.
func (e LineEnds) Insert(lines []string, at int, added ...string) []string {
	if len(added) > 0 && at > 0 && !strings.HasSuffix(lines[at-1], "\n") {
		lines[at-1] += e.Usual
	}
	return slices.Insert(lines, at, added...)
}

// Lines splits text into lines, which keep their line ends.
func Lines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Forward yields each line with its offset. Unlike Lines, it needs no memory for each line.
func Forward(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		for line := range strings.Lines(text) {
			if !yield(at, line) {
				return
			}
			at += len(line)
		}
	}
}

// Backward is Forward from the last line to the first.
func Backward(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for text != "" {
			at := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
			if !yield(at, text[at:]) {
				return
			}
			text = text[:at]
		}
	}
}

// LineAt returns the line that begins at an offset, or "" at the end.
func LineAt(text string, at int) string {
	for line := range strings.Lines(text[at:]) {
		return line
	}
	return ""
}

// Splice puts lines in the place of text[from:to]. If the line before them has no line end, it gets one.
func (e LineEnds) Splice(text string, from, to int, added string) string {
	if added != "" && from > 0 && text[from-1] != '\n' {
		added = e.Usual + added
	}
	if added == text[from:to] {
		return text
	}
	return text[:from] + added + text[to:]
}
