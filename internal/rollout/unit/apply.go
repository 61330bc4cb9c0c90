package unit

import (
	"errors"
	"path"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
)

func (d *deployment) apply() error {
	switch {
	case d.State == Absent && len(d.edits) == 0 && !d.removesUnit:
		return d.writeRecord()
	case d.removesUnit:
		return d.remove()
	}
	if err := d.install(); err != nil {
		return err
	}
	u, err := d.manager.Unit(d.unit.Name)
	if err == nil {
		err = do(d.planEnabled(u))
	}
	if err != nil {
		return err
	}
	return d.bringToState(u)
}

// do runs a step that was planned just now, if there is one.
func do(step *converge.Step, err error) error {
	if step == nil || err != nil {
		return err
	}
	if err := step.Do(); !errors.Is(err, converge.ErrUnchanged) {
		return err
	}
	return nil
}

func (d *deployment) remove() error {
	m, name := d.manager, d.unit.Name
	if err := d.run(systemd.Stop, d.running...); err != nil {
		return err
	}
	if !d.isQuadlet() {
		// Disabling a template also disables its instances.
		if state, _ := m.FileState(name); state == "enabled" || state == "indirect" || d.hasLinks() {
			if _, err := m.ChangeLinks(systemd.LinkChange{Verb: "disable", Name: name}); err != nil {
				return err
			}
		}
	}
	if err := d.writeFiles(); err != nil {
		return err
	}
	for _, name := range append([]string{name}, d.running...) {
		m.ResetFailed(name)
	}
	return m.Reload()
}

func (d *deployment) renamed() bool { return d.oldUnit.Name != d.unit.Name }

// install writes the files and has the manager read them.
func (d *deployment) install() error {
	m := d.manager
	if d.renamed() {
		if err := d.run(systemd.Stop, d.running...); err != nil {
			return err
		}
	}
	// systemd can find the links of the old [Install] section only while that is still in the file.
	relink := d.backup.Enabled && d.backup.Relink
	if relink {
		if err := setEnabled(m, d.unit.Name, false); err != nil {
			return err
		}
	}
	if err := d.writeFiles(); err != nil {
		return err
	}
	if d.reload || d.unit.NeedDaemonReload {
		if err := m.Reload(); err != nil {
			return err
		}
		if err := d.checkLoaded(); err != nil {
			return err
		}
	}
	if relink && d.Enabled == nil {
		return setEnabled(m, d.unit.Name, true)
	}
	return nil
}

func (d *deployment) bringToState(u *systemd.Unit) error {
	m := d.manager
	if d.reload {
		// Earlier failures came from other content, and must not count towards the start limit.
		m.ResetFailed(u.Name)
	}
	if (d.reload || d.Restart) && len(d.running) > 0 && d.State != Stopped {
		switch kind := path.Ext(u.Name); {
		case kind == ".slice" || kind == ".scope" || kind == ".device" || kind == ".target":
			// The reload is enough for these, and a restart would stop all the units in them.
		case u.RefuseManualStop || u.RefuseManualStart:
			m.Warn("%s refuses to be restarted by hand, so it runs on with its old settings.", u.Name)
		case d.renamed() && !systemd.IsTemplate(u.Name):
			return d.run(systemd.Start, u.Name)
		default:
			for _, name := range d.running {
				if err := d.restart(name); err != nil {
					return err
				}
			}
			if kind == ".socket" {
				// Stopping the socket's service has also stopped the units that need that service.
				return d.startStopped(d.backup.Dependents)
			}
			return nil
		}
	}
	if d.State == Absent {
		return nil
	}
	job, err := PlanState(m, u, d.State)
	d.noJobYet = d.noJobYet && job == nil
	return do(job, err)
}
