package units

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func (d *deployment) locate() error {
	standard := d.unitDir
	if d.isQuadlet {
		standard = d.quadletDir
	}
	dir, dirErr := standard()
	records, err := d.recordDir()
	if err := cmp.Or(dirErr, err); err != nil {
		return err
	}
	d.path = filepath.Join(cmp.Or(d.Dir, dir), d.Name)
	// The digest tells apart files of one name in several folders, and long names that were cut.
	const longestStem = 150
	digest := sha256.Sum256([]byte(d.path))
	d.recordPath = filepath.Join(records, fmt.Sprintf("%s.%x.json", d.Name[:min(len(d.Name), longestStem)], digest[:4]))
	d.had, err = readRecord(d.recordPath)
	return err
}

func (d *deployment) dropinPath(name string) string { return filepath.Join(d.path+".d", name) }

// want notes the change, if any, that gives a file this content, or removes it for nil.
func (d *deployment) want(path string, content *string) (file, error) {
	from, err := readFile(path)
	to := file{Path: path}
	if content != nil {
		to.Exists, to.Content, to.Mode = true, []byte(*content), cmp.Or(d.Mode.Perm(), from.Mode, 0o644)
	}
	if err == nil && !from.same(to) {
		d.edits = append(d.edits, edit{from, to})
		d.reload = d.reload || !from.sameText(to)
	}
	return to, err
}

func (d *deployment) planFiles() (err error) {
	d.owned = d.had
	d.owned.Undo = nil
	// What is not ours to write may be a link or a mask.
	content, readErr := os.ReadFile(d.path)
	d.main = file{Path: d.path, Exists: readErr == nil, Content: content}
	d.oldText = d.withDropins(d.main, nil)

	switch absent := d.State == Absent; {
	case absent && (d.had.Main || d.Content != nil):
		d.main, err = d.want(d.path, nil)
		d.owned.Main = false
	case absent && d.main.Exists && len(d.had.Dropins)+len(d.Dropins) == 0:
		d.Warn("%s stays, because this module did not write it; give `content` too to remove it anyway.", d.path)
	case !absent && d.Content != nil:
		d.main, err = d.want(d.path, d.Content)
		d.owned.Main = true
	}
	if err != nil {
		return err
	}
	if d.State == Absent || d.Dropins != nil || (d.Content != nil && d.had.Together) {
		if err := d.planDropins(); err != nil {
			return err
		}
	}
	d.text = d.withDropins(d.main, d.edits)
	return nil
}

func (d *deployment) planDropins() error {
	contents := map[string]*string{}
	names := slices.Clone(d.had.Dropins)
	d.owned.Dropins = nil
	for _, dropin := range d.Dropins {
		names = append(names, dropin.Name)
		if d.State != Absent {
			contents[dropin.Name] = &dropin.Content
			d.owned.Dropins = append(d.owned.Dropins, dropin.Name)
		}
	}
	d.owned.Together = d.Content != nil && len(d.owned.Dropins) > 0
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if _, err := d.want(d.dropinPath(name), contents[name]); err != nil {
			return err
		}
	}
	return nil
}

// withDropins returns the main file and the drop-ins beside it as one text, as it is after the edits.
func (d *deployment) withDropins(main file, edits []edit) string {
	contents := map[string][]byte{}
	entries, _ := os.ReadDir(d.path + ".d")
	for _, entry := range entries {
		contents[d.dropinPath(entry.Name())], _ = os.ReadFile(d.dropinPath(entry.Name()))
	}
	for _, e := range edits {
		contents[e.to.Path] = e.to.Content
	}
	texts := []string{string(main.Content)}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if path.Ext(name) == ".conf" {
			texts = append(texts, string(contents[name]))
		}
	}
	return strings.Join(texts, "\n\n")
}
