package configfiles

import (
	"errors"
	"slices"
	"strings"

	"gopack/internal/module/conffile"
)

const blanks = " \t"

// iniLine is a line that sets an option, or that did before it was commented out.
type iniLine struct {
	value  string
	active bool
}

// readOption reports whether the line is one of the named option.
func readOption(line, name string) (iniLine, bool) {
	text, active := strings.TrimLeft(line, blanks), true
	if strings.IndexAny(text, "#;") == 0 && !strings.HasPrefix(text, name) {
		text, active = strings.TrimLeft(text[1:], blanks), false
	}
	rest, named := strings.CutPrefix(text, strings.TrimLeft(name, blanks))
	rest = strings.TrimLeft(rest, blanks)
	value, assigned := strings.CutPrefix(rest, "=")
	return iniLine{strings.Trim(value, blanks), active}, named && (assigned || rest == "")
}

func indexOfValue(values []string, value string) int {
	return slices.IndexFunc(values, func(candidate string) bool { return strings.Trim(candidate, blanks) == value })
}

// edit returns what it did, in the words of the Python module.
func (t *iniTask) edit(conf *conffile.File) (message string, err error) {
	if len(conf.Lines) == 0 && t.State == "present" {
		// The Python module begins a new file with an empty line, and plays compare whole files.
		conf.Append("")
	}
	header, start, end := t.findSection(conf.Lines)
	switch {
	case header < 0 && t.State == "absent":
		return "OK", nil
	case header < 0 && t.Section == "":
		return "", errors.New("the part before the first section lacks section_has_values, and there is no section to add")
	case header < 0:
		return t.addSection(conf), nil
	case t.State == "absent" && t.Option == "" && header < end:
		conf.Lines = slices.Delete(conf.Lines, header, end)
		return "section removed", nil
	case t.Option == "":
		return "OK", nil
	}
	body := &conffile.File{Lines: slices.Clone(conf.Lines[start:end])}
	added := false
	if t.State == "absent" {
		body.Delete(func(text string) bool {
			line, isOurs := readOption(text, t.Option)
			return isOurs && line.active && (t.Exclusive || indexOfValue(t.Values, line.value) >= 0)
		})
	} else {
		added = t.setOption(body)
	}
	if message = "OK"; added {
		message = "option added"
	} else if !slices.Equal(body.Lines, conf.Lines[start:end]) {
		message = "option changed"
	}
	conf.Lines = slices.Replace(conf.Lines, start, end, body.Lines...)
	return message, nil
}

// findSection returns the number of the section's header, and the range of its other lines. header is -1 if it is missing.
func (t *iniTask) findSection(lines []conffile.Line) (header, start, end int) {
	isHeader := func(line conffile.Line) bool { return strings.HasPrefix(line.Text, "[") }
	endOf := func(start int) int {
		if next := slices.IndexFunc(lines[start:], isHeader); next >= 0 {
			return start + next
		}
		return len(lines)
	}
	if end = endOf(0); t.Section == "" && t.hasValues(lines[:end]) {
		return 0, 0, end
	}
	for header = end; t.Section != "" && header < len(lines); header = end {
		end = endOf(header + 1)
		rest, named := strings.CutPrefix(strings.TrimLeft(lines[header].Text[1:], blanks), strings.TrimSpace(t.Section))
		if named && strings.HasPrefix(strings.TrimLeft(rest, blanks), "]") && t.hasValues(lines[header+1:end]) {
			return header, header + 1, end
		}
	}
	return -1, 0, 0
}

func (t *iniTask) hasValues(lines []conffile.Line) bool {
	return !slices.ContainsFunc(t.SectionHasValues, func(wanted iniOption) bool {
		return !slices.ContainsFunc(lines, func(candidate conffile.Line) bool {
			line, found := readOption(candidate.Text, wanted.Option)
			return found && (len(wanted.Values) == 0 || indexOfValue(wanted.Values, line.value) >= 0)
		})
	})
}

// linesFor returns an option's lines.
func (t *iniTask) linesFor(name string, values ...string) (lines []string) {
	separator := " = "
	if t.NoExtraSpaces {
		separator = "="
	}
	for _, value := range values {
		lines = append(lines, name+separator+value)
	}
	if lines == nil && t.AllowNoValue && name != "" {
		return []string{name}
	}
	return lines
}

// setOption edits the lines of one section, and reports whether it had to add any.
func (t *iniTask) setOption(body *conffile.File) (added bool) {
	rewrite := func(i int, text string) {
		old, _ := readOption(body.Lines[i].Text, t.Option)
		if wanted, _ := readOption(text, t.Option); !t.IgnoreSpaces || old != wanted {
			body.Lines[i].Text = text
		}
	}
	// First, lines that have a wanted value keep their place. The option's other lines are spare.
	missing, needsBare := slices.Clone(t.Values), len(t.Values) == 0
	var spare []int
	for i := range body.Lines {
		line, isOurs := readOption(body.Lines[i].Text, t.Option)
		switch at := indexOfValue(missing, line.value); {
		case !isOurs || (!line.active && !t.ModifyInactiveOption):
		case at >= 0 && (missing[at] != "" || !t.AllowNoValue):
			rewrite(i, t.linesFor(t.Option, missing[at])[0])
			missing = slices.Delete(missing, at, at+1)
		case at >= 0:
			rewrite(i, t.Option)
			missing = slices.Delete(missing, at, at+1)
		case needsBare:
			rewrite(i, t.Option)
			needsBare = false
		default:
			spare = append(spare, i)
		}
	}
	if t.Exclusive && !t.AllowNoValue {
		for ; len(spare) > 0 && len(missing) > 0; spare, missing = spare[1:], missing[1:] {
			rewrite(spare[0], t.linesFor(t.Option, missing[0])[0])
		}
		for _, i := range slices.Backward(spare) {
			body.Lines = slices.Delete(body.Lines, i, i+1)
		}
	}
	if len(missing) == 0 && !needsBare {
		return false
	}
	// Comments at the end of a section are usually about the next one.
	at := len(body.Lines)
	for at > 0 && strings.IndexAny(strings.TrimLeft(body.Lines[at-1].Text, blanks)+"#", "#;") == 0 {
		at--
	}
	body.Insert(at, t.newLines(missing)...)
	return true
}

// newLines writes an empty value as a bare name where that is allowed, since the next run would do so.
func (t *iniTask) newLines(values []string) []string {
	lines := t.linesFor(t.Option, values...)
	if at := slices.Index(values, ""); at >= 0 && t.AllowNoValue {
		lines[at] = t.Option
	}
	return lines
}

func (t *iniTask) addSection(conf *conffile.File) (message string) {
	conf.Append("[" + t.Section + "]")
	values := slices.Clone(t.Values)
	for _, wanted := range t.SectionHasValues {
		if wanted.Option != t.Option {
			conf.Insert(len(conf.Lines), t.linesFor(wanted.Option, wanted.Values...)...)
		} else if !t.Exclusive {
			values = append(values, slices.DeleteFunc(slices.Clone(wanted.Values), func(value string) bool { return slices.Contains(values, value) })...)
		}
	}
	if t.Option == "" {
		return "only section added"
	}
	conf.Insert(len(conf.Lines), t.newLines(values)...)
	return "section and option added"
}
