package units

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/program"
)

// notFound is the file state of a unit that has no file.
const notFound = "not-found"

// fileState is what `systemctl is-enabled` says. Unlike a unit's UnitFileState it is never stale.
func (m *Manager) fileState(name string) (state string, err error) {
	if !m.Online() {
		output, err := m.tool("systemctl", "is-enabled", "--", name)
		var exit *program.ExitError
		if state = strings.TrimSpace(output.Stdout); state != "" {
			return state, nil
		} else if errors.As(err, &exit) && strings.Contains(exit.Stderr, "No such file") {
			return notFound, nil
		}
		return "", fmt.Errorf("cannot tell whether %s is enabled: %w", name, err)
	}
	err = m.call("GetUnitFileState", name).Store(&state)
	if kind := errorName(err); kind == "org.freedesktop.DBus.Error.FileNotFound" || kind == busName+".NoSuchUnit" {
		return notFound, nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot tell whether %s is enabled: %w", name, err)
	}
	return state, nil
}

// PlanMasked decides whether to mask or unmask a unit, which need not exist.
func (m *Manager) PlanMasked(name string, want, force bool) (*module.Plan, error) {
	state, err := m.fileState(name)
	if err != nil || (want && state == "masked") || (!want && !strings.HasPrefix(state, "masked")) {
		return &module.Plan{}, err
	}
	if want {
		dir, err := m.unitDir()
		if info, statErr := os.Lstat(filepath.Join(dir, name)); err == nil && statErr == nil && info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot mask %s: the mask would replace its file in %s; disable the unit, or remove the file", name, dir)
		} else if err == nil && statErr == nil && !force {
			return nil, fmt.Errorf("cannot mask %s: it is a link in %s, such as an alias; mask the unit by its own name, or set `force: true`", name, dir)
		}
		return m.planLinks("mask", name, force), nil
	}
	plan := &module.Plan{Changed: true}
	plan.Apply = func() error {
		// A unit may be masked both for good and until the next boot.
		for _, masked := range []string{"masked", "masked-runtime"} {
			if state == masked {
				if _, err = m.changeLinks("unmask", name, masked == "masked-runtime", false); err != nil {
					return err
				}
				if state, err = m.fileState(name); err != nil {
					return err
				}
			}
		}
		if strings.HasPrefix(state, "masked") {
			return fmt.Errorf("cannot unmask %s: the mask is not in this scope's folder, but a package's or all users'", name)
		}
		return nil
	}
	return plan, nil
}

// PlanEnabled decides whether to enable or disable a unit.
func (m *Manager) PlanEnabled(u *Unit, want, force bool) (*module.Plan, error) {
	name := u.Name
	if want && u.text("UnitFileState") == "enabled" && m.hasLinks(name) {
		// The everyday case, in which the link bears out the property. Asking makes the manager walk all its folders.
		return &module.Plan{}, nil
	}
	state, err := m.fileState(name)
	if err == nil && state == "alias" {
		// Only where no manager has resolved it already.
		if target, linkErr := filepath.EvalSymlinks(m.findFile(name)); linkErr == nil {
			name = filepath.Base(target)
			state, err = m.fileState(name)
		}
	}
	if err != nil {
		return nil, err
	}
	if m.hasInitScript(name) && (state == "generated" || state == notFound) {
		switch links, _ := filepath.Glob("/etc/rc[2-5].d/S[0-9][0-9]" + stem(name)); {
		case want == (len(links) > 0):
			return &module.Plan{}, nil
		case want:
			return m.planLinks("enable", name, force), nil
		}
		return m.planLinks("disable", name, false), nil
	}
	if !want && state == "enabled" && m.Scope == User && !m.hasLinks(name) && (&Manager{Settings: Settings{Scope: Global}}).hasLinks(name) {
		m.Warn("%s stays enabled, as it is for all users; disable it with `scope: global`, or mask it.", name)
		return &module.Plan{}, nil
	}
	if want {
		return m.planEnable(u, name, state, force)
	}
	switch {
	case state == "enabled", state == notFound && m.hasLinks(name), state == "indirect" && (m.hasLinks(name) || m.anyAlso(m.unitText(u), "enabled")):
		return m.planLinks("disable", name, false), nil
	case state == notFound && !u.Running() && u.text("LoadState") != "loaded":
		m.Warn("There is no unit %s.", name)
	case state == "generated" && len(property[[]string](u.properties, "WantedBy")) > 0:
		m.Warn("%s is generated and cannot be disabled; change what it is made from, %s.", name, u.text("SourcePath"))
	}
	return &module.Plan{}, nil
}

func (m *Manager) planEnable(u *Unit, name, state string, force bool) (*module.Plan, error) {
	switch state {
	case notFound:
		if u.text("LoadState") != "loaded" || u.text("FragmentPath") != "" {
			return nil, NotFoundError(name)
		}
		return &module.Plan{}, nil
	case "masked", "masked-runtime":
		return nil, fmt.Errorf("cannot enable %s: it is masked; set `masked: false` too", name)
	case "generated":
		if len(property[[]string](u.properties, "WantedBy"))+len(property[[]string](u.properties, "RequiredBy")) == 0 && m.Online() {
			m.Warn("%s is generated and nothing starts it at boot; for a Quadlet, add an [Install] section to %s.", name, u.text("SourcePath"))
		}
		return &module.Plan{}, nil
	case "enabled", "static", "transient":
		return &module.Plan{}, nil
	}
	// What is left may or may not have links to make: indirect and linked units, and templates.
	text := m.unitText(u)
	needed := text == "" || len(installLinks(text)) > 0
	if isTemplate(name) && text != "" && len(assignments(text, "Install", "DefaultInstance")) == 0 && !strings.Contains(strings.Join(installLinks(text), " "), "@") {
		return nil, fmt.Errorf("cannot enable the template %s, which has no DefaultInstance=; name an instance, such as %s", name, instanceOf(name, "one"))
	}
	if !needed && !m.anyAlso(text, "disabled", "enabled-runtime") {
		return &module.Plan{}, nil
	}
	return m.planLinks("enable", name, force), nil
}

// anyAlso reports whether unit text names, in Also=, a unit that is in one of these file states.
func (m *Manager) anyAlso(text string, states ...string) bool {
	return slices.ContainsFunc(assignments(text, "Install", "Also"), func(other string) bool {
		state, _ := m.fileState(other)
		return slices.Contains(states, state)
	})
}

func (m *Manager) planLinks(verb, name string, force bool) *module.Plan {
	plan := &module.Plan{Changed: true}
	plan.Apply = func() (err error) {
		plan.Changed, err = m.changeLinks(verb, name, false, force)
		return err
	}
	return plan
}

// changeLinks enables, disables, masks or unmasks, and reloads if that changed anything.
func (m *Manager) changeLinks(verb, name string, runtime, force bool) (changed bool, err error) {
	// systemctl, not the manager, keeps an init script's links in step.
	if !m.Online() || (m.hasInitScript(name) && strings.HasSuffix(verb, "able")) {
		args := []string{verb, "--no-ask-password"}
		if runtime {
			args = append(args, "--runtime")
		}
		if force {
			args = append(args, "--force")
		}
		_, err = m.tool("systemctl", append(args, "--", name)...)
		changed = err == nil
	} else {
		args := []any{[]string{name}, runtime}
		if verb == "enable" || verb == "mask" {
			args = append(args, force)
		}
		call := m.call(strings.ToUpper(verb[:1])+verb[1:]+"UnitFiles", args...)
		if err = call.Err; err == nil && len(field[[][]any](call.Body, max(len(call.Body)-1, 0))) > 0 {
			changed, err = true, m.Reload()
		}
	}
	if err != nil {
		return changed, fmt.Errorf("cannot %s %s: %w", verb, name, err)
	}
	return changed, nil
}

func (m *Manager) hasInitScript(name string) bool {
	return m.Scope == System && strings.HasSuffix(name, ".service") && fileattr.Taken("/etc/init.d/"+stem(name))
}

// hasLinks reports whether the scope's own folder makes another unit want this one, or an instance of this template.
func (m *Manager) hasLinks(name string) bool {
	dir, _ := m.unitDir()
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if !entry.IsDir() || !isTemplate(name) {
			return entry.IsDir() && fileattr.Taken(filepath.Join(dir, entry.Name(), name))
		}
		links, _ := os.ReadDir(filepath.Join(dir, entry.Name()))
		return slices.ContainsFunc(links, func(link os.DirEntry) bool {
			return strings.HasPrefix(link.Name(), stem(name)) && filepath.Ext(link.Name()) == filepath.Ext(name)
		})
	})
}

// unitText returns a unit's file and drop-ins as one text, or "" if they cannot be read.
func (m *Manager) unitText(u *Unit) string {
	files := u.files()
	if files[0] == "" {
		files[0] = m.findFile(u.Name)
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
