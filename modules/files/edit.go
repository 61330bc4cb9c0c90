package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	thehost "gopack/internal/host"
	"gopack/internal/module/fileoption"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// editOptions returns the options of a module that edits a file in place.
func editOptions(own option.Table) option.Table {
	return fileoption.WithOptions(slices.Concat(
		option.Table{{Name: "path", Aliases: []string{"dest", "destfile", "name"}, Type: option.Path, Required: true,
			Doc: "The file to edit. A symbolic link is followed."}},
		own,
		option.Table{backupOption, validateOption, {Name: "encoding", Default: "utf-8",
			Doc: "How the file is saved, such as `utf-16`, `latin-1` or `gbk`. Under `utf-8`, other bytes are kept as they are."}},
	))
}

var (
	createOption  = option.Option{Name: "create", Type: option.Bool, Default: false, Doc: "Create the file, and its folders, if it is missing."}
	messageReturn = module.Return{Name: "msg", Type: option.Str, Doc: "What was done."}
)

// The statuses that the builtins report in `rc`.
const (
	statusIsDirectory = 256
	statusMissing     = 257
)

// editor is what lineinfile, blockinfile and replace share: read, transform, compare, write.
type editor struct {
	*module.Call
	// transform returns the new text and what to say of it. It may be run twice.
	transform func(text string, ends lineEnds, exists bool) (after, message string, err error)
	// mentions holds, for each pattern and text of the task, whether it spells out a character.
	mentions []func(rune) bool
	// createEmpty has a missing file created even if no text goes into it.
	createEmpty bool
	backupKey   string
	// plainDiff selects replace's form of the diff: one entry, and only if the content changes.
	plainDiff bool

	path, target string
	wanted       fileattr.Wanted
	validator    *fileattr.Validator
}

func newEditor(call *module.Call, backupKey string) (*editor, error) {
	path := call.Args.String("path")
	e := &editor{Call: call, backupKey: backupKey, path: path, target: fileattr.Follow(path)}
	if fileattr.IsDir(path) {
		call.Result["rc"] = statusIsDirectory
		return nil, fmt.Errorf("Path %s is a directory !", path) //nolint:staticcheck // Playbooks test for the builtin's wording.
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if err := fileattr.CheckReplaceable(e.target); err != nil {
		return nil, err
	}
	var err error
	if e.validator, err = fileattr.ParseValidator(call.Args.String("validate")); err != nil {
		return nil, err
	}
	return e, nil
}

// missing is the builtins' failure for a file that is not there.
func (e *editor) missing(noun string) error {
	e.Result["rc"] = statusMissing
	return fmt.Errorf("%s %s does not exist !", noun, e.path) //nolint:staticcheck // Playbooks test for the builtin's wording.
}

// compile reads one of the task's patterns. name is for the error.
func (e *editor) compile(name, source string, flags pyregexp.Flags) (*pyregexp.Pattern, error) {
	pattern, err := compilePattern(name, source, flags)
	if err == nil {
		e.mentions = append(e.mentions, pattern.Mentions)
	}
	return pattern, err
}

func compilePattern(name, source string, flags pyregexp.Flags) (*pyregexp.Pattern, error) {
	pattern, err := pyregexp.Compile(source, flags)
	if errors.Is(err, pyregexp.ErrUnsupported) {
		return nil, module.NotServed("%s: %v", name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return pattern, nil
}

// anchor compiles insertafter or insertbefore, unless it is one of the words for an end of the file.
func (e *editor) anchor(name string, words ...string) (*pyregexp.Pattern, error) {
	if !e.Args.Has(name) || slices.Contains(words, e.Args.String(name)) {
		return nil, nil
	}
	return e.compile(name, e.Args.String(name), 0)
}

// note records text that the task looks for or writes.
func (e *editor) note(text string) {
	e.mentions = append(e.mentions, func(c rune) bool { return strings.ContainsRune(text, c) })
}

func (e *editor) mentioned(c rune) bool {
	return slices.ContainsFunc(e.mentions, func(mentions func(rune) bool) bool { return mentions(c) })
}

// edit is a transformation of the file as it was at one moment.
type edit struct {
	exists, changes        bool
	before, after, message string
	// raw and newRaw are the file's bytes.
	raw, newRaw string
}

func (e *editor) read() (raw string, exists bool, err error) {
	content, err := readWhole(e.target)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return string(content), true, err
}

func (e *editor) work(raw string, exists bool) (result edit, err error) {
	result = edit{raw: raw, exists: exists}
	codec, err := codecNamed(e.Args.String("encoding"))
	if err != nil {
		return result, err
	}
	if result.before, err = codec.decode(raw); err != nil {
		return result, fmt.Errorf("cannot edit %s: %w", e.path, err)
	}
	// The mark is no part of the first line, unless the task asks for it.
	mark := string(byteOrderMark)
	if e.mentioned(byteOrderMark) || (!strings.HasPrefix(result.before, mark) && (raw != "" || !codec.marked)) {
		mark = ""
	}
	result.before = strings.TrimPrefix(result.before, mark)
	if result.after, result.message, err = e.transformLines(result.before, exists); err != nil {
		return result, err
	}
	result.changes = result.after != result.before || (!exists && e.createEmpty)
	if result.newRaw, err = codec.encode(mark + result.after); err != nil {
		return result, fmt.Errorf("cannot edit %s: %w", e.path, err)
	}
	return result, nil
}

// transformLines keeps a file whose lines end in CR alone from being taken for one long line.
func (e *editor) transformLines(text string, exists bool) (after, message string, err error) {
	literal := e.mentioned('\r')
	if literal || strings.Contains(text, "\n") || !strings.Contains(text, "\r") {
		return e.transform(text, lineEndsOf(text, literal), exists)
	}
	text = strings.ReplaceAll(text, "\r", "\n")
	after, message, err = e.transform(text, lineEndsOf(text, false), exists)
	return strings.ReplaceAll(after, "\n", "\r"), message, err
}

func (e *editor) plan() (*module.Plan, error) {
	var err error
	if e.wanted, err = fileoption.FromCall(e.Call); err != nil {
		return nil, err
	}
	raw, exists, err := e.read()
	if err != nil {
		return nil, err
	}
	planned, err := e.work(raw, exists)
	if err != nil {
		return nil, err
	}
	plan := &module.Plan{}
	plan.Apply = func() error {
		if !plan.Changed {
			fileattr.Sweep(thehost.TODO(), e.target)
			return nil
		}
		if err := makeParents(e.target); err != nil {
			return fmt.Errorf("cannot create the directory of %s: %w", e.path, err)
		}
		return safefile.Exclusively(e.target, func() error { return e.apply(plan, planned) })
	}
	return plan, e.report(plan, planned)
}

func (e *editor) apply(plan *module.Plan, planned edit) error {
	// Another task, such as another host's delegated here, may have edited the file since we read it.
	raw, exists, err := e.read()
	if err == nil && (raw != planned.raw || exists != planned.exists) {
		if planned, err = e.work(raw, exists); err == nil {
			err = e.report(plan, planned)
		}
	}
	if err != nil {
		return err
	}
	if !planned.changes {
		_, err := e.wanted.Apply(e.target)
		return err
	}
	replacement := fileattr.Replacement{Path: e.target, Wanted: e.wanted, Backup: e.Args.Bool("backup"), Validate: e.validator}
	backup, err := replacement.Run(e.Host, strings.NewReader(planned.newRaw))
	if backup != "" {
		e.Result[e.backupKey] = backup
	}
	return err
}

func (e *editor) report(plan *module.Plan, planned edit) (err error) {
	attributes := fileattr.NewDifference()
	if planned.exists {
		if attributes, err = e.wanted.Compare(e.target); err != nil {
			return err
		}
	}
	message := planned.message
	if attributes.Any() {
		if planned.changes {
			message += " and "
		}
		message += "ownership, perms or SE linux context changed"
	}
	e.Result["msg"], plan.Changed, plan.Diffs = message, planned.changes || attributes.Any(), nil
	content := module.Diff{Before: planned.before, After: planned.after, BeforeHeader: e.path, AfterHeader: e.path}
	if !e.plainDiff {
		content.BeforeHeader, content.AfterHeader = e.path+" (content)", e.path+" (content)"
		plan.Diffs = []module.Diff{content, attributeDiff(attributes, e.path+" (file attributes)")}
	} else if planned.changes {
		plan.Diffs = []module.Diff{content}
	}
	return nil
}
