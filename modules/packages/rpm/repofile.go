package rpm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/module/textfile"
)

// repoFile is a .repo file of dnf or zypper. It keeps every byte that an edit does not own.
type repoFile struct {
	mark    string
	ends    textfile.LineEnds
	entries []repoEntry
}

// repoEntry is a section's header, a setting with its further lines, or a line that is empty or a comment.
type repoEntry struct {
	text, section string
	header        bool
	key, value    string
}

func parseRepoFile(content string) (*repoFile, error) {
	text, marked := strings.CutPrefix(content, textfile.ByteOrderMark)
	f := &repoFile{ends: textfile.LineEnds{Usual: "\n"}.Like(text)}
	if marked {
		f.mark = textfile.ByteOrderMark
	}
	if strings.Contains(text, "\x00") || strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		return nil, errors.New("it is not UTF-8 text with Unix line ends")
	}
	// open is the setting that an indented line continues, and depth is that setting's own indentation.
	section, open, depth := "", -1, 0
	for number, line := range textfile.Lines(text) {
		entry, bare := repoEntry{text: line, section: section}, strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch key, value, isSetting := strings.Cut(bare, "="); {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case open >= 0 && indent > depth:
			setting := &f.entries[open]
			for _, between := range f.entries[open+1:] {
				setting.text += between.text
			}
			setting.text, setting.value = setting.text+line, strings.TrimSpace(setting.value+"\n"+bare)
			f.entries = f.entries[:open+1]
			continue
		case bare[0] == '[' && strings.Contains(bare, "]"):
			section, _, _ = strings.Cut(bare[1:], "]")
			entry.section, entry.header, open = section, true, -1
		case isSetting && key != "" && section != "":
			entry.key, entry.value, open, depth = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value), len(f.entries), indent
		default:
			return nil, fmt.Errorf("line %d is not a [section], a `key = value` below one, or a comment", number+1)
		}
		f.entries = append(f.entries, entry)
	}
	return f, nil
}

func (f *repoFile) String() string {
	var text strings.Builder
	text.WriteString(f.mark)
	for i, entry := range f.entries {
		text.WriteString(entry.text)
		if i < len(f.entries)-1 && !strings.HasSuffix(entry.text, "\n") {
			text.WriteString(f.ends.Usual)
		}
	}
	return text.String()
}

func (f *repoFile) sections() (names []string) {
	for _, entry := range f.entries {
		if entry.header {
			names = append(names, entry.section)
		}
	}
	return names
}

func (f *repoFile) settings(section string) map[string]string {
	settings := map[string]string{}
	for _, entry := range f.entries {
		if entry.section == section && entry.key != "" {
			settings[entry.key] = entry.value
		}
	}
	return settings
}

// end returns the place after the section's last setting. Comments below that belong to what follows.
func (f *repoFile) end(section string) int {
	for i, entry := range slices.Backward(f.entries) {
		if entry.section == section && (entry.header || entry.key != "") {
			return i + 1
		}
	}
	return -1
}

// set makes the section hold just these settings. Those that are right stay as they are written.
func (f *repoFile) set(section string, wanted map[string]string) {
	spell := func(key string) repoEntry {
		text := f.ends.ForFile(key + " = " + strings.ReplaceAll(wanted[key], "\n", "\n\t") + "\n")
		return repoEntry{text: text, section: section, key: key, value: wanted[key]}
	}
	if f.end(section) < 0 {
		gap := repoEntry{text: f.ends.Usual}
		if count := len(f.entries); count > 0 && strings.TrimSpace(f.entries[count-1].text) != "" {
			f.entries = append(f.entries, gap)
		}
		gap.section = section
		f.entries = append(f.entries, repoEntry{text: "[" + section + "]" + f.ends.Usual, section: section, header: true}, gap)
	}
	f.entries = slices.DeleteFunc(f.entries, func(entry repoEntry) bool {
		_, stays := wanted[entry.key]
		return entry.section == section && entry.key != "" && !stays
	})
	for i, entry := range f.entries {
		if entry.section == section && entry.key != "" && entry.value != wanted[entry.key] {
			f.entries[i] = spell(entry.key)
		}
	}
	have := f.settings(section)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if _, found := have[key]; !found {
			f.entries = slices.Insert(f.entries, f.end(section), spell(key))
		}
	}
}

func (f *repoFile) remove(section string) {
	end := f.end(section)
	if end < 0 {
		return
	}
	if end < len(f.entries) && strings.TrimSpace(f.entries[end].text) == "" {
		end++
	}
	rest := slices.Clone(f.entries[end:])
	f.entries = append(slices.DeleteFunc(f.entries[:end], func(entry repoEntry) bool { return entry.section == section }), rest...)
}
