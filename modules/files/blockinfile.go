package files

import (
	"cmp"
	"strings"

	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/module/textfile"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// BlockInFile stands in for ansible.builtin.blockinfile.
var BlockInFile = &module.Module{
	Name: "blockinfile", Peers: builtin("blockinfile"), InterpreterOnly: true, Stateless: true,
	Summary:     "Keep a marked block of lines in a text file",
	Description: []string{"Adds, updates or removes the lines between two marker lines. Give each block in a file a marker of its own."},
	Options: editTable(option.Table{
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
	Returns: []module.Return{messageReturn, fileoption.BackupFile},
	Logic:   module.Converges(editBlock),
}

type blockTask struct {
	editor
	State, Block                          string
	Marker, MarkerBegin, MarkerEnd        string
	InsertAfter, InsertBefore             *string
	PrependNewline, AppendNewline, Create bool

	present, exists bool
	// opening and closing are the marker lines. block is the wanted text with both of them, or is empty.
	opening, closing, block string
	after, before           *pyregexp.Pattern
}

func editBlock(call *module.Call, t *blockTask) (err error) {
	t.present = t.State == "present"
	switch t.exists, err = t.begin(call); {
	case err != nil:
		return err
	case !t.exists && !t.Create:
		return t.missing(call, "Path")
	case !t.exists && !t.present:
		call.Result["msg"] = "File " + t.Path + " not present"
		return nil
	}
	if t.after, err = t.compileOptional("insertafter", t.InsertAfter, "EOF"); err != nil {
		return err
	}
	if t.before, err = t.compileOptional("insertbefore", t.InsertBefore, "BOF"); err != nil {
		return err
	}
	t.opening = strings.ReplaceAll(t.Marker, "{mark}", t.MarkerBegin) + "\n"
	t.closing = strings.ReplaceAll(t.Marker, "{mark}", t.MarkerEnd) + "\n"
	if t.present && t.Block != "" {
		t.block = t.opening + withLineEnd(t.Block) + t.closing
	}
	t.edit.Transform, t.edit.TaskText, t.edit.CreateEmpty = t.ensure, t.opening+t.closing, true
	return t.converge(call, "backup_file")
}

func (t *blockTask) ensure(text string, ends textfile.LineEnds) (after, message string, err error) {
	at, end := t.findBlock(text, ends)
	if at < 0 {
		if at, err = t.insertionPoint(text, ends); err != nil {
			return "", "", err
		}
		end = at
	}
	var added string
	isBlank := func(offset int) bool { return ends.Normalize(textfile.LineAt(text, offset)) == "\n" }
	if t.present && t.PrependNewline && at > 0 && !isBlank(strings.LastIndexByte(text[:at-1], '\n')+1) {
		added += ends.Usual
	}
	if old := text[at:end]; old != "" && ends.Normalize(old) == t.block {
		added += old
	} else if strings.Contains(t.block, "\r\n") {
		// The task has chosen its own line ends.
		added += t.block
	} else {
		added += ends.Like(old).ForFile(t.block)
	}
	if t.present && t.AppendNewline && end < len(text) && !isBlank(end) {
		added += ends.Usual
	}
	switch after = ends.Splice(text, at, end, added); {
	case !t.exists && text == "":
		message = "File created"
	case after == text:
	case t.block == "":
		message = "Block removed"
	default:
		message = "Block inserted"
	}
	return after, message, nil
}

// findBlock returns the range of bytes from one marker to the other. start is -1 if a marker is missing.
func (t *blockTask) findBlock(text string, ends textfile.LineEnds) (start, end int) {
	opening, closing := -1, -1
	for i, line := range textfile.Forward(text) {
		if line = ends.Normalize(line); !strings.HasSuffix(line, "\n") {
			line += "\n"
		}
		switch {
		case line == t.opening && t.opening == t.closing:
			// A marker with no {mark} is the same at both ends, so the last two count.
			opening, closing = closing, i
		case line == t.opening:
			opening = i
		case line == t.closing:
			closing = i
		}
	}
	last := max(opening, closing, 0)
	return min(opening, closing), last + len(textfile.LineAt(text, last))
}

// insertionPoint returns the offset at which a new block goes.
func (t *blockTask) insertionPoint(text string, ends textfile.LineEnds) (int, error) {
	anchor, offset := cmp.Or(t.after, t.before), 0
	if t.after != nil {
		offset = 1
	}
	switch {
	case anchor == nil && t.InsertBefore != nil:
		return 0, nil
	case anchor == nil:
	case anchor.Flags()&pyregexp.Multiline != 0:
		normalized := ends.Normalize(text)
		match, err := anchor.Search(normalized)
		if match == nil {
			return len(text), err
		}
		edge, end := match.Span(0)
		if t.after != nil {
			edge = end
		}
		at := 0
		for range strings.Count(normalized[:edge], "\n") + offset {
			at += len(textfile.LineAt(text, at))
		}
		return at, nil
	default:
		for i, line := range textfile.Backward(text) {
			if match, err := anchor.Search(ends.Normalize(line)); match != nil || err != nil {
				return i + offset*len(line), err
			}
		}
	}
	return len(text), nil
}
