package files

import (
	"errors"
	"fmt"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// LineInFile stands in for ansible.builtin.lineinfile.
var LineInFile = &module.Module{
	Name: "lineinfile", Peers: builtin("lineinfile"), InterpreterOnly: true,
	Summary:     "Keep one line in, or out of, a text file",
	Description: []string{"Replaces the last line that matches, or adds the line if none does. Patterns are Python's."},
	Options: editOptions(option.Table{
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
	Plan: planLineInFile,
}

type lineTask struct {
	*editor
	line                  string
	regexp, after, before *pyregexp.Pattern
}

func planLineInFile(call *module.Call) (*module.Plan, error) {
	args := call.Args
	e, err := newEditor(call, "backup")
	if err != nil {
		return nil, err
	}
	t := &lineTask{editor: e, line: args.String("line")}
	t.note(t.line + args.String("search_string"))
	for _, name := range []string{"regexp", "search_string"} {
		if args.Value(name) == "" {
			call.Warn("%s is empty, so it matches every line. If that is meant, write regexp: ^ instead.", name)
		}
	}
	switch absent, exists := args.String("state") == "absent", fileattr.Exists(e.path); {
	case absent && !args.Has("line") && !args.Has("regexp") && !args.Has("search_string"):
		return nil, errors.New("one of line, search_string, or regexp is required with state=absent")
	case absent && !exists:
		call.Result["msg"] = "file not present"
		return &module.Plan{}, nil
	case absent:
		e.transform = t.remove
	case args.Bool("backrefs") && !args.Has("regexp"):
		return nil, errors.New("regexp is required with backrefs=true")
	case !args.Has("line"):
		return nil, errors.New("line is required with state=present")
	case !exists && !args.Bool("create"):
		return nil, e.missing("Destination")
	default:
		e.transform = t.ensure
		if t.after, err = e.anchor("insertafter", "BOF", "EOF"); err != nil {
			return nil, err
		}
		if t.before, err = e.anchor("insertbefore", "BOF"); err != nil {
			return nil, err
		}
	}
	if args.Has("regexp") {
		if t.regexp, err = e.compile("regexp", args.String("regexp"), 0); err != nil {
			return nil, err
		}
	}
	call.Result["backup"] = ""
	return e.plan()
}

// selects reports whether regexp or search_string finds the line.
func (t *lineTask) selects(line string) (bool, error) {
	if t.regexp != nil {
		match, err := t.regexp.Search(line)
		return match != nil, err
	}
	return t.Args.Has("search_string") && strings.Contains(line, t.Args.String("search_string")), nil
}

func (t *lineTask) remove(text string, ends lineEnds, _ bool) (after, message string, err error) {
	var kept strings.Builder
	found, exact := 0, t.regexp == nil && !t.Args.Has("search_string")
	for line := range strings.Lines(text) {
		if selected, err := t.selects(ends.seen(line)); err != nil {
			return "", "", err
		} else if selected || (exact && bare(line) == t.line) {
			found++
		} else {
			kept.WriteString(line)
		}
	}
	if t.Result["found"] = found; found > 0 {
		message = fmt.Sprintf("%d line(s) removed", found)
	}
	return kept.String(), message, nil
}

func (t *lineTask) ensure(text string, ends lineEnds, _ bool) (after, message string, err error) {
	lines, wanted := splitLines(text), t.line
	at, err := t.selected(lines, ends)
	if err != nil {
		return "", "", err
	}
	insertAt := len(lines)
	if at < 0 {
		at, insertAt, err = t.locate(lines, ends)
	} else if t.Args.Bool("backrefs") {
		wanted, err = t.expand(ends.seen(lines[at]))
	}
	switch {
	case err != nil:
		return "", "", err
	case at >= 0 && ends.seen(lines[at]) != ended(wanted):
		lines[at] = ends.like(lines[at]).stored(ended(wanted))
		return strings.Join(lines, ""), "line replaced", nil
	case at >= 0 || t.Args.Bool("backrefs"):
		return text, "", nil
	case t.after != nil && insertAt < len(lines) && bare(lines[insertAt]) == t.line:
		// With firstmatch, the search stopped just short of it.
		return text, "", nil
	default:
		return strings.Join(ends.insert(lines, insertAt, ends.stored(t.line+"\n")), ""), "line added", nil
	}
}

// selected returns the index of the line to replace, or -1.
func (t *lineTask) selected(lines []string, ends lineEnds) (int, error) {
	first := t.Args.Bool("firstmatch")
	for n := range lines {
		i := len(lines) - 1 - n
		if first {
			i = n
		}
		if found, err := t.selects(ends.seen(lines[i])); found || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// locate returns where the line itself already is, or -1, and where it would be added.
func (t *lineTask) locate(lines []string, ends lineEnds) (at, insertAt int, err error) {
	at, insertAt = -1, len(lines)
	if t.Args.String("insertbefore") == "BOF" || t.Args.String("insertafter") == "BOF" {
		insertAt = 0
	}
	anchor, offset := t.before, 0
	if t.after != nil {
		anchor, offset = t.after, 1
	}
	if t.Args.String("insertbefore")+t.Args.String("insertafter") == "" {
		anchor = nil
	}
	for i, line := range lines {
		if bare(line) == t.line {
			at = i
		} else if anchor != nil {
			if match, err := anchor.Search(ends.seen(line)); err != nil {
				return 0, 0, err
			} else if match != nil {
				if insertAt = i + offset; t.Args.Bool("firstmatch") {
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
