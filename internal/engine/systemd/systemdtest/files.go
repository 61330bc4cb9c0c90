package systemdtest

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"gopack/internal/engine/systemd"
	"gopack/internal/host/fileattr"
)

// unit loads a unit when it is first asked for, as systemd does. Only a reload runs the generator.
func (m *Manager) unit(name string) *unit {
	if m.units[name] == nil {
		m.units[name] = &unit{properties: map[string]any{"Id": name}}
		m.units[name].setState("inactive")
		m.load(name, "")
	}
	return m.units[name]
}

func (m *Manager) reload() {
	sources := map[string]string{}
	for _, dir := range m.QuadletDirs {
		for _, path := range glob(dir + "/*") {
			if systemd.IsQuadlet(path) && systemd.HasQuadlet(m.host.Host, m.scope) {
				name := systemd.ServiceOf(filepath.Base(path), read(path))
				sources[name] = path
				m.unit(name)
			}
		}
	}
	for name := range m.units {
		m.load(name, sources[name])
	}
}

// load reads a unit's files. quadlet is the path of the Quadlet that makes it, or "". A service must have an ExecStart.
func (m *Manager) load(name, quadlet string) {
	path, state := m.find(name), "loaded"
	dropins := glob(m.dir + "/" + name + ".d/*.conf")
	text := read(append([]string{path}, dropins...)...)
	if path != "" {
		// A unit file hides the generated one.
		quadlet = ""
	}
	switch {
	case m.fileState(name) == "masked":
		state = "masked"
	case quadlet != "":
		path, text = m.host.Path("/run/systemd/generator/"+name), read(append([]string{quadlet}, glob(quadlet+".d/*.conf")...)...)
	case path == "":
		state = "not-found"
	case filepath.Ext(name) == ".service" && len(systemd.Assignments(text, "Service", "ExecStart")) == 0:
		state = "bad-setting"
	}
	m.units[name].text = text
	maps.Copy(m.units[name].properties, map[string]any{
		"LoadState": state, "FragmentPath": path, "SourcePath": quadlet, "DropInPaths": dropins,
		"UnitFileState": m.fileState(name), "CanReload": strings.Contains(text, "ExecReload="),
	})
}

func (m *Manager) unitDirs() []string {
	return []string{m.dir, m.host.Path("/usr/lib/systemd/" + string(m.scope))}
}

// find returns the path of a unit's file or of its template, or "".
func (m *Manager) find(name string) string {
	before, _, _ := strings.Cut(name, "@")
	for _, dir := range m.unitDirs() {
		for _, path := range []string{dir + "/" + name, dir + "/" + before + "@" + filepath.Ext(name)} {
			if fileattr.Taken(path) {
				return path
			}
		}
	}
	return ""
}

// fileState is "" for a unit with no file.
func (m *Manager) fileState(name string) string {
	path := m.find(name)
	switch target, _ := os.Readlink(path); {
	case path == "":
		return ""
	case target == os.DevNull:
		return "masked"
	case m.scope.HasLinks(m.host.Host, name):
		return "enabled"
	case len(systemd.InstallLinks(read(path))) == 0:
		return "static"
	}
	return "disabled"
}

// changeLinks returns one row for each link that changed.
func (m *Manager) changeLinks(verb, name string) (changes []struct{ Verb, Link, Target string }) {
	m.calls = append(m.calls, verb+" "+name)
	links, target := []string{m.dir + "/" + name}, os.DevNull
	if verb == "enable" || verb == "disable" {
		links, target = nil, m.find(name)
		for _, wanting := range systemd.Assignments(read(target), "Install", "WantedBy") {
			links = append(links, m.dir+"/"+wanting+".wants/"+name)
		}
	}
	for _, link := range links {
		var err error
		if verb == "disable" || verb == "unmask" {
			err = os.Remove(link)
		} else {
			err = errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
		}
		if err == nil {
			changes = append(changes, struct{ Verb, Link, Target string }{verb, link, target})
		}
	}
	return changes
}

func (m *Manager) listFiles(pattern string) (files []struct{ Path, State string }) {
	for _, dir := range m.unitDirs() {
		for _, path := range glob(dir + "/" + pattern) {
			files = append(files, struct{ Path, State string }{path, m.fileState(filepath.Base(path))})
		}
	}
	return files
}

func glob(pattern string) []string {
	paths, _ := filepath.Glob(pattern)
	return paths
}

// read returns the files as one text. A missing file is empty.
func read(paths ...string) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		content, _ := os.ReadFile(path)
		texts[i] = string(content)
	}
	return strings.Join(texts, "\n")
}
