package systemd

import (
	"fmt"
	"slices"
	"strings"
)

// LoadError says why the manager refused the unit's file, or is nil.
func (m *Manager) LoadError(u *Unit) error {
	if u.LoadState != "error" && u.LoadState != "bad-setting" {
		return nil
	}
	return fmt.Errorf("systemd cannot load %s: %s%s", u.Name,
		field[string](property[[]any](u.properties, "LoadError"), 1), Indented(m.Verify(u.Name, u.Files())))
}

// Verify returns what systemd-analyze says about a unit and its files: the keys that systemd ignores, and why it
// refuses the unit. The unit's own file comes first in files. Without systemd-analyze there are no messages.
func (m *Manager) Verify(name string, files []string) (messages []string) {
	subject, prefix, scope := name, name, m.Scope
	if IsTemplate(name) {
		prefix = Stem(name)
	}
	if len(files) > 0 && strings.HasSuffix(files[0], "/"+name) {
		subject = files[0]
	}
	if scope == Global {
		// `systemd-analyze verify` has no such scope, and the syntax is the same.
		scope = System
	}
	// The exit status is ignored. It also fails for other units, and for programs that a later task installs.
	output, _ := m.Host.Run(m.tool(scope, "systemd-analyze", "verify", "--man=no", "--", subject))
	for line := range strings.SplitSeq(output.Stderr, "\n") {
		about := func(file string) bool { return file != "" && strings.HasPrefix(line, file+":") }
		if (strings.HasPrefix(line, prefix) || slices.ContainsFunc(files, about)) && !slices.Contains(messages, line) {
			messages = append(messages, line)
		}
	}
	return messages
}

// Indented formats lines to follow a message.
func Indented(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n  " + strings.Join(lines, "\n  ")
}
