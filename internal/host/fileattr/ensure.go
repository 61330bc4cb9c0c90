package fileattr

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// Difference holds the attributes that differ, under Ansible's names for them.
type Difference struct{ Before, After map[string]any }

// NewDifference returns an empty Difference.
func NewDifference() Difference { return Difference{Before: map[string]any{}, After: map[string]any{}} }

// Add records one attribute.
func (d Difference) Add(name string, before, after any) {
	d.Before[name], d.After[name] = before, after
}

// Any reports whether anything differs.
func (d Difference) Any() bool { return len(d.After) > 0 }

// Compare returns what Apply would change on an existing path.
func (w Wanted) Compare(path string) (Difference, error) { return w.reconcile(path, false) }

// Apply gives an existing path the wanted attributes and returns what it changed.
func (w Wanted) Apply(path string) (Difference, error) { return w.reconcile(path, true) }

// fix is one attribute that differs, and how to set it.
type fix struct {
	name          string
	before, after any
	apply         func() error
}

func (w Wanted) reconcile(path string, apply bool) (Difference, error) {
	difference := NewDifference()
	fixes, err := w.fixes(path)
	for _, f := range fixes {
		if apply {
			if err := f.apply(); err != nil {
				return difference, err
			}
		}
		difference.Add(f.name, f.before, f.after)
	}
	return difference, err
}

func (w Wanted) fixes(path string) ([]fix, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	status := Status(info)
	var fixes []fix

	current := Context(path)
	context, err := w.contextFor(path, current)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(current, context) {
		fixes = append(fixes, fix{"secontext", current, context, func() error { return setContext(path, context) }})
	}
	if w.owner.differsFrom(status.Uid) {
		fixes = append(fixes, fix{"owner", status.Uid, w.owner.diffValue(), func() error { return w.chown(path, "chown", w.owner.id, -1) }})
	}
	if w.group.differsFrom(status.Gid) {
		fixes = append(fixes, fix{"group", status.Gid, w.group.diffValue(), func() error { return w.chown(path, "chgrp", -1, w.group.id) }})
	}
	// A symbolic link has no permissions of its own.
	if before, after := Permissions(info), w.Mode.Applied(Permissions(info), info.IsDir()); before != after && !IsLink(info) {
		fixes = append(fixes, fix{"mode", SpellMode(before), SpellMode(after), func() error { return w.chmod(path) }})
	}
	if w.flags != nil && !IsLink(info) {
		before := ReadFlags(path)
		if after := w.flags.applied(before); after != before {
			flags := fix{"attributes", before.String(), w.flags.operator + w.flags.letters, func() error { return chattr(path, after) }}
			// An immutable file cannot be changed in any other way, so that flag is cleared first and set last.
			if before&^after&flagsOf("ia") != 0 {
				return append([]fix{flags}, fixes...), nil
			}
			fixes = append(fixes, flags)
		}
	}
	return fixes, nil
}

func (w Wanted) chown(path, verb string, uid, gid int) error {
	if err := w.Unknown(); err != nil {
		return err
	}
	if err := os.Lchown(path, uid, gid); err != nil {
		return fmt.Errorf("%s failed: %w", verb, err)
	}
	// The kernel has just dropped the set-ID bits, which the mode may ask for.
	return w.chmod(path)
}

func (w Wanted) chmod(path string) error {
	info, err := os.Lstat(path)
	if err != nil || IsLink(info) {
		return err
	}
	if bits := w.Mode.Applied(Permissions(info), info.IsDir()); bits != Permissions(info) {
		if err := syscall.Chmod(path, bits); err != nil {
			return fmt.Errorf("chmod failed: %w", &fs.PathError{Op: "chmod", Path: path, Err: err})
		}
	}
	return nil
}

func chattr(path string, flags Flags) error {
	if err := withInode(path, func(file *os.File) error { return setFlags(file, flags) }); err != nil {
		return fmt.Errorf("chattr failed: cannot give %s the flags %q: %w", path, flags.String(), err)
	}
	return nil
}
