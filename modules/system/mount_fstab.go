package system

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/module/conffile"
)

// The fields of a line of fstab.
const (
	fstabSource = iota
	fstabPoint
	fstabType
	fstabOptions
	fstabDump
	fstabPass
	fstabFields
)

// checkFields refuses a line that mount could not read, since that can keep a host from booting.
func (t *mountTask) checkFields() error {
	if t.Path == "" {
		return errors.New("path is empty")
	}
	texts := map[string]*string{"path": &t.Path, "src": &t.Src, "fstype": &t.FSType, "opts": &t.options}
	if err := conffile.OneLine(texts); err != nil || (t.State != "present" && t.State != "mounted") {
		return err
	}
	for _, name := range []string{"src", "fstype", "opts"} {
		if *texts[name] == "" {
			return fmt.Errorf("%s is empty, and a line of fstab cannot have an empty field", name)
		}
	}
	for _, number := range []string{t.Dump, t.PassNo} {
		if _, err := strconv.ParseUint(number, 10, 31); err != nil {
			return fmt.Errorf("dump and passno must be numbers, and %q is not", number)
		}
	}
	return nil
}

func (t *mountTask) editFstab(fstab *conffile.File) {
	escape := regexp.MustCompile(`\\[0-3][0-7]{2}`)
	isOurs := func(fields []string) bool {
		if fields == nil || filepath.Clean(fields[fstabPoint]) != filepath.Clean(t.Path) {
			return false
		}
		// All swap areas have the mount point `none`, so their source tells them apart.
		return t.Src == "" || fields[fstabPoint] != "none" || fields[fstabType] != "swap" || fields[fstabSource] == t.Src
	}
	if strings.HasPrefix(t.State, "absent") {
		fstab.Delete(func(line string) bool {
			fields, _ := parseFstabLine(line, escape)
			return isOurs(fields)
		})
		return
	}
	wanted, found := []string{t.Src, t.Path, t.FSType, t.options, t.Dump, t.PassNo}, false
	for i, line := range fstab.Lines {
		fields, comment := parseFstabLine(line.Text, escape)
		if !isOurs(fields) {
			continue
		}
		if found, fields[fstabPoint] = true, t.Path; !slices.Equal(fields, wanted) {
			fstab.Lines[i].Text = strings.TrimSpace(fstabLine(wanted) + " " + comment)
		}
	}
	if !found {
		fstab.Append(fstabLine(wanted))
	}
}

// parseFstabLine returns all six fields, or nil for a line that is no entry. A `#` begins a comment only at the start of a field.
func parseFstabLine(line string, escape *regexp.Regexp) (fields []string, comment string) {
	for i, c := range line {
		if c == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			line, comment = line[:i], line[i:]
			break
		}
	}
	fields = strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' })
	if len(fields) < fstabOptions || len(fields) > fstabFields {
		return nil, ""
	}
	for i, field := range fields {
		fields[i] = escape.ReplaceAllStringFunc(field, func(octal string) string {
			code, _ := strconv.ParseUint(octal[1:], 8, 8)
			return string([]byte{byte(code)})
		})
	}
	defaults := []string{fstabOptions: "defaults", fstabDump: "0", fstabPass: "0"}
	return append(fields, defaults[len(fields):]...), comment
}

func fstabLine(fields []string) string {
	escaper := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`, "&", `\046`)
	escaped := make([]string, len(fields))
	for i, field := range fields {
		if escaped[i] = escaper.Replace(field); strings.HasPrefix(field, "#") {
			escaped[i] = `\043` + escaped[i][1:]
		}
	}
	return strings.Join(escaped, " ")
}
