package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Copy is the host's half of ansible.builtin.copy and template. Their action plugins upload the source.
var Copy = &module.Module{
	Name: "copy", Peers: builtin("copy"), InterpreterOnly: true, Stateless: true,
	Summary: "Put a file in place",
	Description: []string{
		"Does the host's half of `copy` and `template`. Ansible itself renders, decrypts and uploads the source.",
		"The new file takes the old one's place in one step, with its attributes already set.",
	},
	Options: fileoption.WithOptions(option.Table{
		{Name: "src", Type: option.Path, Doc: "The file or folder to copy. A folder's path ending in `/` means what is in it."},
		{Name: "content", Secret: true, Doc: "Text to use in place of `src`. Ansible turns it into a file before the module runs."},
		{Name: "dest", Type: option.Path, Required: true, Doc: "Where the copy goes. A path ending in `/` is a folder, created if need be."},
		{Name: "remote_src", Type: option.Bool, Default: false, Doc: "`src` is on the host, not on the controller."},
		{Name: "force", Type: option.Bool, Default: true, Doc: "Replace a file whose content differs. If false, only create."},
		fileoption.Backup,
		fileoption.Validate,
		{Name: "checksum", Doc: "The SHA-1 that the source must have."},
		{Name: "directory_mode", Type: option.Raw, Doc: "The mode of folders that are created. From ansible-core 2.21, also of the top of a folder copied with `remote_src`."},
		{Name: "follow", Type: option.Bool, Default: false, Doc: "If `dest` is a symbolic link, write to what it leads to instead of replacing it."},
		{Name: "local_follow", Type: option.Bool, Doc: "In a source folder, copy what links lead to instead of the links."},
		{Name: "_original_basename", Doc: "Set by Ansible's action plugins: the name to use if `dest` is a folder."},
	}),
	Examples: `
- name: Install the sudo rules
  ansible.builtin.copy:
    src: sudoers
    dest: /etc/sudoers.d/app
    mode: "0440"
    validate: visudo -cf %s
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "dest", Type: option.Str, Doc: "Path of the copy."},
		{Name: "src", Type: option.Str, Doc: "Path of the source on the host."},
		{Name: "checksum", Type: option.Str, When: "the source is a file", Doc: "SHA-1 of the content."},
		{Name: "md5sum", Type: option.Str, When: "the source is a file", Doc: "MD5 of the content."},
		fileoption.BackupFile,
	}),
	Logic: module.Converges(copyToDest),
}

type copyTask struct {
	fileoption.Options
	Src, Dest, Checksum, OriginalBasename         string
	Content                                       *string
	RemoteSrc, Force, Backup, Follow, LocalFollow bool
	ValidateCommand                               string `option:"validate"`
	DirectoryMode                                 any

	call       *module.Call
	sourceInfo fs.FileInfo
	// sha1 and size are of the source's content, if it is a file.
	sha1 string
	size int64
	// md5 waits for the MD5 of that content.
	md5 func() any
	// dest is the path of the copy itself, where Dest may name its folder. newDir is that folder, if it is missing.
	dest, newDir       string
	wanted, wantedDirs fileattr.Wanted
	validator          *fileattr.Validator
}

func (t *copyTask) Validate() (err error) {
	if t.Src == "" || t.Content != nil {
		return errors.New("the module needs src: content works only through the copy action, and not with remote_src")
	}
	t.validator, err = fileattr.ParseValidator(t.ValidateCommand)
	return err
}

func copyToDest(call *module.Call, t *copyTask) error {
	defer describe(call)
	t.call, t.md5 = call, func() any { return nil }
	// Nothing may go on after the task, since its process may serve another.
	defer func() { t.md5() }()
	for _, prepare := range []func() error{t.readSource, t.resolveAttributes, t.locateDest} {
		if err := prepare(); err != nil {
			return err
		}
	}
	call.Result["src"], call.Result["dest"] = t.Src, t.dest
	if !t.Force && fileattr.Exists(t.dest) {
		call.Result["msg"] = "file already exists"
		return nil
	}
	if t.newDir != "" && call.Check {
		call.Result["msg"] = "dest directory " + t.newDir + " would be created"
	}
	if t.sourceInfo.IsDir() {
		call.Result["checksum"], call.Result["md5sum"] = nil, nil
		_, err := call.Converge(converge.Resource{Kind: "folder", Name: fileattr.RealPath(t.Dest), Scope: "tree", Plan: t.planTree})
		return err
	}
	defer func() { call.Result["checksum"], call.Result["md5sum"] = t.sha1, t.md5() }()
	// The lock is beside the file, so the folder has to be there first.
	if _, err := call.Converge(converge.Resource{Plan: func() (*converge.Change, error) { return t.planNewDir(), nil }}); err != nil {
		return err
	}
	_, err := call.Converge(file.Resource(t.dest, t.planOneFile))
	if rejected, is := errors.AsType[*fileattr.RejectedError](err); is {
		call.Result["exit_status"], call.Result["stdout"], call.Result["stderr"] = rejected.Status, rejected.Stdout, rejected.Stderr
		return errors.New("failed to validate")
	}
	return err
}

func (t *copyTask) readSource() (err error) {
	if t.sourceInfo, err = os.Stat(t.Src); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Source %s not found", t.Src) //nolint:staticcheck // Playbooks test for the builtin's wording.
	}
	if err = cmp.Or(err, unix.Access(t.Src, unix.R_OK)); err != nil {
		return fmt.Errorf("source %s not readable: %w", t.Src, err)
	}
	if t.sourceInfo.Mode().IsRegular() {
		// MD5 is only reported. It takes as long as all the rest, so it runs beside that.
		t.md5 = sync.OnceValue(t.sourceMD5)
		go t.md5()
		if t.sha1, t.size, err = checksumAndSize(t.Src, "sha1"); err != nil {
			return err
		}
	} else if !t.sourceInfo.IsDir() {
		return fmt.Errorf("cannot copy invalid source '%s': not a file", t.Src)
	}
	if t.Checksum != "" && !strings.EqualFold(t.Checksum, t.sha1) {
		t.call.Result["checksum"], t.call.Result["md5sum"], t.call.Result["expected_checksum"] = t.sha1, t.md5(), t.Checksum
		return fmt.Errorf("the source does not match the expected checksum: its SHA-1 is %q, not %q", t.sha1, t.Checksum)
	}
	return nil
}

// sourceMD5 is nil if the source cannot be read, which the copy itself reports.
func (t *copyTask) sourceMD5() any {
	if sum, err := checksum(t.Src, "md5"); err == nil {
		return sum
	}
	return nil
}

func (t *copyTask) resolveAttributes() (err error) {
	if t.Mode == "preserve" {
		t.Mode = int64(fileattr.Permissions(t.sourceInfo))
	}
	if t.wanted, err = t.Wanted(t.call); err != nil {
		return err
	}
	t.wantedDirs = t.wanted
	if t.wantedDirs.Mode, err = fileattr.ParseMode(t.call.Host, t.DirectoryMode); err != nil {
		return fmt.Errorf("directory_mode: %w", err)
	}
	return nil
}

func (t *copyTask) locateDest() error {
	if t.dest = t.Dest; !strings.Contains(t.dest, "/") {
		t.dest = "./" + t.dest
	}
	if name := cmp.Or(t.OriginalBasename, baseName(t.Src)); strings.HasSuffix(t.dest, "/") {
		if t.dest = join(t.dest, name); !fileattr.Exists(dirName(t.dest)) {
			t.newDir = dirName(t.dest)
			return checkCreatable(t.newDir)
		}
		if t.OriginalBasename != "" && fileattr.IsDir(t.dest) {
			t.dest = join(t.dest, t.OriginalBasename)
		}
	} else if fileattr.IsDir(t.dest) {
		t.dest = join(t.dest, name)
	}
	if t.Follow && fileattr.Exists(t.dest) {
		t.dest = fileattr.Follow(t.dest)
	}
	switch info, err := os.Stat(dirName(t.dest)); {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("destination directory %s is not accessible", dirName(t.dest))
	case err != nil || !info.IsDir():
		return fmt.Errorf("Destination directory %s does not exist", dirName(t.dest)) //nolint:staticcheck // Playbooks test for the builtin's wording.
	}
	return nil
}

func (t *copyTask) planNewDir() *converge.Change {
	if t.newDir == "" {
		return nil
	}
	return converge.Do(func() error {
		return makeDirs(t.newDir, initialMode(t.call.Host, t.wantedDirs.Mode, true), func(dir string) error {
			_, err := t.wantedDirs.Apply(dir)
			return err
		})
	})
}

// planOneFile does not use file.File, which holds the content in memory. A copy is streamed.
func (t *copyTask) planOneFile() (*converge.Change, error) {
	if err := fileattr.CheckReplaceable(t.dest); err != nil {
		return nil, err
	}
	if hasContent(t.dest, t.size, t.sha1) {
		change := &converge.Change{Steps: []converge.Step{file.Sweep(t.call.Host, t.dest)}}
		difference, err := t.wanted.Compare(t.dest)
		if difference.Any() {
			change.Add("", func() error {
				_, err := t.wanted.Apply(t.dest)
				return err
			})
		}
		return change, err
	}
	if dir := dirName(t.dest); t.newDir == "" && !t.UnsafeWrites {
		if err := unix.Access(dir, unix.W_OK); err != nil {
			return nil, fmt.Errorf("destination %s not writable: %w", dir, err)
		}
	}
	replacement := fileattr.Replacement{Path: t.dest, Wanted: t.wanted, Backup: t.Backup, Validate: t.validator}
	if t.RemoteSrc {
		replacement.Modified = t.sourceInfo.ModTime()
	}
	change := converge.Do(func() error { return t.copyFile(t.Src, replacement) })
	// For a source on the controller, Ansible's action plugin makes the diff.
	if t.RemoteSrc && t.call.Diff {
		change.Diffs = []converge.Diff{{Before: shownInDiff(t.dest), After: shownInDiff(t.Src), BeforeHeader: t.dest, AfterHeader: t.Src}}
	}
	return change, nil
}

// shownInDiff returns a file's text, or a line that stands for a file that is large or is not text.
func shownInDiff(path string) string {
	// This is the default of Ansible's max_diff_size.
	const largest = 104448
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	if info.Size() <= largest && info.Mode().IsRegular() {
		if content, err := memory.ReadFile(path); err == nil && utf8.Valid(content) && !slices.Contains(content, 0) {
			return string(content)
		}
	}
	return fmt.Sprintf("(%s is not shown: %d bytes)\n", path, info.Size())
}

// hasContent reports whether path is a regular file, not a link to one, with this size and SHA-1.
func hasContent(path string, size int64, sha1 string) bool {
	// Files in /proc and /sys report a size of 0 or one page, whatever they hold.
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || (info.Size() != size && info.Size() > int64(os.Getpagesize())) {
		return false
	}
	actual, err := checksum(path, "sha1")
	return err == nil && actual == sha1
}

func (t *copyTask) copyFile(source string, replacement fileattr.Replacement) error {
	content, err := os.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	backup, err := replacement.Run(t.call.Host, content)
	if backup != "" {
		t.call.Result["backup_file"] = backup
	}
	return err
}
