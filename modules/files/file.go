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

	thehost "gopack/internal/host"
	"gopack/internal/module/fileoption"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
)

const defaultTimeFormat = "%Y%m%d%H%M.%S"

// File stands in for ansible.builtin.file.
var File = &module.Module{
	Name: "file", Peers: builtin("file"), InterpreterOnly: true,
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
	Plan: described(planFile),
}

// fileTask is one run of the file module.
type fileTask struct {
	*module.Call
	path, current string
	follow        bool
	wanted        fileattr.Wanted
	times         times
	diff          fileattr.Difference
}

func planFile(call *module.Call) (*module.Plan, error) {
	args := call.Args
	t := &fileTask{Call: call, path: args.String("path"), follow: args.Bool("follow"), diff: fileattr.NewDifference()}
	state, source := args.String("state"), args.String("src")
	if name := cmp.Or(args.String("_original_basename"), baseName(source)); name != "" && state != "link" && state != "absent" && fileattr.IsDir(t.path) {
		t.path = join(t.path, name)
	}
	if args.Has("_diff_peek") {
		call.Result["path"], call.Result["appears_binary"] = t.path, appearsBinary(t.path)
		return &module.Plan{}, nil
	}
	plan, err := t.plan(state)
	if err != nil {
		call.Result["path"] = t.path
	}
	return plan, err
}

func (t *fileTask) plan(state string) (_ *module.Plan, err error) {
	if t.current, err = stateOf(t.path); err != nil {
		return nil, err
	}
	switch {
	case state != "":
	case t.current != "absent":
		state = t.current
	case t.Args.Bool("recurse"):
		state = "directory"
	default:
		state = "file"
	}
	switch {
	case t.Args.Bool("recurse") && state != "directory":
		return nil, errors.New("recurse option requires state to be 'directory'")
	case t.Args.String("src") != "" && state != "link" && state != "hard":
		return nil, errors.New("src option requires state to be 'link' or 'hard'")
	case state == "absent":
		return t.planAbsent()
	case t.path == "":
		return nil, errors.New("path is empty")
	}
	if t.wanted, err = fileoption.FromCall(t.Call); err != nil {
		return nil, err
	}
	if t.times, err = wantedTimes(t.Args, state); err != nil {
		return nil, err
	}
	if t.follow && t.current == "link" && (state == "file" || state == "directory") {
		t.path = fileattr.RealPath(t.path)
		if t.current, err = stateOf(t.path); err != nil {
			return nil, err
		}
	}
	t.startDiff(state)
	switch state {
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

func (t *fileTask) startDiff(state string) {
	t.diff.Add("path", t.path, t.path)
	if t.current != state {
		t.diff.Add("state", t.current, state)
	}
}

// changeBy is the plan that makes a change.
func (t *fileTask) changeBy(apply func() error) *module.Plan {
	return &module.Plan{Changed: true, Diffs: []module.Diff{attributeDiff(t.diff, "")}, Apply: apply}
}

// settle compares a path's attributes and times with those wanted and, if apply is set, corrects them.
func (t *fileTask) settle(path string, apply bool) (difference fileattr.Difference, err error) {
	if apply {
		difference, err = t.wanted.Apply(path)
	} else {
		difference, err = t.wanted.Compare(path)
	}
	if err == nil {
		err = t.times.settle(path, apply, difference)
	}
	return difference, err
}

// settleShown is settle for the task's own path, whose differences go into the diff.
func (t *fileTask) settleShown(path string, apply bool) (changed bool, err error) {
	if t.follow {
		path = fileattr.Follow(path)
	}
	difference, err := t.settle(path, apply)
	maps.Copy(t.diff.Before, difference.Before)
	maps.Copy(t.diff.After, difference.After)
	return difference.Any(), err
}

func (t *fileTask) applyShown(path string) error {
	_, err := t.settleShown(path, true)
	return err
}

// planAttributes is the plan for a path that is already of the right kind.
func (t *fileTask) planAttributes() (*module.Plan, error) {
	changed, err := t.settleShown(t.path, false)
	return &module.Plan{Changed: changed, Diffs: []module.Diff{attributeDiff(t.diff, "")}, Apply: func() error {
		// Ansible runs this module, not copy, once a killed copy has put the content in place.
		fileattr.Sweep(thehost.TODO(), t.path)
		if !changed {
			return nil
		}
		return t.applyShown(t.path)
	}}, err
}

func (t *fileTask) planRegular() (*module.Plan, error) {
	t.Result["path"] = t.path
	if t.current != "file" && t.current != "hard" {
		t.Result["state"] = t.current
		return nil, fmt.Errorf("file (%s) is %s, cannot continue", t.path, t.current)
	}
	return t.planAttributes()
}

func (t *fileTask) planTouch() (*module.Plan, error) {
	t.Result["dest"] = t.path
	if t.current != "absent" {
		return t.planAttributes()
	}
	return t.changeBy(func() error {
		perm := fs.FileMode(0o666)
		if t.wanted.Mode != nil {
			perm &= fs.FileMode(t.wanted.Mode.Applied(0o666&^uint32(thehost.TODO().Umask), false))
		}
		created := createEmpty(t.path, perm)
		if created != nil && !errors.Is(created, fs.ErrExist) {
			return fmt.Errorf("could not touch target: %w", created)
		}
		err := t.applyShown(t.path)
		if err != nil && created == nil {
			_ = os.Remove(t.path)
		}
		return err
	}), nil
}

func appearsBinary(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 8192))
	return bytes.IndexByte(head, 0) >= 0
}
