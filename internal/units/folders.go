package units

import (
	"os"
	"path/filepath"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
)

// userDir returns one of the running user's XDG folders.
func userDir(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir, nil
	}
	// Not $HOME, which some become methods leave as the login user's: the manager goes by the account.
	user, err := thehost.TODO().UserByID(os.Geteuid())
	return filepath.Join(user.Home, fallback), err
}

// folder picks the scope's place: a fixed one, or one under a user's XDG folder.
func (m *Manager) folder(system, global, variable, fallback, below string) (string, error) {
	switch m.Scope {
	case User:
		base, err := userDir(variable, fallback)
		return filepath.Join(base, below), err
	case Global:
		return global, nil
	}
	return system, nil
}

// unitDir is where the scope's administrator keeps unit files.
func (m *Manager) unitDir() (string, error) {
	return m.folder("/etc/systemd/system", "/etc/systemd/user", "XDG_CONFIG_HOME", ".config", "systemd/user")
}

func (m *Manager) quadletDir() (string, error) {
	return m.folder("/etc/containers/systemd", "/etc/containers/systemd/users", "XDG_CONFIG_HOME", ".config", "containers/systemd")
}

// recordDir is where we note what we wrote.
func (m *Manager) recordDir() (string, error) {
	return m.folder("/var/lib/gopack/units", "/var/lib/gopack/global-units", "XDG_STATE_HOME", ".local/state", "gopack/units")
}

// findFile looks for a unit's file without a manager's help, and returns "" if there is none.
func (m *Manager) findFile(name string) string {
	kind := "user"
	if m.Scope == System {
		kind = "system"
	}
	own, _ := m.unitDir()
	dirs := []string{own}
	for _, prefix := range []string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"} {
		dirs = append(dirs, filepath.Join(prefix, "systemd", kind))
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); fileattr.Taken(path) {
			return path
		}
	}
	return ""
}
