package unit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
)

// edit is the change of one file.
type edit struct {
	file.File
	old    savedFile
	change *converge.Change
}

// validate checks the texts, and completes the names of the drop-ins.
func (d *deployment) validate() error {
	if d.Content != nil {
		if strings.TrimSpace(*d.Content) == "" && d.State != Absent {
			return fmt.Errorf("the content of %s is empty, which systemd would take for a mask", d.Name)
		}
		if err := checkText(d.Name, *d.Content); err != nil {
			return err
		}
	}
	d.Dropins = slices.Clone(d.Dropins)
	for i := range d.Dropins {
		name := d.Dropins[i].Name
		if name == "" || name[0] == '.' || strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r < ' ' }) {
			return fmt.Errorf("%q is no name for a drop-in: it must be a file's name, with no slash and no dot in front", name)
		}
		// systemd reads only files with this suffix.
		name = strings.TrimSuffix(name, ".conf") + ".conf"
		if slices.ContainsFunc(d.Dropins[:i], func(other Dropin) bool { return other.Name == name }) {
			return fmt.Errorf("the drop-in %s is given twice", name)
		}
		d.Dropins[i].Name = name
		if err := checkText(name, d.Dropins[i].Content); err != nil {
			return err
		}
	}
	return nil
}

func checkText(name, text string) error {
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return fmt.Errorf("the content of %s holds NUL or bytes that are not UTF-8; save it as UTF-8", name)
	}
	return nil
}

// planFiles decides the edits and the new record.
func (d *deployment) planFiles() (err error) {
	for _, companion := range d.Companions {
		if err := d.planFile(companion); err != nil {
			return err
		}
	}
	d.Restart = d.Restart || len(d.edits) > 0
	d.newRecord = d.oldRecord
	switch absent := d.State == Absent; {
	case absent && (d.oldRecord.Main || d.Content != nil):
		d.removesUnit = d.oldRecord.Main || fileattr.Taken(d.Path)
		d.newRecord.Main, err = false, d.planUnitFile(d.Path, nil)
	case absent && fileattr.Exists(d.Path) && len(d.oldRecord.Dropins)+len(d.Dropins) == 0:
		d.manager.Warn("%s stays, because this module did not write it; give `content` too to remove it anyway.", d.Path)
	case !absent && d.Content != nil:
		d.newRecord.Main, err = true, d.planUnitFile(d.Path, d.Content)
	}
	if err == nil && (d.State == Absent || d.Dropins != nil || (d.Content != nil && d.oldRecord.Together)) {
		err = d.planDropins()
	}
	d.oldText, d.text = d.textAfter(nil), d.textAfter(d.edits)
	return err
}

func (d *deployment) planDropins() error {
	contents := map[string]*string{}
	for _, name := range d.oldRecord.Dropins {
		contents[name] = nil
	}
	d.newRecord.Dropins = nil
	for _, dropin := range d.Dropins {
		if contents[dropin.Name] = nil; d.State != Absent {
			contents[dropin.Name] = &dropin.Content
			d.newRecord.Dropins = append(d.newRecord.Dropins, dropin.Name)
		}
	}
	d.newRecord.Together = d.Content != nil && len(d.newRecord.Dropins) > 0
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if err := d.planUnitFile(filepath.Join(d.dropinDir(), name), contents[name]); err != nil {
			return err
		}
	}
	return nil
}

// planUnitFile plans the main file or a drop-in. Nil content removes it.
func (d *deployment) planUnitFile(path string, content *string) error {
	if target, _ := os.Readlink(path); target == os.DevNull {
		return fmt.Errorf("%s is masked; unmask it first, with `masked: false` on the systemd module", filepath.Base(path))
	} else if target != "" {
		return fmt.Errorf("%s is a link to %s, which is not ours to replace; remove the link first", path, target)
	}
	wanted := file.File{Path: path, Absent: content == nil, DirPerm: 0o755}
	if content != nil {
		wanted.Content = []byte(*content)
	}
	if d.Mode != 0 || !fileattr.Taken(path) {
		wanted.Attributes.Mode = fileattr.ExactMode(uint32(cmp.Or(d.Mode.Perm(), 0o644)))
	}
	earlier := len(d.edits)
	err := d.planFile(wanted)
	for _, e := range d.edits[earlier:] {
		d.diffs = append(d.diffs, e.change.Diffs...)
		d.reload = d.reload || e.Absent || !e.old.Exists || !bytes.Equal(e.old.Content, e.Content)
	}
	return err
}

func (d *deployment) planFile(wanted file.File) error {
	old, err := save(wanted.Path)
	if err != nil {
		return err
	}
	change, err := wanted.PlanFrom(d.manager.Host, old.Snapshot)
	if err == nil && len(change.Steps) > 0 {
		d.edits = append(d.edits, edit{wanted, old, change})
	}
	return err
}

func (d *deployment) writeFiles() error {
	for _, e := range d.edits {
		for _, step := range e.change.Steps {
			if err := step.Do(); err != nil {
				return err
			}
		}
	}
	if len(d.edits) > 0 {
		d.removeDropinDir()
	}
	return d.writeRecord()
}

func (d *deployment) writeRecord() error { return d.newRecord.asFile(d.recordPath).Restore() }

// removeDropinDir removes the folder only if it is empty.
func (t *Target) removeDropinDir() { _ = syscall.Rmdir(t.dropinDir()) }
