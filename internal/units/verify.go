package units

import (
	"slices"
	"strings"
)

// verify returns what systemd has to say of a unit and these files of it, the unit file first: keys that
// it ignores, with their line, and why it refuses the unit. Without systemd-analyze there is nothing.
func (m *Manager) verify(name string, files []string) (remarks []string) {
	subject, speaker := name, name
	if isTemplate(name) {
		speaker = stem(name)
	}
	if len(files) > 0 && strings.HasSuffix(files[0], "/"+name) {
		subject = files[0]
	}
	verifier := *m
	if m.Scope == Global {
		// systemd-analyze has no such scope for verify, and the syntax is the same.
		verifier.Scope = System
	}
	// It also fails over other units, and over programs that a later task installs.
	output, _ := verifier.tool("systemd-analyze", "verify", "--man=no", "--", subject)
	for line := range strings.SplitSeq(output.Stderr, "\n") {
		about := func(file string) bool { return file != "" && strings.HasPrefix(line, file+":") }
		if (strings.HasPrefix(line, speaker) || slices.ContainsFunc(files, about)) && !slices.Contains(remarks, line) {
			remarks = append(remarks, line)
		}
	}
	return remarks
}

// indented puts lines under a message.
func indented(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n  " + strings.Join(lines, "\n  ")
}
