package unit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
)

// PlanMasked returns the step that masks or unmasks a unit, or nil. The unit need not exist.
func PlanMasked(m *systemd.Manager, name string, want, force bool) (*converge.Step, error) {
	state, err := m.FileState(name)
	switch {
	case err != nil, want && state == "masked", !want && !strings.HasPrefix(state, "masked"):
		return nil, err
	case !want:
		return &converge.Step{Do: func() error { return unmask(m, name, state) }}, nil
	}
	dir, err := m.Scope.UnitDir(m.Host)
	if err != nil {
		return nil, err
	}
	if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot mask %s: the mask would replace its file in %s; disable the unit, or remove the file", name, dir)
	} else if err == nil && !force {
		return nil, fmt.Errorf("cannot mask %s: it is a link in %s, such as an alias; mask the unit by its own name, or set `force: true`", name, dir)
	}
	return linkStep(m, "mask", name, force), nil
}

func unmask(m *systemd.Manager, name, state string) (err error) {
	// A unit can have two masks: a permanent one, and one until the next boot.
	for _, masked := range []string{"masked", "masked-runtime"} {
		if state != masked {
			continue
		}
		if _, err = m.ChangeLinks(systemd.LinkChange{Verb: "unmask", Name: name, Runtime: masked == "masked-runtime"}); err != nil {
			return err
		}
		if state, err = m.FileState(name); err != nil {
			return err
		}
	}
	if strings.HasPrefix(state, "masked") {
		return fmt.Errorf("cannot unmask %s: the mask is not in this scope's folder, but a package's or all users'", name)
	}
	return nil
}

// PlanEnabled returns the step that enables or disables a unit, or nil.
func PlanEnabled(m *systemd.Manager, u *systemd.Unit, want, force bool) (*converge.Step, error) {
	name := u.Name
	if want && u.UnitFileState == "enabled" && m.Scope.HasLinks(m.Host, name) {
		// This is the usual case, and the link confirms the property. FileState is slow, because it reads all unit folders.
		return nil, nil
	}
	state, err := m.FileState(name)
	if err == nil && state == "alias" {
		// No manager runs, or it would have resolved the alias.
		if target, linkErr := filepath.EvalSymlinks(m.FindFile(name)); linkErr == nil {
			name = filepath.Base(target)
			state, err = m.FileState(name)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case m.HasInitScript(name) && (state == "generated" || state == systemd.NotFound):
		return planInitScript(m, name, want, force), nil
	case want:
		return planEnable(m, u, name, state, force)
	}
	return planDisable(m, u, name, state), nil
}

func planInitScript(m *systemd.Manager, name string, want, force bool) *converge.Step {
	switch links, _ := filepath.Glob(m.Host.Path("/etc/rc[2-5].d/S[0-9][0-9]" + systemd.Stem(name))); {
	case want == (len(links) > 0):
		return nil
	case want:
		return linkStep(m, "enable", name, force)
	}
	return linkStep(m, "disable", name, false)
}

func planDisable(m *systemd.Manager, u *systemd.Unit, name, state string) *converge.Step {
	switch linked := m.Scope.HasLinks(m.Host, name); {
	case state == "enabled" && m.Scope == systemd.User && !linked && systemd.Global.HasLinks(m.Host, name):
		m.Warn("%s stays enabled, as it is for all users; disable it with `scope: global`, or mask it.", name)
	case state == "enabled", state == systemd.NotFound && linked, state == "indirect" && (linked || anyAlso(m, m.UnitText(u), "enabled")):
		return linkStep(m, "disable", name, false)
	case state == systemd.NotFound && !u.Running() && u.LoadState != "loaded":
		m.Warn("There is no unit %s.", name)
	case state == "generated" && len(u.Related("WantedBy")) > 0:
		m.Warn("%s is generated and cannot be disabled; change what it is made from, %s.", name, u.SourcePath)
	}
	return nil
}

func planEnable(m *systemd.Manager, u *systemd.Unit, name, state string, force bool) (*converge.Step, error) {
	switch state {
	case systemd.NotFound:
		if u.LoadState != "loaded" || u.FragmentPath != "" {
			return nil, NotFoundError(name)
		}
		return nil, nil
	case "masked", "masked-runtime":
		return nil, fmt.Errorf("cannot enable %s: it is masked; set `masked: false` too", name)
	case "generated":
		if len(u.Related("WantedBy", "RequiredBy")) == 0 && m.Online() {
			m.Warn("%s is generated and nothing starts it at boot; for a Quadlet, add an [Install] section to %s.", name, u.SourcePath)
		}
		return nil, nil
	case "enabled", "static", "transient":
		return nil, nil
	}
	// For indirect units, linked units and templates, only the text tells whether there are links to make.
	text := m.UnitText(u)
	links := systemd.InstallLinks(text)
	switch {
	case text == "":
	case systemd.IsTemplate(name) && len(systemd.Assignments(text, "Install", "DefaultInstance")) == 0 && !strings.Contains(strings.Join(links, " "), "@"):
		return nil, fmt.Errorf("cannot enable the template %s, which has no DefaultInstance=; name an instance, such as %s", name, systemd.InstanceOf(name, "one"))
	case len(links) == 0 && !anyAlso(m, text, "disabled", "enabled-runtime"):
		return nil, nil
	}
	return linkStep(m, "enable", name, force), nil
}

// anyAlso reports whether one of the units in the text's Also= has one of these file states.
func anyAlso(m *systemd.Manager, text string, states ...string) bool {
	return slices.ContainsFunc(systemd.Assignments(text, "Install", "Also"), func(other string) bool {
		state, _ := m.FileState(other)
		return slices.Contains(states, state)
	})
}

func linkStep(m *systemd.Manager, verb, name string, force bool) *converge.Step {
	return &converge.Step{Do: func() error {
		switch changed, err := m.ChangeLinks(systemd.LinkChange{Verb: verb, Name: name, Force: force}); {
		case changed:
			return converge.LeftChanged(err)
		case err != nil:
			return err
		}
		return converge.ErrUnchanged
	}}
}

// isEnabled is false for a file that systemd cannot read, which has no links.
func isEnabled(m *systemd.Manager, name string) bool {
	state, _ := m.FileState(name)
	return state == "enabled"
}

// setEnabled enables or disables a unit, unless that is done already.
func setEnabled(m *systemd.Manager, name string, enabled bool) (err error) {
	if isEnabled(m, name) != enabled {
		_, err = m.ChangeLinks(systemd.LinkChange{Verb: map[bool]string{true: "enable", false: "disable"}[enabled], Name: name})
	}
	return err
}
