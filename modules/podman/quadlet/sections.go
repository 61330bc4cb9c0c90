package quadlet

import (
	"maps"
	"slices"
	"strings"
)

// sections holds a file's lines by section. Empty sections are left out.
type sections map[string][]string

// parse drops what Quadlet and systemd both ignore: comments, blank lines, and blanks and CRs around a line.
func parse(text string) sections {
	parsed := sections{}
	var section string
	continued := false
	for line := range strings.Lines(text) {
		switch line = strings.Trim(line, " \t\r\n"); {
		case strings.HasPrefix(line, "#"), strings.HasPrefix(line, ";"):
			continue
		case continued:
			parsed[section][len(parsed[section])-1] += "\n" + line
		case strings.HasPrefix(line, "["):
			section = line
			continue
		case line != "":
			parsed[section] = append(parsed[section], line)
		}
		continued = strings.HasSuffix(line, `\`)
	}
	return parsed
}

func (s sections) equal(other sections) bool {
	return maps.EqualFunc(s, other, slices.Equal)
}

func keyOfLine(line string) string {
	key, _, _ := strings.Cut(line, "=")
	return strings.TrimSpace(key)
}

func opensSection(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "[") }

func joinLines(groups ...[]string) string {
	return strings.Join(slices.Concat(groups...), "\n") + "\n"
}
