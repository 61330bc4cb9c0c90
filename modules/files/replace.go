package files

import (
	"fmt"
	"strings"

	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/module/textfile"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// Replace stands in for ansible.builtin.replace.
var Replace = &module.Module{
	Name: "replace", Peers: builtin("replace"), InterpreterOnly: true, Stateless: true,
	Summary:     "Replace every match of a pattern in a text file",
	Description: []string{"Patterns and replacements are Python's. The task repeats without change only if the pattern does not match its own result."},
	Options: editTable(option.Table{
		{Name: "regexp", Required: true, Doc: "What to replace. `^` and `$` match at each line."},
		{Name: "replace", Default: "", Doc: "The new text, in which `\\1` and `\\g<name>` stand for groups."},
		{Name: "after", Doc: "A pattern. Only what follows its first match is searched. `.` matches line ends too."},
		{Name: "before", Doc: "A pattern. Only what precedes it is searched: its last match, or with `after` the next one."},
	}),
	Examples: `
- name: Move to the new domain
  ansible.builtin.replace:
    path: /etc/hosts
    regexp: (\w+)\.old\.example
    replace: \1.new.example
`,
	Returns: []module.Return{messageReturn, fileoption.BackupFile, {Name: "rc", Type: option.Int, Doc: "0, or 256 for a folder and 257 for a missing file."}},
	Logic:   module.Converges(replaceMatches),
}

type replaceTask struct {
	editor
	Regexp, Replace, After, Before string

	regexp   *pyregexp.Pattern
	template *pyregexp.Template
	// section finds the part between after and before, if the task has either.
	section       *pyregexp.Pattern
	sectionSource string
}

const sectionGroup = "subsection"

func replaceMatches(call *module.Call, t *replaceTask) error {
	exists, err := t.begin(call)
	if err != nil {
		return err
	} else if !exists {
		return t.missing(call, "Path")
	}
	if t.regexp, err = t.compile("regexp", t.Regexp, pyregexp.Multiline); err != nil {
		return err
	}
	if t.template, err = t.regexp.Template(t.Replace); err != nil {
		return fmt.Errorf("replace: %w", err)
	}
	if t.After+t.Before != "" {
		repeat, start := ".*", ""
		if t.After != "" && t.Before != "" {
			repeat = ".*?"
		} else if t.After == "" {
			// If this does not match at the start, it matches nowhere. Trying each position would take quadratic time.
			start = `\A`
		}
		t.sectionSource = t.After + "(?P<" + sectionGroup + ">" + repeat + ")" + t.Before
		if t.section, err = t.compile("after and before", start+t.sectionSource, pyregexp.DotAll); err != nil {
			return err
		}
	}
	t.edit.Patterns = append(t.edit.Patterns, t.template)
	t.edit.Transform, t.edit.PlainDiff, call.Result["rc"] = t.substitute, true, 0
	return t.converge(call, "backup_file")
}

func (t *replaceTask) substitute(text string, ends textfile.LineEnds) (after, message string, err error) {
	normalized := ends.Normalize(text)
	from, to := 0, len(normalized)
	if t.section != nil {
		match, err := t.section.Search(normalized)
		if match != nil {
			from, to = match.Span(t.section.Names()[sectionGroup])
		}
		if match == nil || from < 0 {
			return text, "Pattern for before/after params did not match the given file: " + t.sectionSource, err
		}
	}
	out := memory.Buffer{Limit: memory.File}
	source, count := originalText{rest: text, literal: ends.Literal}, 0
	err = t.regexp.Each(normalized[from:to], func(match *pyregexp.Match) {
		count++
		start, end := match.Span(0)
		out.Add(source.takeUpTo(from + start))
		old := source.takeUpTo(from + end)
		if replacement := t.template.Expand(match); replacement == normalized[from+start:from+end] {
			out.Add(old)
		} else {
			out.Add(ends.Like(old).ForFile(replacement))
		}
	})
	if count == 0 || err != nil {
		return text, "", err
	}
	if out.Add(source.rest); out.Err != nil {
		return "", "", fmt.Errorf("the new text %w", out.Err)
	}
	if after = out.Take(); after != text {
		message = fmt.Sprintf("%d replacements made", count)
	}
	return after, message, err
}

// originalText returns the file's text piece by piece. Its offsets count in the normalized text, where CRLF is one byte.
type originalText struct {
	rest    string
	offset  int
	literal bool
}

func (s *originalText) takeUpTo(offset int) string {
	length := 0
	for ; s.offset < offset; s.offset++ {
		if !s.literal && strings.HasPrefix(s.rest[length:], "\r\n") {
			length++
		}
		length++
	}
	piece := s.rest[:length]
	s.rest = s.rest[length:]
	return piece
}
