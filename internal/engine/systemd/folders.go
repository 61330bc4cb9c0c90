package systemd

import (
	"os"
	"path/filepath"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// searchPrefixes are the places that have a systemd folder, in the order in which systemd looks for generators.
var searchPrefixes = []string{"/run", "/etc", "/usr/local/lib", "/usr/lib", "/lib"}

// Kind is the word for the scope in systemd's paths.
func (s Scope) Kind() string {
	if s == System {
		return "system"
	}
	return "user"
}

// UnitDir returns the folder in which the scope's administrator keeps unit files.
func (s Scope) UnitDir(h *host.Host) (string, error) { return s.configDir(h, "systemd/"+s.Kind()) }

// QuadletDir returns the same for Quadlet files.
func (s Scope) QuadletDir(h *host.Host) (string, error) {
	if s == Global {
		return s.configDir(h, "containers/systemd/users")
	}
	return s.configDir(h, "containers/systemd")
}

func (s Scope) configDir(h *host.Host, below string) (string, error) {
	if s != User {
		return h.Path("/etc/" + below), nil
	}
	dir, err := h.UserDir("XDG_CONFIG_HOME", ".config")
	return filepath.Join(dir, below), err
}

// FindFile looks for a unit's file without asking the manager. It returns "" if there is none.
func (m *Manager) FindFile(name string) string {
	own, _ := m.Scope.UnitDir(m.Host)
	dirs := []string{own}
	// For units, /etc wins over /run.
	for _, prefix := range append([]string{"/etc"}, searchPrefixes...) {
		dirs = append(dirs, m.Host.Path(prefix+"/systemd/"+m.Scope.Kind()))
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); fileattr.Taken(path) {
			return path
		}
	}
	return ""
}

// UnitText returns a unit's file and drop-ins as one text, or "" if they cannot be read.
func (m *Manager) UnitText(u *Unit) string {
	files := u.Files()
	if files[0] == "" {
		files[0] = m.FindFile(u.Name)
	}
	var text strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return ""
		}
		text.Write(content)
		text.WriteString("\n\n")
	}
	return text.String()
}
