package units

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/value"
)

// lockPatience is how long one play waits for another that is changing the same unit.
const lockPatience = 15 * time.Minute

// Deployed is a planned Deployment.
type Deployed struct {
	*module.Plan
	// Path is the file's, and Unit is the unit that it makes, as it is now.
	Path string
	Unit *Unit
}

// deployment is a Deployment with all that was observed and decided for it.
type deployment struct {
	Deployment
	*Manager
	path, recordPath string
	isQuadlet        bool
	// had is the record as found, and owned is the one to leave.
	had, owned record
	edits      []edit
	// main is the file as it will be. text is it with its drop-ins, and oldText is the same as found.
	main          file
	text, oldText string
	// unit is the unit that the files will make, and old the one that they made. A Quadlet can rename its service.
	unit, old *Unit
	// running is the old unit, or its instances, if they run.
	running []string
	// reload says that the manager does not have the files as they will be.
	reload bool
}

// Deploy plans to write the files, reload if they changed, restart the unit if it runs, and bring it to the
// state asked for. If systemd refuses the files or the unit fails, Apply puts the old files and state back.
func (m *Manager) Deploy(wanted Deployment) (*Deployed, error) {
	d, plan, err := m.planDeployment(wanted)
	if err != nil {
		return nil, err
	}
	// A lock that is there is another play's to wait for, or a killed one's to clear.
	if plan.Apply != nil || fileattr.Taken(d.recordPath+".lock") {
		plan.Apply = func() error {
			if err := os.MkdirAll(filepath.Dir(d.recordPath), 0o755); err != nil {
				return m.withAdvice(err)
			}
			lock, err := safefile.Acquire(d.recordPath+".lock", lockPatience)
			if err != nil {
				return m.withAdvice(err)
			}
			defer lock.Release()
			// Another play may have been at work since we looked.
			_, fresh, err := m.planDeployment(wanted)
			if err != nil {
				return err
			}
			if plan.Changed, plan.Diffs = fresh.Changed, fresh.Diffs; fresh.Apply == nil {
				return nil
			}
			return fresh.Apply()
		}
	}
	return &Deployed{Plan: plan, Path: d.path, Unit: d.unit}, nil
}

func (m *Manager) withAdvice(err error) error {
	if errors.Is(err, os.ErrPermission) && m.Scope != User {
		return fmt.Errorf("%w (%s units need `become: true`)", err, m.Scope)
	}
	return err
}

func (m *Manager) planDeployment(wanted Deployment) (*deployment, *module.Plan, error) {
	d := &deployment{Deployment: wanted, Manager: m}
	for _, step := range []func() error{d.validate, d.locate, d.planFiles, d.observeUnits} {
		if err := step(); err != nil {
			return nil, nil, m.withAdvice(err)
		}
	}
	plan, err := d.plan()
	return d, plan, err
}

func (d *deployment) observeUnits() (err error) {
	name, oldName := ServiceOf(d.Name, d.text), ServiceOf(d.Name, d.oldText)
	if d.had.Undo != nil {
		oldName = d.had.Undo.Unit
	}
	if d.removesUnit() {
		name = oldName
	}
	if d.unit, err = d.Unit(name); err != nil {
		return err
	}
	if d.Content != nil && d.State != Absent && d.unit.Name != name {
		return fmt.Errorf("%s is an alias of %s; name that unit, or choose another name", name, d.unit.Name)
	}
	if d.old = d.unit; oldName != name && d.main.Exists && strings.TrimSpace(d.oldText) != "" {
		if d.old, err = d.Unit(oldName); err != nil {
			return err
		}
	}
	if d.old.Running() {
		d.running = []string{d.old.Name}
	} else if isTemplate(d.old.Name) && d.Online() {
		d.running, err = d.runningInstances(d.old.Name)
	}
	// A killed run, or another tool, may have left files that the manager has not read.
	d.reload = d.reload || d.had.Undo != nil || (d.Content != nil && d.State != Absent && d.unit.Missing())
	return err
}

// removesUnit reports that the unit's own file goes, and not only drop-ins.
func (d *deployment) removesUnit() bool {
	return d.State == Absent && !d.main.Exists && (d.had.Main || slices.ContainsFunc(d.edits, func(e edit) bool { return e.to.Path == d.path }))
}

// runState is the state that the task asks of the running unit.
func (d *deployment) runState() State {
	if d.State == Absent {
		return ""
	}
	return d.State
}

func (d *deployment) plan() (*module.Plan, error) {
	plan := &module.Plan{Changed: len(d.edits) > 0 || d.reload || (d.Restart && len(d.running) > 0)}
	for _, e := range d.edits {
		plan.Diffs = append(plan.Diffs, e.diff())
	}
	if d.State == Absent {
		// Somebody may have deleted our file and left the rest.
		plan.Changed = plan.Changed || (d.removesUnit() && (len(d.running) > 0 || (!d.isQuadlet && d.hasLinks(d.unit.Name))))
		if plan.Changed || d.had.asFile(d.recordPath).Exists {
			plan.Apply = d.apply
		}
		return plan, nil
	}
	if err := d.checkQuadlet(); err != nil {
		return nil, err
	}
	enabling, starting, err := d.predict()
	if err != nil {
		return nil, err
	}
	before, after := value.NewDict(), value.NewDict()
	if enabling.Changed {
		before.Set("enabled", !*d.Enabled)
		after.Set("enabled", *d.Enabled)
	}
	if starting.Changed {
		before.Set("state", d.unit.State())
		after.Set("state", cmp.Or(d.State, Restarted))
	}
	if after.Len() > 0 {
		plan.Changed, plan.Diffs = true, append(plan.Diffs, module.Diff{Before: before, After: after})
	}
	// Files that are right already become ours too, which is no change to report.
	if plan.Changed || starting.Apply != nil || !d.owned.asFile(d.recordPath).same(d.had.asFile(d.recordPath)) {
		plan.Apply = d.apply
	}
	return plan, nil
}

// predict tells what the unit will need. While the manager lacks its new files, that goes by the present state.
func (d *deployment) predict() (enabling, starting *module.Plan, err error) {
	if !d.reload {
		if enabling, err = d.planEnabled(d.unit); err == nil {
			starting, err = d.PlanState(d.unit, d.State)
		}
		return enabling, starting, err
	}
	enabling, starting = &module.Plan{}, &module.Plan{}
	if d.State != "" {
		err = d.checkRunnable(d.unit.Name)
	}
	starting.Changed = d.Online() && (len(d.running) > 0 || (d.State != "" && d.State != Stopped))
	if d.Enabled != nil && !d.isQuadlet {
		enabling.Changed = *d.Enabled != d.isEnabled() && (!*d.Enabled || !d.main.Exists || len(installLinks(d.text)) > 0)
	}
	return enabling, starting, err
}

func (d *deployment) isEnabled() bool {
	state, _ := d.fileState(d.unit.Name)
	return state == "enabled"
}

func (d *deployment) planEnabled(u *Unit) (*module.Plan, error) {
	if d.Enabled == nil || d.isQuadlet {
		return &module.Plan{}, nil
	}
	if *d.Enabled && d.Content != nil && len(installLinks(d.text))+len(assignments(d.text, "Install", "Also")) == 0 {
		d.Warn("%s cannot start at boot by itself: its content has no [Install] section with WantedBy=.", d.Name)
	}
	return d.PlanEnabled(u, *d.Enabled, false)
}

// checkQuadlet refuses what the generator cannot give. It alone enables a Quadlet's service, by the file's [Install].
func (d *deployment) checkQuadlet() error {
	if !d.isQuadlet {
		return nil
	}
	generator, err := d.quadletGenerator()
	if err != nil && d.Online() {
		return fmt.Errorf("cannot install %s: %w", d.Name, err)
	}
	if err == nil && len(d.Dropins) > 0 {
		if err := d.checkQuadletDropins(generator, d.unit.Name); err != nil {
			return fmt.Errorf("cannot install %s: %w", d.Name, err)
		}
	}
	atBoot := slices.ContainsFunc(installLinks(d.text), func(link string) bool { return !strings.HasPrefix(link, "Alias=") })
	switch {
	case d.Enabled == nil || *d.Enabled == atBoot:
		return nil
	case atBoot:
		return fmt.Errorf("cannot disable %s: a Quadlet starts at boot while it has an [Install] section; take that out", d.Name)
	}
	return fmt.Errorf("cannot enable %s: a Quadlet starts at boot only by its [Install] section; add one with WantedBy=default.target", d.Name)
}
