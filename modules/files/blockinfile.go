package files

import (
	"cmp"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// BlockInFile stands in for ansible.builtin.blockinfile.
var BlockInFile = &module.Module{
	Name: "blockinfile", Peers: builtin("blockinfile"), InterpreterOnly: true,
	Summary:     "Keep a marked block of lines in a text file",
	Description: []string{"Adds, updates or removes the lines between two marker lines. Give each block in a file a marker of its own."},
	Options: editOptions(option.Table{
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the file should have the block."},
		{Name: "block", Aliases: []string{"content"}, Default: "", Doc: "The lines between the markers. Empty, the block is removed."},
		{Name: "marker", Default: "# {mark} ANSIBLE MANAGED BLOCK", Doc: "The marker line, with `{mark}` standing for `marker_begin` or `marker_end`."},
		{Name: "marker_begin", Default: "BEGIN", Doc: "`{mark}` in the opening marker."},
		{Name: "marker_end", Default: "END", Doc: "`{mark}` in the closing marker."},
		{Name: "insertafter", Doc: "A pattern for the line that a new block follows, or `EOF`. With `(?m)` it may span lines."},
		{Name: "insertbefore", Doc: "A pattern for the line that a new block precedes, or `BOF`. With `(?m)` it may span lines."},
		{Name: "prepend_newline", Type: option.Bool, Default: false, Doc: "Keep an empty line before the block, unless it starts the file."},
		{Name: "append_newline", Type: option.Bool, Default: false, Doc: "Keep an empty line after the block, unless it ends the file."},
		createOption,
	}),
	Rules: []option.Rule{option.Exclusive("insertbefore", "insertafter")},
	Examples: `
- name: Name the cluster's hosts
  ansible.builtin.blockinfile:
    path: /etc/hosts
    marker: "# {mark} cluster"
    block: |
      192.0.2.10 node1
      192.0.2.11 node2
`,
	Returns: []module.Return{messageReturn, backupFileReturn},
	Plan:    planBlockInFile,
}

type blockTask struct {
	*editor
	present bool
	// begin, end and block end in a newline. block has its markers, or is empty.
	begin, end, block string
	after, before     *pyregexp.Pattern
}

func planBlockInFile(call *module.Call) (*module.Plan, error) {
	args := call.Args
	e, err := newEditor(call, "backup_file")
	if err != nil {
		return nil, err
	}
	t := &blockTask{editor: e, present: args.String("state") == "present"}
	if exists := fileattr.Exists(e.path); !exists && !args.Bool("create") {
		return nil, e.missing("Path")
	} else if !exists && !t.present {
		call.Result["msg"] = "File " + e.path + " not present"
		return &module.Plan{}, nil
	}
	if t.after, err = e.anchor("insertafter", "EOF"); err != nil {
		return nil, err
	}
	if t.before, err = e.anchor("insertbefore", "BOF"); err != nil {
		return nil, err
	}
	t.begin = strings.ReplaceAll(args.String("marker"), "{mark}", args.String("marker_begin")) + "\n"
	t.end = strings.ReplaceAll(args.String("marker"), "{mark}", args.String("marker_end")) + "\n"
	if t.present && args.String("block") != "" {
		t.block = t.begin + ended(args.String("block")) + t.end
	}
	e.note(t.begin + t.end)
	e.transform, e.createEmpty = t.ensure, true
	return e.plan()
}

func (t *blockTask) ensure(text string, ends lineEnds, exists bool) (after, message string, err error) {
	lines := splitLines(text)
	at, end := t.existing(lines, ends)
	if at < 0 {
		if at, err = t.place(lines, text, ends); err != nil {
			return "", "", err
		}
		end = at
	}
	var added []string
	isBlank := func(i int) bool { return ends.seen(lines[i]) == "\n" }
	if t.present && t.Args.Bool("prepend_newline") && at > 0 && !isBlank(at-1) {
		added = append(added, ends.usual)
	}
	if old := strings.Join(lines[at:end], ""); old != "" && ends.seen(old) == t.block {
		added = append(added, old)
	} else if strings.Contains(t.block, "\r\n") {
		// The task has chosen its own line ends.
		added = append(added, t.block)
	} else if t.block != "" {
		added = append(added, ends.like(old).stored(t.block))
	}
	if t.present && t.Args.Bool("append_newline") && end < len(lines) && !isBlank(end) {
		added = append(added, ends.usual)
	}
	switch after = strings.Join(ends.insert(slices.Delete(lines, at, end), at, added...), ""); {
	case !exists:
		message = "File created"
	case after == text:
	case t.block == "":
		message = "Block removed"
	default:
		message = "Block inserted"
	}
	return after, message, nil
}

// existing returns the range of lines from one marker to the other, or -1.
func (t *blockTask) existing(lines []string, ends lineEnds) (start, end int) {
	opening, closing := -1, -1
	for i, line := range lines {
		line = ended(ends.seen(line))
		switch {
		case line == t.begin && t.begin == t.end:
			// A marker with no {mark} opens and closes alike.
			opening, closing = closing, i
		case line == t.begin:
			opening = i
		case line == t.end:
			closing = i
		}
	}
	return min(opening, closing), max(opening, closing) + 1
}

// place returns the index at which a new block goes.
func (t *blockTask) place(lines []string, text string, ends lineEnds) (int, error) {
	anchor, offset := cmp.Or(t.after, t.before), 0
	if t.after != nil {
		offset = 1
	}
	switch {
	case anchor == nil && t.Args.Has("insertbefore"):
		return 0, nil
	case anchor == nil:
	case anchor.Flags()&pyregexp.Multiline != 0:
		text = ends.seen(text)
		match, err := anchor.Search(text)
		if match == nil {
			return len(lines), err
		}
		edge, end := match.Span(0)
		if t.after != nil {
			edge = end
		}
		return min(strings.Count(text[:edge], "\n")+offset, len(lines)), nil
	default:
		for i, line := range slices.Backward(lines) {
			if match, err := anchor.Search(ends.seen(line)); match != nil || err != nil {
				return i + offset, err
			}
		}
	}
	return len(lines), nil
}
