package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// QuadletSearchDirs returns the folders that the scope's generator reads, the one that wins first.
func (s Scope) QuadletSearchDirs(h *host.Host) (dirs []string) {
	own, _ := s.QuadletDir(h)
	roots := []string{h.Path("/run/containers/systemd"), own, h.Path("/usr/share/containers/systemd")}
	if s != System {
		runtime, _ := h.RuntimeDir()
		users := h.Path("/etc/containers/systemd/users")
		roots = []string{runtime + "/containers/systemd", own, users + "/" + strconv.Itoa(h.UID), users}
	}
	for _, root := range roots {
		dirs = append(dirs, QuadletSubdirs(h, root)...)
	}
	return dirs
}

// QuadletSubdirs returns a folder, if it exists, and the folders in it that the generator reads too.
func QuadletSubdirs(h *host.Host, root string) (dirs []string) {
	users := h.Path("/etc/containers/systemd/users")
	// The last slash makes the walk follow a root that is a link.
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		path = filepath.Clean(path)
		ofOneUser := filepath.Dir(path) == users && strings.Trim(entry.Name(), "0123456789") == ""
		if path != filepath.Clean(root) && (path == users || ofOneUser || strings.HasSuffix(path, ".d")) {
			return fs.SkipDir
		}
		dirs = append(dirs, path)
		return nil
	})
	return dirs
}

// Generated is what the generator makes of some folders.
type Generated struct {
	// Units holds each service's text by its name.
	Units map[string]string
	log   string
}

// Messages returns what the generator said about one file.
func (g Generated) Messages(file string) []string { return messagesAbout(file, g.log) }

// Generate runs the generator on these folders in place of its own, and writes nothing.
func (m *Manager) Generate(dirs []string) (Generated, error) {
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return strings.Contains(dir, ":") || !fileattr.IsDir(dir) })
	command := host.Command{
		Argv: []string{quadletGenerator(m.Host, m.Scope), "-dryrun"}, Timeout: answerTimeout,
		Env: append(m.Host.SessionEnv(), "QUADLET_UNIT_DIRS="+strings.Join(dirs, ":")),
	}
	if m.Scope != System {
		command.Argv = append(command.Argv, "-user")
	}
	output, err := m.Host.Run(command)
	// Any file in the folders can make the generator fail, so the caller looks at the units that it needs.
	if err != nil && !errors.As(err, new(*host.ExitError)) {
		return Generated{}, fmt.Errorf("cannot run Quadlet's generator: %w", err)
	}
	generated := Generated{Units: map[string]string{}, log: output.Stderr}
	var name string
	var text strings.Builder
	for line := range strings.Lines(output.Stdout) {
		if header := strings.TrimSpace(line); strings.HasPrefix(header, "---") && strings.HasSuffix(header, ".service---") {
			name = filepath.Base(header[len("---") : len(header)-len("---")])
			text.Reset()
		} else if name != "" {
			text.WriteString(line)
			generated.Units[name] = text.String()
		}
	}
	return generated, nil
}

// ActiveSince returns when the unit last became active.
func (u *Unit) ActiveSince() time.Time {
	return timeOf(property[uint64](u.properties, "ActiveEnterTimestamp"))
}

// States returns the unit's state in two words, such as active/running.
func (u *Unit) States() string { return u.ActiveState + "/" + u.text("SubState") }

// JournalSince returns the last lines that were logged by a unit, or about it, since a time.
func (m *Manager) JournalSince(name string, since time.Time) []string {
	u, err := m.Unit(name)
	if err != nil {
		return nil
	}
	return m.journal(u, since)
}
