package files

import (
	"slices"
	"strings"
)

// lineEnds lets a task treat CRLF as LF, and gives the lines that it adds the file's own ending.
// A task that spells out a carriage return means it, and sees the text as it is.
type lineEnds struct {
	literal bool
	// usual is the ending of most of the file's lines.
	usual string
}

func lineEndsOf(text string, literal bool) lineEnds {
	if !literal && 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return lineEnds{usual: "\r\n"}
	}
	return lineEnds{literal: literal, usual: "\n"}
}

// seen returns text as the task sees it.
func (e lineEnds) seen(text string) string {
	if e.literal {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// stored returns the task's text as the file is to hold it.
func (e lineEnds) stored(text string) string { return strings.ReplaceAll(text, "\n", e.usual) }

// like returns the line ends for text that replaces old, which may end otherwise than most lines.
func (e lineEnds) like(old string) lineEnds {
	if strings.Contains(old, "\n") {
		return lineEndsOf(old, e.literal)
	}
	return e
}

// insert puts stored lines before lines[at], and first ends the line before them if it has no end.
func (e lineEnds) insert(lines []string, at int, added ...string) []string {
	if len(added) > 0 && at > 0 && !strings.HasSuffix(lines[at-1], "\n") {
		lines[at-1] += e.usual
	}
	return slices.Insert(lines, at, added...)
}

func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

func ended(line string) string { return strings.TrimSuffix(line, "\n") + "\n" }

func bare(line string) string { return strings.TrimRight(line, "\r\n") }
