package facts

import (
	"fmt"
	"maps"
	"strings"
	"unicode"
)

// parseINI reads the dialect of Python's configparser.
func parseINI(text string) (map[string]map[string]string, error) {
	const defaults = "DEFAULT"
	sections := map[string]map[string]string{}
	var section map[string]string
	key, keyIndent := "", 0
	for i, raw := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line := strings.TrimSpace(raw)
		indent := strings.IndexFunc(raw, func(r rune) bool { return !unicode.IsSpace(r) })
		closing, separator := strings.LastIndex(line, "]"), strings.IndexAny(line, "=:")
		switch {
		case strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";"):
		case key != "" && (line == "" || indent > keyIndent):
			section[key] += "\n" + line
		case line == "":
		case line[0] == '[' && closing > 1:
			name := line[1:closing]
			if sections[name] == nil {
				sections[name] = map[string]string{}
			} else if name != defaults {
				return nil, fmt.Errorf("line %d repeats a section", i+1)
			}
			section, key = sections[name], ""
		case section == nil || separator < 1:
			return nil, fmt.Errorf("line %d is not a key=value under a [section]", i+1)
		default:
			key, keyIndent = strings.ToLower(strings.TrimSpace(line[:separator])), indent
			if _, repeated := section[key]; repeated {
				return nil, fmt.Errorf("line %d repeats a key", i+1)
			}
			section[key] = strings.TrimSpace(line[separator+1:])
		}
	}
	shared := sections[defaults]
	delete(sections, defaults)
	for name, own := range sections {
		written := map[string]string{}
		maps.Copy(written, shared)
		maps.Copy(written, own)
		for key, text := range written {
			sections[name][key] = interpolate(text, written, 0)
		}
	}
	return sections, nil
}

// interpolate expands %(key)s and %%. Any other percent sign stays text.
func interpolate(text string, section map[string]string, depth int) string {
	const deepest = 10
	var out strings.Builder
	for text = strings.TrimRightFunc(text, unicode.IsSpace); ; {
		head, rest, found := strings.Cut(text, "%")
		if out.WriteString(head); !found {
			return out.String()
		}
		name, after, closed := strings.Cut(rest, ")s")
		other, known := section[strings.ToLower(strings.TrimPrefix(name, "("))]
		if closed && known && strings.HasPrefix(name, "(") && depth < deepest {
			out.WriteString(interpolate(other, section, depth+1))
			text = after
		} else {
			out.WriteString("%")
			text = strings.TrimPrefix(rest, "%")
		}
	}
}
