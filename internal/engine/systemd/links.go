package systemd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// NotFound is the file state of a unit that has no file.
const NotFound = "not-found"

// FileState returns what `systemctl is-enabled` says. Unlike a unit's UnitFileState, it is never out of date.
func (m *Manager) FileState(name string) (state string, err error) {
	if m.Online() {
		err = m.call("GetUnitFileState", name).Store(&state)
		if kind := errorName(err); kind == "org.freedesktop.DBus.Error.FileNotFound" || kind == busName+".NoSuchUnit" {
			return NotFound, nil
		}
	} else {
		var output host.Output
		output, err = m.Host.Run(m.tool(m.Scope, "systemctl", "is-enabled", "--", name))
		if state = strings.TrimSpace(output.Stdout); state == "" && strings.Contains(output.Stderr, "No such file") {
			return NotFound, nil
		}
	}
	if state == "" {
		return "", fmt.Errorf("cannot tell whether %s is enabled: %w", name, err)
	}
	return state, nil
}

// LinkChange is a request to change a unit's links.
type LinkChange struct {
	// Verb is enable, disable, mask or unmask.
	Verb, Name string
	// Runtime means the links in /run, and Force replaces links that are in the way.
	Runtime, Force bool
}

// ChangeLinks carries out the request, and reloads the manager if that changed anything.
func (m *Manager) ChangeLinks(c LinkChange) (changed bool, err error) {
	// Only systemctl also updates the links of an init script.
	if !m.Online() || (m.HasInitScript(c.Name) && (c.Verb == "enable" || c.Verb == "disable")) {
		command := m.tool(m.Scope, "systemctl", c.Verb, "--no-ask-password")
		if c.Runtime {
			command.Argv = append(command.Argv, "--runtime")
		}
		if c.Force {
			command.Argv = append(command.Argv, "--force")
		}
		command.Argv, command.Changes = append(command.Argv, "--", c.Name), true
		_, err = m.Host.Run(command)
		changed = err == nil
	} else {
		args := []any{[]string{c.Name}, c.Runtime}
		if c.Verb == "enable" || c.Verb == "mask" {
			args = append(args, c.Force)
		}
		// The reply ends with the list of links that changed.
		call := m.call(capitalized(c.Verb)+"UnitFiles", args...)
		if err = call.Err; err == nil && len(field[[][]any](call.Body, max(len(call.Body)-1, 0))) > 0 {
			changed, err = true, m.Reload()
		}
	}
	if err != nil {
		return changed, fmt.Errorf("cannot %s %s: %w", c.Verb, c.Name, err)
	}
	return changed, nil
}

// HasInitScript reports whether a service has a script in /etc/init.d.
func (m *Manager) HasInitScript(name string) bool {
	return m.Scope == System && strings.HasSuffix(name, ".service") && fileattr.Taken(m.Host.Path("/etc/init.d/"+Stem(name)))
}

// HasLinks reports whether a link in the scope's own folder makes another unit want this one, or an instance of this template.
func (s Scope) HasLinks(h *host.Host, name string) bool {
	dir, _ := s.UnitDir(h)
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if !entry.IsDir() || !IsTemplate(name) {
			return entry.IsDir() && fileattr.Taken(filepath.Join(dir, entry.Name(), name))
		}
		links, _ := os.ReadDir(filepath.Join(dir, entry.Name()))
		return slices.ContainsFunc(links, func(link os.DirEntry) bool {
			return strings.HasPrefix(link.Name(), Stem(name)) && filepath.Ext(link.Name()) == filepath.Ext(name)
		})
	})
}
