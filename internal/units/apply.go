package units

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopack/internal/host/fileattr"
)

// ErrNotRestored is wrapped by the error for a failed Deployment that left something changed.
var ErrNotRestored = errors.New("the old state could not be put back")

// transaction is a deployment under way.
type transaction struct {
	*deployment
	undo *undo
	// disturbed says that a unit may no longer run as it did.
	disturbed bool
	// untouched has the invocation of each unit that is known to run on the old files.
	untouched map[string]string
}

func (d *deployment) apply() error {
	t := &transaction{deployment: d, disturbed: d.had.Undo != nil, untouched: map[string]string{}}
	if err := t.begin(); err != nil {
		return d.withAdvice(err)
	}
	work := t.install
	if d.removesUnit() {
		work = t.remove
	}
	failure := work()
	if failure == nil {
		return d.owned.asFile(d.recordPath).put()
	}
	if err := t.rollBack(); err != nil {
		return fmt.Errorf("%w\nThen %w: %v", d.withAdvice(failure), ErrNotRestored, err)
	}
	if len(t.undo.Files) > 0 {
		return fmt.Errorf("%w\nThe files and the unit's state were put back as they were", d.withAdvice(failure))
	}
	return failure
}

// begin notes how things stand. After a kill the older note holds: it is the last state known to have worked.
func (t *transaction) begin() error {
	if t.undo = t.had.Undo; t.undo == nil {
		t.undo = &undo{Unit: t.old.Name, Running: t.running, Enabled: !t.isQuadlet && t.isEnabled(), Record: t.had}
		seen := map[string]bool{}
		for _, name := range t.running {
			t.undo.Dependents = append(t.undo.Dependents, t.runningDependents(name, seen)...)
			if u, err := t.Unit(name); err == nil && u.up() {
				t.untouched[name] = u.invocation()
			}
		}
	}
	for _, e := range t.edits {
		if !slices.ContainsFunc(t.undo.Files, func(f file) bool { return f.Path == e.from.Path }) {
			t.undo.Files = append(t.undo.Files, e.from)
		}
	}
	if !t.reload && !t.Restart {
		return nil
	}
	meanwhile := record{
		Main:     t.had.Main || t.owned.Main || t.removesUnit(),
		Dropins:  slices.Concat(t.had.Dropins, t.owned.Dropins),
		Together: t.had.Together || t.owned.Together,
		Undo:     t.undo,
	}
	return meanwhile.asFile(t.recordPath).put()
}

func (t *transaction) writeFiles() error {
	for _, e := range t.edits {
		if err := e.to.put(); err != nil {
			return err
		}
	}
	// What a killed run began may be no part of this task.
	for _, f := range t.undo.Files {
		if !fileattr.Taken(f.Path) {
			if err := (file{Path: f.Path}).put(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *transaction) run(verb Verb, names ...string) error {
	for _, name := range names {
		t.disturbed = true
		if err := t.Run(verb, name); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) remove() error {
	if err := t.run(Stop, t.running...); err != nil {
		return err
	}
	if err := t.setLinks(false); err != nil {
		return err
	}
	if err := t.writeFiles(); err != nil {
		return err
	}
	for _, name := range append([]string{t.unit.Name}, t.undo.Running...) {
		t.ResetFailed(name)
	}
	return t.Reload()
}

// setLinks enables or disables the unit, if it is not so already. Disabling a template takes its instances along.
func (t *transaction) setLinks(enabled bool) error {
	state, err := t.fileState(t.unit.Name)
	switch {
	case t.isQuadlet:
		return nil
	case err != nil:
	case enabled && state != "enabled":
		_, err = t.changeLinks("enable", t.unit.Name, false, false)
	case !enabled && (state == "enabled" || (t.removesUnit() && (state == "indirect" || t.hasLinks(t.unit.Name)))):
		_, err = t.changeLinks("disable", t.unit.Name, false, false)
	}
	return err
}

func (t *transaction) install() error {
	renamed := t.old.Name != t.unit.Name
	if renamed {
		if err := t.run(Stop, t.running...); err != nil {
			return err
		}
	}
	// Links that the old [Install] made can only be found while it is there.
	relink := t.undo.Enabled && (t.had.Undo != nil || !slices.Equal(installLinks(t.oldText), installLinks(t.text)))
	if relink {
		if err := t.setLinks(false); err != nil {
			return err
		}
	}
	if err := t.writeFiles(); err != nil {
		return err
	}
	if t.reload || property[bool](t.unit.properties, "NeedDaemonReload") {
		if err := t.Reload(); err != nil {
			return err
		}
		if err := t.checkLoaded(); err != nil {
			return err
		}
	}
	if relink && t.Enabled == nil {
		if err := t.setLinks(true); err != nil {
			return err
		}
	}
	u, err := t.Unit(t.unit.Name)
	if err != nil {
		return err
	}
	enabling, err := t.planEnabled(u)
	if err == nil && enabling.Apply != nil {
		err = enabling.Apply()
	}
	if err != nil {
		return err
	}
	return t.bringToState(u, renamed)
}

func (t *transaction) bringToState(u *Unit, renamed bool) error {
	// A killed run may have stopped what ran, and an instance may have been started since.
	running := slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.undo.Running, t.running))))
	if t.reload {
		// Earlier failures were those of other content, and must not count against the start limit.
		t.ResetFailed(u.Name)
	}
	if (t.reload || t.Restart) && len(running) > 0 && t.State != Stopped && t.Online() {
		switch kind := path.Ext(u.Name); {
		case kind == ".slice" || kind == ".scope" || kind == ".device" || kind == ".target":
			// A reload is all that these need, and a restart would take down all that they hold.
		case property[bool](u.properties, "RefuseManualStop") || property[bool](u.properties, "RefuseManualStart"):
			t.Warn("%s refuses to be restarted by hand, so it runs on with its old settings.", u.Name)
		case renamed && !isTemplate(u.Name):
			return t.run(Start, u.Name)
		default:
			if err := t.restart(running...); err != nil || (t.had.Undo == nil && kind != ".socket") {
				return err
			}
			return t.reviveDependents()
		}
	}
	plan, err := t.PlanState(u, t.runState())
	if err != nil || plan.Apply == nil {
		return err
	}
	t.disturbed = true
	return plan.Apply()
}

// checkLoaded fails if systemd refuses the new files, and warns of what it ignores in them.
func (t *transaction) checkLoaded() error {
	name := t.unit.Name
	if isTemplate(name) {
		name = instanceOf(name, "i")
	}
	u, err := t.Unit(name)
	switch {
	case err != nil:
		return err
	case t.isQuadlet && (!t.Online() || t.State == Absent):
		return nil
	case t.isQuadlet && (u.Missing() || filepath.Base(u.text("SourcePath")) != t.Name):
		if !u.Missing() && !strings.Contains(u.text("FragmentPath"), "/generator") {
			return fmt.Errorf("%s would make %s, but %s hides that; remove it, or choose another name", t.Name, name, u.text("FragmentPath"))
		}
		remarks := t.quadletRemarks(t.Name)
		if len(remarks) == 0 {
			remarks = []string{"its generator does not read " + filepath.Dir(t.path) + ", or does not know this kind of file"}
		}
		return fmt.Errorf("the Quadlet %s made no %s:%s", t.path, name, indented(remarks))
	case u.Missing() && t.State != Absent:
		t.Warn("There is no unit %s yet for these drop-ins.", name)
		return nil
	}
	if err := t.LoadError(u); err != nil {
		return err
	}
	files := u.files()
	if !t.Online() {
		files = []string{t.findFile(t.Name)}
		for _, e := range t.edits {
			files = append(files, e.to.Path)
		}
	}
	remarks := t.verify(t.unit.Name, files)
	if !t.Online() && slices.ContainsFunc(remarks, func(remark string) bool {
		return strings.HasSuffix(remark, "Refusing.") || strings.Contains(remark, "Invalid section header")
	}) {
		return fmt.Errorf("systemd cannot load %s:%s", t.Name, indented(remarks))
	}
	for _, remark := range remarks {
		t.Warn("%s", remark)
	}
	return nil
}

// rollBack puts back the files, the links and what ran.
func (t *transaction) rollBack() error {
	var problems []error
	restart := t.disturbed && t.Online() && len(t.undo.Files) > 0
	// A Quadlet may have been told to take the name of another unit, which is not ours to stop.
	foreign := t.had.Undo == nil && t.unit.Running()
	if restart && !foreign && !slices.Contains(t.undo.Running, t.unit.Name) && !isTemplate(t.unit.Name) {
		// While the manager still has the ExecStop= that goes with what was started.
		if u, err := t.Unit(t.unit.Name); err != nil || !u.atRest() || u.job() != "" {
			problems = append(problems, t.Run(Stop, t.unit.Name))
		}
	}
	if !t.undo.Enabled || !slices.Equal(installLinks(t.oldText), installLinks(t.text)) {
		// A file that systemd cannot read has no links, and no state to tell.
		if t.isEnabled() {
			problems = append(problems, t.setLinks(false))
		}
	}
	for _, f := range t.undo.Files {
		if now, err := readFile(f.Path); err != nil || !now.same(f) {
			if err := f.put(); err != nil {
				// The note stays, so that the next run can try again.
				return err
			}
		}
	}
	if len(t.undo.Files) > 0 {
		// The drop-in folder may have been made for a file that could not be written.
		_ = syscall.Rmdir(t.path + ".d")
		problems = append(problems, t.Reload())
	}
	if t.undo.Enabled {
		problems = append(problems, t.setLinks(true))
	}
	if restart {
		t.ResetFailed(t.unit.Name)
		for _, name := range t.undo.Running {
			if t.runsAsBefore(name) {
				continue
			}
			t.ResetFailed(name)
			problems = append(problems, t.restart(name))
		}
		problems = append(problems, t.reviveDependents())
	}
	return errors.Join(append(problems, t.undo.Record.asFile(t.recordPath).put())...)
}

// runsAsBefore reports a unit whose restart was refused, failed to stop it, or was never reached.
func (t *transaction) runsAsBefore(name string) bool {
	u, err := t.Unit(name)
	return err == nil && u.up() && u.job() == "" && u.invocation() != "" && u.invocation() == t.untouched[name]
}
