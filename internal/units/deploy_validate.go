package units

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// validate checks the names and texts, and completes the names.
func (d *deployment) validate() error {
	if strings.Contains(d.Name, "/") {
		return fmt.Errorf("the name %q holds a slash; give the file's name alone, as `scope` decides its folder", d.Name)
	}
	if d.Name == "" || d.Name[0] == '.' || d.Name[0] == '@' || strings.Trim(d.Name, nameCharacters) != "" {
		return fmt.Errorf("%q is no unit name: systemd takes ASCII letters, digits and :-_.\\@, and no . or @ in front", d.Name)
	}
	if _, _, d.isQuadlet = quadletKind(d.Name); !d.isQuadlet {
		var err error
		if d.Name, err = FullName(d.Name); err != nil {
			return err
		}
	}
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
		// systemd reads no others.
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
