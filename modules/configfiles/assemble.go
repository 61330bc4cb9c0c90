// Package configfiles stands in for the modules that build a configuration file from fragments, or edit an INI file.
package configfiles

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
	"gopack/internal/rollout/file"
)

// Assemble stands in for ansible.builtin.assemble.
var Assemble = &module.Module{
	Name: "assemble", Peers: []string{"ansible.builtin.assemble"}, InterpreterOnly: true,
	Summary:     "Join the files of a folder into one file",
	Description: []string{"The fragments are joined in the order of their names. One that lacks a last line end gets one before the next."},
	Options: fileoption.WithOptions(option.Table{
		{Name: "src", Type: option.Path, Required: true, Doc: "The folder of fragments."},
		{Name: "dest", Type: option.Path, Required: true, Doc: "The file to make."},
		{Name: "remote_src", Type: option.Bool, Default: true, Forwarded: true, Doc: "With false, the controller joins its own files and sends the result as `copy` does."},
		{Name: "regexp", Doc: "A pattern that a fragment's name must hold."},
		{Name: "ignore_hidden", Type: option.Bool, Default: false, Doc: "Leave out names that begin with a dot."},
		{Name: "delimiter", Doc: "A line to put between the fragments. Escapes such as `\\n` are understood."},
		fileoption.Backup, fileoption.Validate,
	}),
	Examples: `
- name: Join the proxy's settings
  ansible.builtin.assemble:
    src: /etc/haproxy/conf.d
    dest: /etc/haproxy/haproxy.cfg
    validate: haproxy -c -f %s
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "src", Type: option.Str, Doc: "The folder."},
		{Name: "dest", Type: option.Str, Doc: "The file."},
		{Name: "checksum", Type: option.Str, Doc: "The SHA-1 of the content."},
		{Name: "md5sum", Type: option.Str, Doc: "Its MD5."},
		{Name: "msg", Type: option.Str, Doc: "`OK`."},
		fileoption.BackupFile,
	}),
	Logic: module.Converges(assemble),
}

// largestDiff is the size up to which --diff shows a file, as in Ansible.
const largestDiff = 104448

type assembleTask struct {
	fileoption.Options
	Src, Dest, Regexp, Delimiter string
	ValidateCommand              string `option:"validate"`
	IgnoreHidden, Backup         bool
}

//nolint:staticcheck // Plays match the builtin's wording.
func assemble(call *module.Call, t *assembleTask) (err error) {
	if !fileattr.Exists(t.Src) {
		return fmt.Errorf("Source (%s) does not exist", t.Src)
	} else if !fileattr.IsDir(t.Src) {
		return fmt.Errorf("Source (%s) is not a directory", t.Src)
	}
	pattern, err := pyregexp.Compile(t.Regexp, 0)
	if errors.Is(err, pyregexp.ErrUnsupported) {
		return module.NotServed("regexp: %v", err)
	} else if err != nil {
		return fmt.Errorf("Invalid Regexp (%w) in %q", err, t.Regexp)
	}
	joined := file.Generated{
		Replacement: fileattr.Replacement{Path: t.Dest, Backup: t.Backup},
		OnBackup:    func(name string) { call.Result["backup_file"] = name },
	}
	if joined.Validate, err = fileattr.ParseValidator(t.ValidateCommand); err != nil {
		return err
	}
	if joined.Wanted, err = t.Wanted(call); err != nil {
		return err
	}
	_, err = call.Converge(file.Resource(t.Dest, func() (*converge.Change, error) { return t.plan(call, joined, pattern) }))
	call.Result["src"], call.Result["dest"], call.Result["msg"] = t.Src, t.Dest, "OK"
	fileoption.Describe(call.Host, call.Result, t.Dest)
	return err
}

func (t *assembleTask) plan(call *module.Call, joined file.Generated, pattern *pyregexp.Pattern) (*converge.Change, error) {
	fragments, size, err := t.fragments(pattern)
	if err != nil {
		return nil, err
	}
	joined.Write = func(out io.Writer) error {
		newer, older := sha1.New(), md5.New()
		err := t.join(io.MultiWriter(out, newer, older), fragments)
		call.Result["checksum"], call.Result["md5sum"] = hex.EncodeToString(newer.Sum(nil)), hex.EncodeToString(older.Sum(nil))
		return err
	}
	change, err := joined.Plan(call.Host)
	if info, _ := os.Stat(t.Dest); err != nil || !call.Diff || size > largestDiff || (info != nil && info.Size() > largestDiff) {
		return change, err
	}
	var after strings.Builder
	before, _ := os.ReadFile(t.Dest)
	if err = t.join(&after, fragments); after.String() != string(before) {
		change.Diffs = append(change.Diffs, converge.Diff{Before: string(before), After: after.String(), BeforeHeader: t.Dest, AfterHeader: t.Dest})
	}
	return change, err
}

// fragments leaves out dest itself, which would otherwise grow with each run.
func (t *assembleTask) fragments(pattern *pyregexp.Pattern) (paths []string, size int64, err error) {
	entries, err := os.ReadDir(t.Src)
	dest, _ := os.Lstat(t.Dest)
	for _, entry := range entries {
		match, err := pattern.Search(entry.Name())
		if err != nil {
			return nil, 0, err
		}
		path := filepath.Join(t.Src, entry.Name())
		if match == nil || (t.IgnoreHidden && entry.Name()[0] == '.') || safefile.IsHelperOf(path, t.Dest) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (dest == nil || !os.SameFile(info, dest)) {
			paths, size = append(paths, path), size+info.Size()
		}
	}
	return paths, size, err
}

func (t *assembleTask) join(out io.Writer, fragments []string) error {
	delimiter := unescape(t.Delimiter)
	if delimiter != "" && !strings.HasSuffix(delimiter, "\n") {
		delimiter += "\n"
	}
	between := ""
	for _, path := range fragments {
		if _, err := io.WriteString(out, between); err != nil {
			return err
		}
		fragment, err := os.Open(path)
		if err != nil {
			return err
		}
		size, err := io.Copy(out, fragment)
		last := []byte{0}
		_, _ = fragment.ReadAt(last, size-1)
		if err = errors.Join(err, fragment.Close()); err != nil {
			return err
		}
		if between = delimiter; last[0] != '\n' {
			between = "\n" + delimiter
		}
	}
	return nil
}

// unescape reads the escapes of a Python string of bytes. One that Python does not know stays as it is.
func unescape(text string) string {
	return regexp.MustCompile(`\\([abfnrtv\\'"]|x[[:xdigit:]]{2}|[0-7]{1,3})`).ReplaceAllStringFunc(text, func(escape string) string {
		if octal, err := strconv.ParseUint(escape[1:], 8, 16); err == nil {
			return string([]byte{byte(octal)})
		}
		c, _, _, _ := strconv.UnquoteChar(escape, escape[1])
		return string([]byte{byte(c)})
	})
}
