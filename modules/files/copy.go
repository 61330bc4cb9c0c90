package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	thehost "gopack/internal/host"
	"gopack/internal/module/fileoption"

	"golang.org/x/sys/unix"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Copy is the host's half of ansible.builtin.copy and template. Their action plugins upload the source.
var Copy = &module.Module{
	Name: "copy", Peers: builtin("copy"), InterpreterOnly: true,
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
		backupOption,
		validateOption,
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
		backupFileReturn,
	}),
	Plan: described(planCopy),
}

// copyTask is one run of the copy module.
type copyTask struct {
	*module.Call
	source, dest string
	sourceInfo   fs.FileInfo
	sourceSum    string
	// newDir is the folder to create first, if there is one.
	newDir           string
	wanted, ofNewDir fileattr.Wanted
	validator        *fileattr.Validator
}

func planCopy(call *module.Call) (*module.Plan, error) {
	t := &copyTask{Call: call, source: call.Args.String("src"), dest: call.Args.String("dest")}
	if err := t.readSource(); err != nil {
		return nil, err
	}
	if err := t.readOptions(); err != nil {
		return nil, err
	}
	if err := t.locateDest(); err != nil {
		return nil, err
	}
	t.Result["src"], t.Result["dest"] = t.source, t.dest
	if !t.Args.Bool("force") && fileattr.Exists(t.dest) {
		delete(t.Result, "checksum")
		delete(t.Result, "md5sum")
		t.Result["msg"] = "file already exists"
		return &module.Plan{}, nil
	}
	if t.newDir != "" && t.Check {
		t.Result["msg"] = "dest directory " + t.newDir + " would be created"
	}
	if t.sourceInfo.IsDir() {
		return t.planTree()
	}
	return t.planOneFile()
}

func (t *copyTask) readSource() (err error) {
	if t.source == "" || t.Args.Has("content") {
		return errors.New("the module needs src: content works only through the copy action, and not with remote_src")
	}
	if t.sourceInfo, err = os.Stat(t.source); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Source %s not found", t.source) //nolint:staticcheck // Playbooks test for the builtin's wording.
	}
	if err = cmp.Or(err, unix.Access(t.source, unix.R_OK)); err != nil {
		return fmt.Errorf("source %s not readable: %w", t.source, err)
	}
	t.Result["checksum"], t.Result["md5sum"] = nil, nil
	if t.sourceInfo.Mode().IsRegular() {
		sums, err := checksums(t.source, "sha1", "md5")
		if err != nil {
			return err
		}
		t.sourceSum, t.Result["checksum"], t.Result["md5sum"] = sums[0], sums[0], sums[1]
	} else if !t.sourceInfo.IsDir() {
		return fmt.Errorf("cannot copy invalid source '%s': not a file", t.source)
	}
	if expected := t.Args.String("checksum"); expected != "" && !strings.EqualFold(expected, t.sourceSum) {
		t.Result["expected_checksum"] = expected
		return fmt.Errorf("the source does not match the expected checksum: its SHA-1 is %q, not %q", t.sourceSum, expected)
	}
	return nil
}

func (t *copyTask) readOptions() (err error) {
	mode := t.Args.Value("mode")
	if mode == "preserve" {
		mode = int64(fileattr.Permissions(t.sourceInfo))
	}
	if t.wanted, err = fileoption.FromCallWithMode(t.Call, mode); err != nil {
		return err
	}
	t.ofNewDir = t.wanted
	if t.ofNewDir.Mode, err = fileattr.ParseMode(thehost.TODO(), t.Args.Value("directory_mode")); err != nil {
		return fmt.Errorf("directory_mode: %w", err)
	}
	t.validator, err = fileattr.ParseValidator(t.Args.String("validate"))
	return err
}

func (t *copyTask) locateDest() error {
	if !strings.Contains(t.dest, "/") {
		t.dest = "./" + t.dest
	}
	original := t.Args.String("_original_basename")
	if name := cmp.Or(original, baseName(t.source)); strings.HasSuffix(t.dest, "/") {
		if t.dest = join(t.dest, name); !fileattr.Exists(dirName(t.dest)) {
			t.newDir = dirName(t.dest)
			if blocker := nearestExisting(t.newDir); !fileattr.IsDir(blocker) {
				return fmt.Errorf("cannot create %s: %s is not a directory", t.newDir, blocker)
			}
			return nil
		}
		if original != "" && fileattr.IsDir(t.dest) {
			t.dest = join(t.dest, original)
		}
	} else if fileattr.IsDir(t.dest) {
		t.dest = join(t.dest, name)
	}
	if t.Args.Bool("follow") && fileattr.Exists(t.dest) {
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

func (t *copyTask) makeNewDir() error {
	return makeDirs(t.newDir, t.ofNewDir.Mode, func(dir string) error {
		_, err := t.ofNewDir.Apply(dir)
		return err
	})
}

func (t *copyTask) planOneFile() (*module.Plan, error) {
	if err := fileattr.CheckReplaceable(t.dest); err != nil {
		return nil, err
	}
	if holds(t.dest, t.sourceSum) {
		difference, err := t.wanted.Compare(t.dest)
		return &module.Plan{Changed: difference.Any(), Apply: func() error {
			fileattr.Sweep(thehost.TODO(), t.dest)
			_, err := t.wanted.Apply(t.dest)
			return err
		}}, err
	}
	if dir := dirName(t.dest); t.newDir == "" && !t.wanted.UnsafeWrites {
		if err := unix.Access(dir, unix.W_OK); err != nil {
			return nil, fmt.Errorf("destination %s not writable: %w", dir, err)
		}
	}
	replacement := fileattr.Replacement{Path: t.dest, Wanted: t.wanted, Backup: t.Args.Bool("backup"), Validate: t.validator}
	if t.Args.Bool("remote_src") {
		replacement.Modified = t.sourceInfo.ModTime()
	}
	return &module.Plan{Changed: true, Apply: func() error {
		if err := t.makeNewDir(); err != nil {
			return err
		}
		backup, err := copyFile(t.Call, t.source, replacement)
		if backup != "" {
			t.Result["backup_file"] = backup
		}
		if rejected, is := errors.AsType[*fileattr.RejectedError](err); is {
			t.Result["exit_status"], t.Result["stdout"], t.Result["stderr"] = rejected.Status, rejected.Stdout, rejected.Stderr
			return errors.New("failed to validate")
		}
		return err
	}}, nil
}

// holds reports whether path is a regular file, not a link to one, with this SHA-1.
func holds(path, sum string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	actual, err := checksum(path, "sha1")
	return err == nil && actual == sum
}

func copyFile(call *module.Call, source string, replacement fileattr.Replacement) (backup string, err error) {
	content, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer content.Close()
	err = safefile.Exclusively(replacement.Path, func() error {
		backup, err = replacement.Run(call.Host, content)
		return err
	})
	return backup, err
}
