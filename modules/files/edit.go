package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/module/textfile"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// editTable returns the options of a module that edits a file in place.
func editTable(own option.Table) option.Table {
	return fileoption.WithOptions(slices.Concat(
		option.Table{{Name: "path", Aliases: []string{"dest", "destfile", "name"}, Type: option.Path, Required: true,
			Doc: "The file to edit. A symbolic link is followed."}},
		own,
		option.Table{fileoption.Backup, fileoption.Validate, {Name: "encoding", Default: "utf-8",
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

// editor is what lineinfile, blockinfile and replace share: the options of editTable, and the edit that they build.
type editor struct {
	fileoption.Options
	Path, Encoding  string
	Backup          bool
	ValidateCommand string `option:"validate"`

	edit textfile.Edit
}

// begin refuses a path that cannot be edited, and reports whether the file exists.
func (e *editor) begin(call *module.Call) (exists bool, err error) {
	info, err := os.Stat(e.Path)
	if exists = err == nil; exists && info.IsDir() {
		call.Result["rc"] = statusIsDirectory
		return false, fmt.Errorf("Path %s is a directory !", e.Path) //nolint:staticcheck // Playbooks test for the builtin's wording.
	} else if errors.Is(err, fs.ErrPermission) {
		return false, err
	}
	e.edit = textfile.Edit{Path: e.Path, Backup: e.Backup, Encoding: e.Encoding}
	e.edit.Validate, err = fileattr.ParseValidator(e.ValidateCommand)
	return exists, cmp.Or(fileattr.CheckReplaceable(fileattr.Follow(e.Path)), err)
}

// missing is the builtins' failure for a file that is not there.
func (e *editor) missing(call *module.Call, noun string) error {
	call.Result["rc"] = statusMissing
	return fmt.Errorf("%s %s does not exist !", noun, e.Path) //nolint:staticcheck // Playbooks test for the builtin's wording.
}

// compile compiles the pattern of the named option, and adds it to the edit.
func (e *editor) compile(name, source string, flags pyregexp.Flags) (*pyregexp.Pattern, error) {
	pattern, err := compilePattern(name, source, flags)
	if err == nil {
		e.edit.Patterns = append(e.edit.Patterns, pattern)
	}
	return pattern, err
}

// compileOptional returns nil if the option is unset, or is one of the keywords for the start or end of the file.
func (e *editor) compileOptional(name string, source *string, keywords ...string) (*pyregexp.Pattern, error) {
	if source == nil || slices.Contains(keywords, *source) {
		return nil, nil
	}
	return e.compile(name, *source, 0)
}

// converge carries the edit out and writes the result. backupKey is the return key for the backup's path.
func (e *editor) converge(call *module.Call, backupKey string) (err error) {
	if e.edit.Attributes, err = e.Wanted(call); err != nil {
		return err
	}
	outcome, err := e.edit.Converge(call)
	// Only lineinfile returns its key when there is no backup.
	if outcome.Backup != "" || backupKey == "backup" {
		call.Result[backupKey] = outcome.Backup
	}
	if outcome.AttributesChanged {
		if outcome.TextChanged {
			outcome.Message += " and "
		}
		outcome.Message += "ownership, perms or SE linux context changed"
	}
	call.Result["msg"] = outcome.Message
	return err
}

func withLineEnd(line string) string { return strings.TrimSuffix(line, "\n") + "\n" }

func withoutLineEnd(line string) string { return strings.TrimRight(line, "\r\n") }
