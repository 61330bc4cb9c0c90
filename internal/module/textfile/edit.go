// Package textfile edits a text file for a module. The file keeps its encoding, byte order mark and line ends.
package textfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/rollout/file"
)

// Edit is a change to the text and attributes of one file.
type Edit struct {
	// Path names the file. A symbolic link is followed. A missing file is created, with its folders, if it gets any text.
	Path string
	// Transform returns the new text and a message for the user. It is called again under the lock.
	Transform  func(text string, ends LineEnds) (after, message string, err error)
	Attributes fileattr.Wanted
	// Validate is optional. It must accept the new content first.
	Validate *fileattr.Validator
	Backup   bool
	// Encoding is a name as Python spells it. The default is UTF-8.
	Encoding string
	// CreateEmpty creates a missing file even if it gets no text.
	CreateEmpty bool
	// TaskText and Patterns are what the task looks for or writes. If they spell out
	// a carriage return or a byte order mark, Transform sees that character as it is in the file.
	TaskText string
	Patterns []Pattern
	// PlainDiff shows only the text, and only if it changes. Otherwise the diff always has two entries: text and attributes.
	PlainDiff bool
}

// Pattern is a regular expression or a replacement.
type Pattern interface{ Mentions(rune) bool }

// Outcome is what an Edit did, or would do in check mode.
type Outcome struct {
	TextChanged, AttributesChanged bool
	// Message comes from Transform. Backup is the path of the backup, if one was made.
	Message, Backup string
}

// Converge carries the edit out. Edits of one file take turns, so none is lost.
func (e Edit) Converge(call *module.Call) (outcome Outcome, err error) {
	target := fileattr.Follow(e.Path)
	plan := func() (*converge.Change, error) { return e.plan(call, target, &outcome) }
	// The lock is beside the file, so the folder has to be there first.
	if dir, _ := filepath.Split(target); dir != "" && !fileattr.IsDir(dir) {
		_, err = call.Converge(converge.Resource{Plan: func() (*converge.Change, error) {
			if _, err := plan(); err != nil || !outcome.TextChanged {
				return nil, err
			}
			return converge.Do(func() error {
				if err := os.MkdirAll(dir, 0o777); err != nil {
					return fmt.Errorf("cannot create the directory of %s: %w", e.Path, err)
				}
				return nil
			}), nil
		}})
		if err != nil {
			return outcome, err
		}
	}
	_, err = call.Converge(file.Resource(target, plan))
	return outcome, err
}

func (e Edit) plan(call *module.Call, target string, outcome *Outcome) (*converge.Change, error) {
	old, err := file.Read(target)
	if err != nil {
		return nil, err
	}
	text, err := e.edit(memory.AsText(old.Content))
	if err != nil {
		return nil, err
	}
	attributes := fileattr.NewDifference()
	if old.Exists {
		if attributes, err = e.Attributes.Compare(target); err != nil {
			return nil, err
		}
	}
	textChanged := text.after != text.before || (!old.Exists && e.CreateEmpty)
	*outcome = Outcome{TextChanged: textChanged, AttributesChanged: attributes.Any(), Message: text.message}

	wanted := file.File{Path: target, Content: old.Content, Attributes: e.Attributes, Validate: e.Validate}
	if textChanged {
		wanted.Content = memory.AsBytes(text.encoded)
	}
	if e.Backup {
		wanted.OnBackup = func(name string) { outcome.Backup = name }
	}
	change := &converge.Change{Steps: []converge.Step{file.Sweep(call.Host, target)}}
	if textChanged || attributes.Any() {
		if change, err = wanted.PlanFrom(call.Host, old); err != nil {
			return nil, err
		}
	}
	// The diff shows the decoded text, under the path that the task gave.
	diff := converge.Diff{Before: text.before, After: text.after, BeforeHeader: e.Path, AfterHeader: e.Path}
	if change.Diffs = nil; !e.PlainDiff {
		diff.BeforeHeader, diff.AfterHeader = e.Path+" (content)", e.Path+" (content)"
		change.Diffs = []converge.Diff{diff, file.AttributesDiff(e.Path, attributes)}
	} else if textChanged {
		change.Diffs = []converge.Diff{diff}
	}
	return change, nil
}

// editedText holds the text before and after Transform, and the bytes of the new file.
type editedText struct{ before, after, encoded, message string }

func (e Edit) edit(content string) (text editedText, err error) {
	encoding, err := LookupEncoding(e.Encoding)
	if err != nil {
		return text, err
	}
	if text.before, err = encoding.decodeExactly(content); err != nil {
		return text, fmt.Errorf("cannot edit %s: %w", e.Path, err)
	}
	// The byte order mark is not part of the first line, unless the task asks for it.
	mark := ""
	if !e.mentions('\ufeff') && (strings.HasPrefix(text.before, ByteOrderMark) || (content == "" && encoding.startsWithMark)) {
		mark = ByteOrderMark
	}
	text.before = strings.TrimPrefix(text.before, mark)
	if text.after, text.message, err = e.transform(text.before); err != nil {
		return text, err
	}
	if text.encoded, err = encoding.encode(mark + text.after); err != nil {
		return text, fmt.Errorf("cannot edit %s: %w", e.Path, err)
	}
	return text, nil
}

// transform calls Transform. A file whose lines end in CR alone is shown to it with LF, not as one long line.
func (e Edit) transform(text string) (after, message string, err error) {
	literal := e.mentions('\r')
	if literal || strings.Contains(text, "\n") || !strings.Contains(text, "\r") {
		return e.Transform(text, lineEndsOf(text, literal))
	}
	after, message, err = e.Transform(strings.ReplaceAll(text, "\r", "\n"), LineEnds{Usual: "\n"})
	return strings.ReplaceAll(after, "\n", "\r"), message, err
}

func (e Edit) mentions(c rune) bool {
	return strings.ContainsRune(e.TaskText, c) || slices.ContainsFunc(e.Patterns, func(p Pattern) bool { return p.Mentions(c) })
}
