package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

const defaultTimeFormat = "%Y%m%d%H%M.%S"

// File stands in for ansible.builtin.file.
var File = &module.Module{
	Name: "file", Peers: builtin("file"), InterpreterOnly: true, Stateless: true,
	Summary:     "Manage folders, links and the attributes of files",
	Description: []string{"Creates folders, links and empty files, removes any of them, and sets owner, mode, SELinux context, flags and times."},
	Options: fileoption.WithOptions(option.Table{
		{Name: "path", Aliases: []string{"dest", "name"}, Type: option.Path, Required: true, Doc: "What to manage."},
		{Name: "state", Choices: []string{"absent", "directory", "file", "hard", "link", "touch"},
			Doc: "What the path should be. `file` creates nothing, and `absent` removes a folder with all in it. Unset, what it is now."},
		{Name: "src", Type: option.Path, Doc: "What a `link` or `hard` link leads to."},
		{Name: "recurse", Type: option.Bool, Default: false, Doc: "Set the attributes on everything in the folder too."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Make a link even if `src` is missing or a file is in the way."},
		{Name: "follow", Type: option.Bool, Default: true, Doc: "Set attributes on what a symbolic link leads to."},
		{Name: "modification_time", Doc: "`preserve`, `now` or a local time. Unset, `now` for `touch` and otherwise `preserve`."},
		{Name: "modification_time_format", Default: defaultTimeFormat, Doc: "How `modification_time` is written, as for `strptime`."},
		{Name: "access_time", Doc: "Like `modification_time`, for the time of last access."},
		{Name: "access_time_format", Default: defaultTimeFormat, Doc: "How `access_time` is written, as for `strptime`."},
		{Name: "_original_basename", Doc: "Set by Ansible's action plugins: the name to use if `path` is a folder."},
		{Name: "_diff_peek", Type: option.Bool, Doc: "Set by Ansible's action plugins: only report whether the file looks binary."},
	}),
	Examples: `
- name: Make the data folder
  ansible.builtin.file:
    path: /var/lib/app
    state: directory
    owner: core
    mode: u=rwx,go=rX
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "path", Type: option.Str, When: "state is absent, directory or file", Doc: "What was managed."},
		{Name: "dest", Type: option.Str, When: "state is hard, link or touch", Doc: "What was managed."},
		{Name: "src", Type: option.Str, When: "state is hard or link", Doc: "What the link leads to."},
	}),
	Logic: module.Converges(manageFile),
}

type fileTask struct {
	fileoption.Options
	Path, State, OriginalBasename            string
	Src, ModificationTime, AccessTime        *string
	ModificationTimeFormat, AccessTimeFormat string
	Recurse, Force, Follow                   bool
	DiffPeek                                 *bool

	call *module.Call
	// current is the state that Path has now.
	current string
	wanted  fileattr.Wanted
	times   times
	diff    fileattr.Difference
}

func manageFile(call *module.Call, t *fileTask) error {
	defer describe(call)
	t.call, t.diff = call, fileattr.NewDifference()
	if name := cmp.Or(t.OriginalBasename, baseName(orEmpty(t.Src))); name != "" && t.State != "link" && t.State != "absent" && fileattr.IsDir(t.Path) {
		t.Path = join(t.Path, name)
	}
	if t.DiffPeek != nil {
		call.Result["path"], call.Result["appears_binary"] = t.Path, appearsBinary(t.Path)
		return nil
	}
	// There is no lock, since each step is safe to repeat.
	outcome, err := call.Converge(converge.Resource{Plan: t.plan})
	if err != nil && !outcome.Ran {
		call.Result["path"] = t.Path
	}
	return err
}

func (t *fileTask) plan() (_ *converge.Change, err error) {
	if t.current, err = stateOf(t.Path); err != nil {
		return nil, err
	}
	switch {
	case t.State != "":
	case t.current != "absent":
		t.State = t.current
	case t.Recurse:
		t.State = "directory"
	default:
		t.State = "file"
	}
	switch {
	case t.Recurse && t.State != "directory":
		return nil, errors.New("recurse option requires state to be 'directory'")
	case orEmpty(t.Src) != "" && t.State != "link" && t.State != "hard":
		return nil, errors.New("src option requires state to be 'link' or 'hard'")
	case t.State == "absent":
		return t.planAbsent()
	case t.Path == "":
		return nil, errors.New("path is empty")
	}
	if t.wanted, err = t.Wanted(t.call); err != nil {
		return nil, err
	}
	if t.times, err = t.wantedTimes(); err != nil {
		return nil, err
	}
	if t.Follow && t.current == "link" && (t.State == "file" || t.State == "directory") {
		t.Path = fileattr.RealPath(t.Path)
		if t.current, err = stateOf(t.Path); err != nil {
			return nil, err
		}
	}
	t.startDiff()
	switch t.State {
	case "directory":
		return t.planDirectory()
	case "link":
		return t.planSymlink()
	case "hard":
		return t.planHardLink()
	case "touch":
		return t.planTouch()
	default:
		return t.planRegular()
	}
}

func (t *fileTask) startDiff() {
	t.diff.Add("path", t.Path, t.Path)
	if t.current != t.State {
		t.diff.Add("state", t.current, t.State)
	}
}

// change returns a Change with the task's diff. As in the builtin, the steps add the attributes of a new path to it.
func (t *fileTask) change(steps ...func() error) *converge.Change {
	change := &converge.Change{Diffs: []converge.Diff{{Before: t.diff.Before, After: t.diff.After}}}
	for _, step := range steps {
		change.Add("", step)
	}
	return change
}

// compare returns the attributes and times of a path that are not the wanted ones.
func (t *fileTask) compare(path string) (fileattr.Difference, error) {
	difference, err := t.wanted.Compare(path)
	if err == nil {
		_, err = t.times.compare(t.call.Host.Now(), path, difference)
	}
	return difference, err
}

// apply sets the attributes and times of a path, and returns those that it changed.
func (t *fileTask) apply(path string) (fileattr.Difference, error) {
	difference, err := t.wanted.Apply(path)
	if err == nil {
		err = t.times.apply(t.call.Host.Now(), path, difference)
	}
	return difference, err
}

// withDiff calls compare or apply for a path that the task names, and adds the differences to the diff.
func (t *fileTask) withDiff(action func(string) (fileattr.Difference, error), path string) (differs bool, err error) {
	if t.Follow {
		path = fileattr.Follow(path)
	}
	difference, err := action(path)
	maps.Copy(t.diff.Before, difference.Before)
	maps.Copy(t.diff.After, difference.After)
	return difference.Any(), err
}

func (t *fileTask) setAttributes() error {
	_, err := t.withDiff(t.apply, t.Path)
	return err
}

// planAttributes is the plan for a path that is already of the right kind.
func (t *fileTask) planAttributes() (*converge.Change, error) {
	// After a copy was killed with the content already in place, Ansible runs this module and not copy.
	change := t.change()
	change.Steps = []converge.Step{file.Sweep(t.call.Host, t.Path)}
	differs, err := t.withDiff(t.compare, t.Path)
	if differs {
		change.Add("", t.setAttributes)
	}
	if err == nil && t.Recurse {
		err = t.planRecursion(change, differs)
	}
	return change, err
}

func (t *fileTask) planRegular() (*converge.Change, error) {
	t.call.Result["path"] = t.Path
	if t.current != "file" && t.current != "hard" {
		t.call.Result["state"] = t.current
		return nil, fmt.Errorf("file (%s) is %s, cannot continue", t.Path, t.current)
	}
	return t.planAttributes()
}

func (t *fileTask) planTouch() (*converge.Change, error) {
	t.call.Result["dest"] = t.Path
	if t.current != "absent" {
		return t.planAttributes()
	}
	return t.change(func() error {
		createErr := createEmpty(t.Path, initialMode(t.call.Host, t.wanted.Mode, false))
		if createErr != nil && !errors.Is(createErr, fs.ErrExist) {
			return fmt.Errorf("could not touch target: %w", createErr)
		}
		err := t.setAttributes()
		if err != nil && createErr == nil {
			_ = os.Remove(t.Path)
		}
		return err
	}), nil
}

func appearsBinary(path string) bool {
	content, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer content.Close()
	head, _ := io.ReadAll(io.LimitReader(content, 8192))
	return bytes.IndexByte(head, 0) >= 0
}
