// Package file plans "make this file hold that, with these attributes", for units, Quadlets, tables and all the rest.
package file

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/memory"
	"gopack/internal/host/safefile"
)

// File is what a path should hold. The file is always replaced in one step, so a kill or a full disk leaves the old one.
type File struct {
	// Path must not be a symbolic link. To follow one, give fileattr.Follow(path).
	Path    string
	Content []byte
	// Absent asks for there to be no file.
	Absent bool
	// Attributes are enforced. An existing file keeps those that are not set.
	Attributes fileattr.Wanted
	// Perm and DirPerm are the modes of a new file and of its missing folders, before the umask. Zero means 0666 and 0777.
	Perm, DirPerm fs.FileMode
	// Validate is optional. It must accept the content first.
	Validate *fileattr.Validator
	// OnBackup is optional. If it is set, a dated copy of the old file is kept, and it is told that copy's name.
	OnBackup func(name string)
	// Secret keeps the content out of the diff.
	Secret bool
	// Undoable puts the old file back if a later step fails. The resource must then list Undoer.
	Undoable bool
	// Action is optional. It names the step.
	Action string
}

// Plan reads the file and compares.
func (f File) Plan(h *host.Host) (*converge.Change, error) {
	old, err := Read(f.Path)
	if err != nil {
		return nil, err
	}
	return f.PlanFrom(h, old)
}

// PlanFrom is Plan for a caller that has read the file already, to make the new content from the old.
func (f File) PlanFrom(h *host.Host, old Snapshot) (change *converge.Change, err error) {
	change = &converge.Change{}
	attributes := fileattr.NewDifference()
	if old.Exists && !f.Absent {
		if attributes, err = f.Attributes.Compare(f.Path); err != nil {
			return nil, err
		}
	}
	step := converge.Step{Action: f.Action}
	switch {
	case f.Absent && old.Exists, !f.Absent && (!old.Exists || !bytes.Equal(old.Content, f.Content)):
		change.Diffs, step.Do = []converge.Diff{f.diff(old)}, func() error { return f.write(h) }
	case attributes.Any():
		step.Do = func() error {
			_, err := f.Attributes.Apply(f.Path)
			return err
		}
	default:
		return change, nil
	}
	if attributes.Any() {
		change.Diffs = append(change.Diffs, AttributesDiff(f.Path, attributes))
	}
	if f.Undoable {
		step.Undo = Undoer.Saving(old)
	}
	change.Steps = []converge.Step{step}
	return change, nil
}

func (f File) diff(old Snapshot) converge.Diff {
	diff := converge.Diff{Before: memory.AsText(old.Content), After: memory.AsText(f.Content), BeforeHeader: f.Path, AfterHeader: f.Path}
	switch {
	case f.Secret:
		diff.Before, diff.After = "(the old content is not shown)\n", "(the new content is not shown)\n"
	case f.Absent:
		diff.After = ""
	}
	return diff
}

// AttributesDiff returns the entry of --diff for a file's owner, mode and the like.
func AttributesDiff(path string, difference fileattr.Difference) converge.Diff {
	header := path + " (file attributes)"
	return converge.Diff{Before: difference.Before, After: difference.After, BeforeHeader: header, AfterHeader: header}
}

func (f File) write(h *host.Host) (err error) {
	var backup string
	if f.Absent {
		if f.OnBackup != nil {
			backup, err = fileattr.Backup(h, f.Path)
		}
		if err == nil {
			err = remove(f.Path)
		}
	} else {
		// filepath.Dir would clean `link/..` away, and so name another folder.
		dir, _ := filepath.Split(f.Path)
		if err := os.MkdirAll(cmp.Or(dir, "."), cmp.Or(f.DirPerm, 0o777)); err != nil {
			return fmt.Errorf("cannot create the directory of %s: %w", f.Path, err)
		}
		replacement := fileattr.Replacement{Path: f.Path, Wanted: f.Attributes, Perm: f.Perm, Backup: f.OnBackup != nil, Validate: f.Validate}
		backup, err = replacement.Run(h, bytes.NewReader(f.Content))
	}
	if backup != "" {
		f.OnBackup(backup)
	}
	return err
}

// Sweep returns a step that removes what a killed run left beside the file. It is for a plan that writes nothing.
func Sweep(h *host.Host, path string) converge.Step {
	return converge.Step{Effect: converge.Passive, Do: func() error {
		fileattr.Sweep(h, path)
		return nil
	}}
}

// Resource returns the resource for a module that manages one file. Its lock is beside the file, so it holds among users.
func Resource(path string, plan converge.Plan) converge.Resource {
	return converge.Resource{
		Kind: "file", Name: path, Scope: "file", LockFile: safefile.LockName(path), Plan: plan, Undoers: []converge.AnyUndoer{Undoer},
	}
}
