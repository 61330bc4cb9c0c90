package stack

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/engine/systemd"
)

// quadlet is one Quadlet file and the service that it makes.
type quadlet struct {
	path, name, text string
	// kind is the file's extension without the dot.
	kind, service string
}

func newQuadlet(path string, content []byte) quadlet {
	name := filepath.Base(path)
	return quadlet{path: path, name: name, text: string(content), kind: filepath.Ext(name)[1:], service: systemd.ServiceOf(name, string(content))}
}

// words returns the words of a key in the main section.
func (q quadlet) words(key string) []string {
	return systemd.Assignments(q.text, strings.ToUpper(q.kind[:1])+q.kind[1:], key)
}

// value returns the last word of a key in the main section, or "".
func (q quadlet) value(key string) string { return last(q.words(key)) }

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return strings.Trim(words[len(words)-1], `"'`)
}

// resource returns the name of the container, pod, network or volume that the file makes.
func (q quadlet) resource() string {
	key := strings.ToUpper(q.kind[:1]) + q.kind[1:] + "Name"
	stem := systemd.Stem(q.name)
	if q.kind == "container" {
		stem = systemd.Stem(q.service)
	}
	return strings.ReplaceAll(cmp.Or(q.value(key), "systemd-"+stem), "%N", systemd.Stem(q.service))
}

func (q quadlet) runsContainers() bool { return q.kind == "container" || q.kind == "kube" }

// isStorage reports a network or a volume. Quadlet makes one only when it is missing.
func (q quadlet) isStorage() bool { return q.kind == "network" || q.kind == "volume" }

// reads reports whether the service reads a file of the set that is no Quadlet. contents holds those files by path.
func (q quadlet) reads(path string, contents map[string][]byte) bool {
	// A build reads its whole context, and a container may mount the whole folder.
	wholeFolder := q.kind == "build" || slices.ContainsFunc(q.words("Volume"), func(volume string) bool {
		source, _, _ := strings.Cut(volume, ":")
		return filepath.Clean(source) == "." || filepath.Clean(source) == filepath.Dir(path) || strings.HasSuffix(filepath.Clean(source), "/containers/systemd")
	})
	if wholeFolder || mentions(q.text, filepath.Base(path)) {
		return true
	}
	// Kubernetes YAML can mount a file in its turn.
	yaml := filepath.Join(filepath.Dir(q.path), filepath.Base(q.value("Yaml")))
	return q.kind == "kube" && mentions(string(contents[yaml]), filepath.Base(path))
}

// mentions reports whether a line that is no comment holds the name, and not only as a part of a longer one.
func mentions(text, name string) bool {
	const borders = " \t\r\n\"'=:,/;\\"
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		parts := strings.Split(" "+line+" ", name)
		for i := 1; i < len(parts); i++ {
			if before, after := parts[i-1], parts[i]; before != "" && after != "" &&
				strings.Contains(borders+"-", before[len(before)-1:]) && strings.Contains(borders, after[:1]) &&
				(!strings.HasSuffix(before, "-") || strings.HasSuffix(before, "=-")) {
				return true
			}
		}
	}
	return false
}

// serviceSection returns the lines of a generated unit that decide what runs.
func serviceSection(text string) (lines []string) {
	inside := false
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "["):
			inside = line == "[Service]"
		case inside && line != "" && line[0] != '#' && line[0] != ';':
			lines = append(lines, line)
		}
	}
	return lines
}

// isJob reports a generated unit that runs and ends, such as a build or a migration.
func isJob(text string) bool {
	remains := strings.ToLower(last(systemd.Assignments(text, "Service", "RemainAfterExit")))
	return last(systemd.Assignments(text, "Service", "Type")) == "oneshot" && !slices.Contains([]string{"yes", "true", "on", "1"}, remains)
}

// related returns the units that a generated unit names under these keys.
func related(text string, keys ...string) (names []string) {
	for _, key := range keys {
		names = append(names, systemd.Assignments(text, "Unit", key)...)
	}
	return names
}

// inWaves groups the names so that each comes in a later wave than all that it must follow.
func inWaves(names []string, after func(name string) []string) (waves [][]string) {
	depths := map[string]int{}
	var depth func(name string) int
	depth = func(name string) int {
		if _, known := depths[name]; !known {
			// The entry is there first, so that a cycle ends. systemd reports those.
			depths[name] = 0
			deepest := 0
			for _, earlier := range after(name) {
				deepest = max(deepest, depth(earlier)+1)
			}
			depths[name] = deepest
		}
		return depths[name]
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		for len(waves) <= depth(name) {
			waves = append(waves, nil)
		}
		waves[depth(name)] = append(waves[depth(name)], name)
	}
	return slices.DeleteFunc(waves, func(wave []string) bool { return wave == nil })
}
