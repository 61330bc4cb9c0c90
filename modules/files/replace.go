package files

import (
	"fmt"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// Replace stands in for ansible.builtin.replace.
var Replace = &module.Module{
	Name: "replace", Peers: builtin("replace"), InterpreterOnly: true,
	Summary:     "Replace every match of a pattern in a text file",
	Description: []string{"Patterns and replacements are Python's. The task repeats without change only if the pattern does not match its own result."},
	Options: editOptions(option.Table{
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
	Returns: []module.Return{messageReturn, backupFileReturn, {Name: "rc", Type: option.Int, Doc: "0, or 256 for a folder and 257 for a missing file."}},
	Plan:    planReplace,
}

type replaceTask struct {
	regexp   *pyregexp.Pattern
	template *pyregexp.Template
	// section finds the part between after and before, if the task has either.
	section       *pyregexp.Pattern
	sectionSource string
}

const sectionGroup = "subsection"

func planReplace(call *module.Call) (*module.Plan, error) {
	args := call.Args
	e, err := newEditor(call, "backup_file")
	if err != nil {
		return nil, err
	}
	if !fileattr.Exists(e.path) {
		return nil, e.missing("Path")
	}
	t := &replaceTask{}
	if t.regexp, err = e.compile("regexp", args.String("regexp"), pyregexp.Multiline); err != nil {
		return nil, err
	}
	if t.template, err = t.regexp.Template(args.String("replace")); err != nil {
		return nil, fmt.Errorf("replace: %w", err)
	}
	if after, before := args.String("after"), args.String("before"); after+before != "" {
		repeat, start := ".*", ""
		if after != "" && before != "" {
			repeat = ".*?"
		} else if after == "" {
			// What does not match from the start matches nowhere, and trying everywhere takes quadratic time.
			start = `\A`
		}
		t.sectionSource = after + "(?P<" + sectionGroup + ">" + repeat + ")" + before
		if t.section, err = e.compile("after and before", start+t.sectionSource, pyregexp.DotAll); err != nil {
			return nil, err
		}
	}
	e.mentions = append(e.mentions, t.template.Mentions)
	e.transform, e.plainDiff, call.Result["rc"] = t.substitute, true, 0
	return e.plan()
}

func (t *replaceTask) substitute(text string, ends lineEnds, _ bool) (after, message string, err error) {
	seen := ends.seen(text)
	from, to := 0, len(seen)
	if t.section != nil {
		match, err := t.section.Search(seen)
		if match != nil {
			from, to = match.Span(t.section.Names()[sectionGroup])
		}
		if match == nil || from < 0 {
			return text, "Pattern for before/after params did not match the given file: " + t.sectionSource, err
		}
	}
	var out strings.Builder
	source, count := storedText{rest: text, literal: ends.literal}, 0
	err = t.regexp.Each(seen[from:to], func(match *pyregexp.Match) {
		count++
		start, end := match.Span(0)
		out.WriteString(source.takeUpTo(from + start))
		old := source.takeUpTo(from + end)
		if replacement := t.template.Expand(match); replacement == seen[from+start:from+end] {
			out.WriteString(old)
		} else {
			out.WriteString(ends.like(old).stored(replacement))
		}
	})
	if after = out.String() + source.rest; after != text {
		message = fmt.Sprintf("%d replacements made", count)
	}
	return after, message, err
}

// storedText hands out a file's text in pieces, by offsets into the text as the task sees it.
type storedText struct {
	rest    string
	offset  int
	literal bool
}

func (s *storedText) takeUpTo(offset int) string {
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
