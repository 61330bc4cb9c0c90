package facts

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopack/internal/program"
)

// localFacts reads fact_path. A file that fails has the reason as its value, as in Ansible.
func localFacts(h *host) facts {
	dir, local := h.call.Args.String("fact_path"), facts{}
	for _, file := range h.list(dir) {
		name, isFact := strings.CutSuffix(file, ".fact")
		if !isFact || file[0] == '.' {
			continue
		}
		path := filepath.Join(h.root, dir, file)
		fact, err := h.localFact(path)
		if err != nil {
			fact = fmt.Sprintf("error loading facts from %s: %v", path, err)
			h.warn("%s", fact)
		}
		local[name] = fact
	}
	return facts{"local": local}
}

func (h *host) localFact(path string) (any, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if info.Mode()&0o100 != 0 {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		output, err := program.Command{Argv: []string{path}}.Run(h.call.Context)
		if err != nil {
			return nil, err
		}
		return parseFact(output.Stdout)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseFact(string(data))
}

func parseFact(text string) (any, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, errors.New("it is not UTF-8 text")
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if json.Valid([]byte(text)) {
		// As it is, so that 1.0 stays a float and a long number stays exact.
		return json.RawMessage(text), nil
	}
	sections, err := parseINI(text)
	if err != nil {
		return nil, fmt.Errorf("it is neither JSON nor INI: %w", err)
	}
	return sections, nil
}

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
