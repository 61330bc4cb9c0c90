package files

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gopack/internal/module"
	"gopack/internal/module/textfile"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// LineInFile stands in for ansible.builtin.lineinfile.
var LineInFile = &module.Module{
	Name: "lineinfile", Peers: builtin("lineinfile"), InterpreterOnly: true, Stateless: true,
	Summary:     "Keep one line in, or out of, a text file",
	Description: []string{"Replaces the last line that matches, or adds the line if none does. Patterns are Python's."},
	Options: editTable(option.Table{
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "`absent` removes every line that matches."},
		{Name: "line", Aliases: []string{"value"}, Doc: "The line that the file should have."},
		{Name: "regexp", Aliases: []string{"regex"}, Doc: "A pattern that finds the line to replace or remove."},
		{Name: "search_string", Doc: "Literal text that finds the line to replace or remove."},
		{Name: "backrefs", Type: option.Bool, Default: false, Doc: "`line` may use the groups of `regexp`, and is not added if nothing matches."},
		{Name: "insertafter", Doc: "A pattern for the line that a new one follows, or `EOF`. With no match it goes at the end."},
		{Name: "insertbefore", Doc: "A pattern for the line that a new one precedes, or `BOF`. With no match it goes at the end."},
		{Name: "firstmatch", Type: option.Bool, Default: false, Doc: "Use the first line that matches, not the last."},
		createOption,
	}),
	Rules: []option.Rule{
		option.Exclusive("insertbefore", "insertafter"), option.Exclusive("regexp", "search_string"), option.Exclusive("backrefs", "search_string"),
	},
	Examples: `
- name: Refuse passwords over SSH
  ansible.builtin.lineinfile:
    path: /etc/ssh/sshd_config
    regexp: ^#?PasswordAuthentication\s
    line: PasswordAuthentication no
    validate: sshd -t -f %s
`,
	Returns: []module.Return{
		messageReturn,
		{Name: "backup", Type: option.Str, Doc: "Path of the backup, or empty."},
		{Name: "found", Type: option.Int, When: "state is absent", Doc: "How many lines were removed."},
	},
	Logic: module.Converges(editLine),
}

type lineTask struct {
	editor
	State                        string
	Line, Regexp, SearchString   *string
	InsertAfter, InsertBefore    *string
	Backrefs, FirstMatch, Create bool

	line                  string
	regexp, after, before *pyregexp.Pattern
	removed               int
}

func (t *lineTask) Validate() error {
	switch {
	case t.State == "absent" && cmp.Or(t.Line, t.Regexp, t.SearchString) == nil:
		return errors.New("one of line, search_string, or regexp is required with state=absent")
	case t.State == "present" && t.Backrefs && t.Regexp == nil:
		return errors.New("regexp is required with backrefs=true")
	case t.State == "present" && t.Line == nil:
		return errors.New("line is required with state=present")
	}
	return nil
}

func editLine(call *module.Call, t *lineTask) error {
	exists, err := t.begin(call)
	if err != nil {
		return err
	}
	for name, text := range map[string]*string{"regexp": t.Regexp, "search_string": t.SearchString} {
		if text != nil && *text == "" {
			call.Warn("%s is empty, so it matches every line. If that is meant, write regexp: ^ instead.", name)
		}
	}
	t.line = orEmpty(t.Line)
	t.edit.TaskText = t.line + orEmpty(t.SearchString)
	switch {
	case t.State == "absent" && !exists:
		call.Result["msg"] = "file not present"
		return nil
	case t.State == "absent":
		t.edit.Transform = t.remove
	case !exists && !t.Create:
		return t.missing(call, "Destination")
	default:
		t.edit.Transform = t.ensure
		if t.after, err = t.compileOptional("insertafter", t.InsertAfter, "BOF", "EOF"); err != nil {
			return err
		}
		if t.before, err = t.compileOptional("insertbefore", t.InsertBefore, "BOF"); err != nil {
			return err
		}
	}
	if t.regexp, err = t.compileOptional("regexp", t.Regexp); err != nil {
		return err
	}
	if err = t.converge(call, "backup"); t.State == "absent" {
		call.Result["found"] = t.removed
	}
	return err
}

// matches reports whether regexp or search_string finds the line.
func (t *lineTask) matches(line string) (bool, error) {
	if t.regexp != nil {
		match, err := t.regexp.Search(line)
		return match != nil, err
	}
	return t.SearchString != nil && strings.Contains(line, *t.SearchString), nil
}

func (t *lineTask) remove(text string, ends textfile.LineEnds) (after, message string, err error) {
	var kept strings.Builder
	kept.Grow(len(text))
	found, exact := 0, t.regexp == nil && t.SearchString == nil
	for line := range strings.Lines(text) {
		if selected, err := t.matches(ends.Normalize(line)); err != nil {
			return "", "", err
		} else if selected || (exact && withoutLineEnd(line) == t.line) {
			found++
		} else {
			kept.WriteString(line)
		}
	}
	if t.removed = found; found > 0 {
		message = fmt.Sprintf("%d line(s) removed", found)
	}
	return kept.String(), message, nil
}

func (t *lineTask) ensure(text string, ends textfile.LineEnds) (after, message string, err error) {
	at, err := t.findMatch(text, ends)
	if err != nil {
		return "", "", err
	}
	wanted, insertAt := t.line, len(text)
	if at < 0 {
		at, insertAt, err = t.locate(text, ends)
	} else if t.Backrefs {
		wanted, err = t.expand(ends.Normalize(textfile.LineAt(text, at)))
	}
	switch old := textfile.LineAt(text, max(at, 0)); {
	case err != nil:
		return "", "", err
	case at >= 0 && ends.Normalize(old) != withLineEnd(wanted):
		return ends.Splice(text, at, at+len(old), ends.Like(old).ForFile(withLineEnd(wanted))), "line replaced", nil
	case at >= 0 || t.Backrefs:
		return text, "", nil
	case t.after != nil && insertAt < len(text) && withoutLineEnd(textfile.LineAt(text, insertAt)) == t.line:
		// The line is already there. With firstmatch, the search stopped on the line before it.
		return text, "", nil
	default:
		return ends.Splice(text, insertAt, insertAt, ends.ForFile(t.line+"\n")), "line added", nil
	}
}

// findMatch returns the offset of the line to replace, or -1.
func (t *lineTask) findMatch(text string, ends textfile.LineEnds) (int, error) {
	lines := textfile.Backward(text)
	if t.FirstMatch {
		lines = textfile.Forward(text)
	}
	for at, line := range lines {
		if found, err := t.matches(ends.Normalize(line)); found || err != nil {
			return at, err
		}
	}
	return -1, nil
}

// locate returns the offset of the line itself, or -1, and the offset at which it would be added.
func (t *lineTask) locate(text string, ends textfile.LineEnds) (at, insertAt int, err error) {
	at, insertAt = -1, len(text)
	position := orEmpty(cmp.Or(t.InsertBefore, t.InsertAfter))
	if position == "BOF" {
		insertAt = 0
	}
	anchor, linesAfter := t.before, 0
	if t.after != nil {
		anchor, linesAfter = t.after, 1
	}
	if position == "" {
		anchor = nil
	}
	for i, line := range textfile.Forward(text) {
		if withoutLineEnd(line) == t.line {
			at = i
		} else if anchor != nil {
			if match, err := anchor.Search(ends.Normalize(line)); err != nil {
				return 0, 0, err
			} else if match != nil {
				if insertAt = i + linesAfter*len(line); t.FirstMatch {
					break
				}
			}
		}
	}
	return at, insertAt, nil
}

func (t *lineTask) expand(line string) (string, error) {
	template, err := t.regexp.Template(t.line)
	if err != nil {
		return "", fmt.Errorf("line: %w", err)
	}
	match, err := t.regexp.Search(line)
	if err != nil {
		return "", err
	}
	return template.Expand(match), nil
}
