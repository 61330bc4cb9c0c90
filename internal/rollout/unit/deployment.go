package unit

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
	"gopack/internal/value"
)

// Deployment is the files that a Target should have, and the state that its unit should be in.
type Deployment struct {
	// Content is written as it is. Nil leaves the file alone.
	Content *string
	// Dropins lists all the drop-ins that are ours. Nil leaves them alone. Those that others wrote always stay.
	Dropins []Dropin
	// Mode is optional. Without it, a new file gets 0644 and an old one keeps its mode.
	Mode    fs.FileMode
	State   State
	Enabled *bool
	// Restart restarts a running unit although no file changes, because something that it uses has changed.
	Restart bool
	// Companions are other files that the unit reads. A change of one restarts the unit, and is undone with the rest.
	Companions []file.File
	// Fallback is optional. It is for a Quadlet's container, whose restart will take up another image or environment.
	Fallback *Fallback
}

// Dropin is one file in a unit's .d folder.
type Dropin struct{ Name, Content string }

// Planned is a planned Deployment.
type Planned struct {
	converge.Change
	// Unit is the unit that the files make, as it is now.
	Unit *systemd.Unit
	// Changed reports that a step counts as a change.
	Changed bool
}

// deployment is a Deployment with all that was observed and decided for it.
type deployment struct {
	Deployment
	*Target
	oldRecord, newRecord record
	edits                []edit
	diffs                []converge.Diff
	// oldText and text are the main file with its drop-ins, before and after the edits.
	oldText, text string
	// oldUnit and unit are the units that those texts make. They differ if a Quadlet renames its service.
	oldUnit, unit *systemd.Unit
	// running lists oldUnit, or its instances, if they run.
	running []string
	// removesUnit reports that the main file goes, and not only drop-ins.
	removesUnit bool
	// reload reports that the manager has to read the files again.
	reload bool
	// lostData holds the paths of the anonymous volumes that go when these units stop.
	lostData map[string][]string
	backup   backup
}

// Plan plans to write the files, reload systemd if they changed, restart the unit if it runs, and bring it to the
// wanted state. If systemd refuses the files or the unit fails, the old files and state are put back.
func (t *Target) Plan(wanted Deployment) (*Planned, error) {
	planned, err := (&deployment{Deployment: wanted, Target: t}).plan()
	return planned, t.withAdvice(err)
}

func (d *deployment) plan() (_ *Planned, err error) {
	if err := d.validate(); err != nil {
		return nil, err
	}
	var interrupted *backup
	if d.oldRecord, interrupted, err = d.readRecord(); err != nil {
		return nil, err
	}
	if interrupted != nil {
		return d.planRecovery(interrupted)
	}
	if err := d.planFiles(); err != nil {
		return nil, err
	}
	if err := d.observeUnits(); err != nil {
		return nil, err
	}
	enables, job, err := d.predict()
	if err != nil {
		return nil, err
	}
	before, after := value.NewDict(), value.NewDict()
	if enables {
		before.Set("enabled", !*d.Enabled)
		after.Set("enabled", *d.Enabled)
	}
	if IsChange(job) {
		before.Set("state", StateOf(d.unit))
		after.Set("state", cmp.Or(d.State, Restarted))
	}
	if after.Len() > 0 {
		d.diffs = append(d.diffs, converge.Diff{Before: before, After: after})
	}
	// Somebody may have deleted our file, and left the unit running or enabled.
	leftovers := d.removesUnit && (len(d.running) > 0 || d.hasLinks())
	undoable := len(d.edits) > 0 || d.reload || enables || leftovers
	planned := &Planned{Unit: d.unit, Changed: undoable || IsChange(job) || (d.Restart && len(d.running) > 0)}
	if d.isQuadlet() && (d.reload || d.Restart || d.State == Stopped || d.State == Restarted || d.removesUnit) {
		d.lostData = d.warnOfLostData()
	}
	planned.Diffs, planned.Steps = d.diffs, append(d.fallbackSteps(), d.steps(planned.Changed, undoable, job != nil)...)
	return planned, nil
}

func (d *deployment) steps(changed, undoable, waits bool) []converge.Step {
	if !changed && !waits && d.newRecord.equal(d.oldRecord) {
		return nil
	}
	// The step's Undo is made from what this first step finds.
	prepare := converge.Step{Effect: converge.Passive, Do: func() error { return d.withAdvice(d.prepare()) }}
	apply := converge.Step{Do: func() error {
		switch err := d.withAdvice(d.apply()); {
		case err != nil && d.Restart && !undoable && !d.noJobYet:
			// There are no old files to go back to.
			return converge.LeftChanged(err)
		case err != nil || changed:
			return err
		}
		return converge.ErrUnchanged
	}}
	if undoable {
		apply.Undo = d.undoer().Saving(&d.backup)
	} else if !changed {
		// It records files that were right already as ours, or waits for a start. That is no change, but needs the lock.
		apply.Effect = converge.MayChange
	}
	return []converge.Step{prepare, apply}
}

// prepare fails for a user who could not write the record, before there is anything to undo.
func (d *deployment) prepare() error {
	dir := filepath.Dir(d.recordPath)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, err)
	}
	d.noJobYet = true
	return d.takeBackup()
}

// planRecovery plans to undo what release 0.1 began. That release did not save the name of the new unit.
func (d *deployment) planRecovery(interrupted *backup) (*Planned, error) {
	u, err := d.manager.Unit(systemd.ServiceOf(d.Name, d.textAfter(nil)))
	if err == nil && (u.Name == interrupted.Unit || filepath.Base(u.SourcePath) == d.Name) {
		interrupted.NewUnit = u.Name
	}
	return &Planned{Unit: u, Changed: true, Change: converge.Change{Interrupted: d.undoer().Saving(interrupted)}}, err
}

func (d *deployment) observeUnits() (err error) {
	m, name, oldName := d.manager, systemd.ServiceOf(d.Name, d.text), systemd.ServiceOf(d.Name, d.oldText)
	if d.removesUnit {
		name = oldName
	}
	if d.unit, err = m.Unit(name); err != nil {
		return err
	}
	installs := d.Content != nil && d.State != Absent
	if installs && d.unit.Name != name {
		return fmt.Errorf("%s is an alias of %s; name that unit, or choose another name", name, d.unit.Name)
	}
	if d.oldUnit = d.unit; oldName != name && strings.TrimSpace(d.oldText) != "" && (installs || fileattr.Exists(d.Path)) {
		if d.oldUnit, err = m.Unit(oldName); err != nil {
			return err
		}
	}
	if d.oldUnit.Running() {
		d.running = []string{d.oldUnit.Name}
	} else if systemd.IsTemplate(d.oldUnit.Name) && m.Online() {
		d.running, err = m.RunningInstances(d.oldUnit.Name)
	}
	// Another tool may have left files that the manager has not read.
	d.reload = d.reload || (installs && d.unit.Missing())
	return err
}

// predict tells whether the unit's links will change, and which job it will need. The job is not for running.
func (d *deployment) predict() (enables bool, job *converge.Step, err error) {
	if d.State == Absent {
		return false, nil, nil
	}
	if err := d.checkQuadlet(); err != nil {
		return false, nil, err
	}
	if !d.reload {
		links, err := d.planEnabled(d.unit)
		if err == nil {
			job, err = PlanState(d.manager, d.unit, d.State)
		}
		return links != nil, job, err
	}
	// The manager does not have the new files yet, so we decide from their text.
	if d.State != "" {
		err = d.manager.CheckRunnable(d.unit.Name)
	}
	if d.manager.Online() && (len(d.running) > 0 || (d.State != "" && d.State != Stopped)) {
		job = &converge.Step{}
	}
	if d.Enabled != nil && !d.isQuadlet() && *d.Enabled != isEnabled(d.manager, d.unit.Name) {
		textIsKnown := d.Content != nil || fileattr.Exists(d.Path)
		enables = !*d.Enabled || !textIsKnown || len(systemd.InstallLinks(d.text)) > 0
	}
	return enables, job, err
}

func (d *deployment) hasLinks() bool {
	return !d.isQuadlet() && d.manager.Scope.HasLinks(d.manager.Host, d.unit.Name)
}

func (d *deployment) planEnabled(u *systemd.Unit) (*converge.Step, error) {
	if d.Enabled == nil || d.isQuadlet() {
		return nil, nil
	}
	if *d.Enabled && d.Content != nil && len(systemd.InstallLinks(d.text))+len(systemd.Assignments(d.text, "Install", "Also")) == 0 {
		d.manager.Warn("%s cannot start at boot by itself: its content has no [Install] section with WantedBy=.", d.Name)
	}
	return PlanEnabled(d.manager, u, *d.Enabled, false)
}
