package unit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/engine/systemd"
)

// checkQuadlet refuses what the generator cannot do.
func (d *deployment) checkQuadlet() error {
	if !d.isQuadlet() {
		return nil
	}
	if err := d.checkGenerator(); err != nil {
		return fmt.Errorf("cannot install %s: %w", d.Name, err)
	}
	// Only the generator can enable a Quadlet's service, and it goes by the [Install] section.
	atBoot := slices.ContainsFunc(systemd.InstallLinks(d.text), func(link string) bool { return !strings.HasPrefix(link, "Alias=") })
	switch {
	case d.Enabled == nil || *d.Enabled == atBoot:
		return nil
	case atBoot:
		return fmt.Errorf("cannot disable %s: a Quadlet starts at boot while it has an [Install] section; take that out", d.Name)
	}
	return fmt.Errorf("cannot enable %s: a Quadlet starts at boot only by its [Install] section; add one with WantedBy=default.target", d.Name)
}

func (d *deployment) checkGenerator() error {
	m := d.manager
	if m.Online() && !systemd.HasQuadlet(m.Host, m.Scope) {
		return fmt.Errorf("systemd has no podman-%s-generator: Quadlet files need Podman 4.4 or later", m.Scope.Kind())
	}
	if len(d.Dropins) == 0 {
		return nil
	}
	// The generator of Podman 4 ignores drop-ins, and does not say so.
	version, err := systemd.QuadletVersion(m.Host, m.Scope)
	if !strings.HasPrefix(version, "4.") {
		return err
	}
	return fmt.Errorf("drop-ins for a Quadlet need Podman 5 or later, and this host's Quadlet is that of Podman %s; "+
		"put their lines in `content`, or give systemd's own keys as drop-ins of %s", version, d.unit.Name)
}

// checkLoaded fails if systemd refuses the new files, and warns about what it ignores in them.
func (d *deployment) checkLoaded() error {
	m, name := d.manager, d.unit.Name
	if systemd.IsTemplate(name) {
		name = systemd.InstanceOf(name, "i")
	}
	u, err := m.Unit(name)
	switch {
	case err != nil:
		return err
	case d.isQuadlet() && (!m.Online() || d.State == Absent):
		return nil
	case d.isQuadlet() && (u.Missing() || filepath.Base(u.SourcePath) != d.Name):
		return d.notGenerated(u)
	case u.Missing() && d.State != Absent:
		m.Warn("There is no unit %s yet for these drop-ins.", name)
		return nil
	}
	if err := m.LoadError(u); err != nil {
		return err
	}
	files := u.Files()
	if !m.Online() {
		files = []string{m.FindFile(d.Name)}
		for _, e := range d.edits {
			files = append(files, e.Path)
		}
	}
	messages := m.Verify(d.unit.Name, files)
	if !m.Online() && slices.ContainsFunc(messages, func(message string) bool {
		return strings.HasSuffix(message, "Refusing.") || strings.Contains(message, "Invalid section header")
	}) {
		return fmt.Errorf("systemd cannot load %s:%s", d.Name, systemd.Indented(messages))
	}
	for _, message := range messages {
		m.Warn("%s", message)
	}
	return nil
}

// notGenerated explains why a unit does not come from our Quadlet.
func (d *deployment) notGenerated(u *systemd.Unit) error {
	if !u.Missing() && !strings.Contains(u.FragmentPath, "/generator") {
		return fmt.Errorf("%s would make %s, but %s hides that; remove it, or choose another name", d.Name, u.Name, u.FragmentPath)
	}
	messages := d.manager.QuadletMessages(d.Name)
	if len(messages) == 0 {
		messages = []string{"its generator does not read " + filepath.Dir(d.Path) + ", or does not know this kind of file"}
	}
	return fmt.Errorf("the Quadlet %s made no %s:%s", d.Path, u.Name, systemd.Indented(messages))
}
