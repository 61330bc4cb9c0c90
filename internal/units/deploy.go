package units

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gopack/internal/module"
	"gopack/internal/safefile"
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
	if plan.Apply != nil || exists(d.recordPath+".lock") {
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

// validate checks the names and texts, and completes the names.
func (d *deployment) validate() error {
	if strings.Contains(d.Name, "/") {
		return fmt.Errorf("the name %q holds a slash; give the file's name alone, as `scope` decides its folder", d.Name)
	}
	if d.Name == "" || d.Name[0] == '.' || d.Name[0] == '@' || strings.Trim(d.Name, nameCharacters) != "" {
		return fmt.Errorf("%q is no unit name: systemd takes ASCII letters, digits and :-_.\\@, and no . or @ in front", d.Name)
	}
	if _, _, d.isQuadlet = quadletKind(d.Name); !d.isQuadlet {
		var err error
		if d.Name, err = FullName(d.Name); err != nil {
			return err
		}
	}
	if d.Content != nil {
		if strings.TrimSpace(*d.Content) == "" && d.State != Absent {
			return fmt.Errorf("the content of %s is empty, which systemd would take for a mask", d.Name)
		}
		if err := checkText(d.Name, *d.Content); err != nil {
			return err
		}
	}
	d.Dropins = slices.Clone(d.Dropins)
	for i := range d.Dropins {
		name := d.Dropins[i].Name
		if name == "" || name[0] == '.' || strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r < ' ' }) {
			return fmt.Errorf("%q is no name for a drop-in: it must be a file's name, with no slash and no dot in front", name)
		}
		// systemd reads no others.
		name = strings.TrimSuffix(name, ".conf") + ".conf"
		if slices.ContainsFunc(d.Dropins[:i], func(other Dropin) bool { return other.Name == name }) {
			return fmt.Errorf("the drop-in %s is given twice", name)
		}
		d.Dropins[i].Name = name
		if err := checkText(name, d.Dropins[i].Content); err != nil {
			return err
		}
	}
	return nil
}

func checkText(name, text string) error {
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return fmt.Errorf("the content of %s holds NUL or bytes that are not UTF-8; save it as UTF-8", name)
	}
	return nil
}

func (d *deployment) locate() error {
	standard := d.unitDir
	if d.isQuadlet {
		standard = d.quadletDir
	}
	dir, dirErr := standard()
	records, err := d.recordDir()
	if err := cmp.Or(dirErr, err); err != nil {
		return err
	}
	d.path = filepath.Join(cmp.Or(d.Dir, dir), d.Name)
	// The digest tells apart files of one name in several folders, and long names that were cut.
	const longestStem = 150
	digest := sha256.Sum256([]byte(d.path))
	d.recordPath = filepath.Join(records, fmt.Sprintf("%s.%x.json", d.Name[:min(len(d.Name), longestStem)], digest[:4]))
	d.had, err = readRecord(d.recordPath)
	return err
}

func (d *deployment) dropinPath(name string) string { return filepath.Join(d.path+".d", name) }

// want notes the change, if any, that gives a file this content, or removes it for nil.
func (d *deployment) want(path string, content *string) (file, error) {
	from, err := readFile(path)
	to := file{Path: path}
	if content != nil {
		to.Exists, to.Content, to.Mode = true, []byte(*content), cmp.Or(d.Mode.Perm(), from.Mode, 0o644)
	}
	if err == nil && !from.same(to) {
		d.edits = append(d.edits, edit{from, to})
		d.reload = d.reload || !from.sameText(to)
	}
	return to, err
}

func (d *deployment) planFiles() (err error) {
	d.owned = d.had
	d.owned.Undo = nil
	// What is not ours to write may be a link or a mask.
	content, readErr := os.ReadFile(d.path)
	d.main = file{Path: d.path, Exists: readErr == nil, Content: content}
	d.oldText = d.withDropins(d.main, nil)

	switch absent := d.State == Absent; {
	case absent && (d.had.Main || d.Content != nil):
		d.main, err = d.want(d.path, nil)
		d.owned.Main = false
	case absent && d.main.Exists && len(d.had.Dropins)+len(d.Dropins) == 0:
		d.Warn("%s stays, because this module did not write it; give `content` too to remove it anyway.", d.path)
	case !absent && d.Content != nil:
		d.main, err = d.want(d.path, d.Content)
		d.owned.Main = true
	}
	if err != nil {
		return err
	}
	if d.State == Absent || d.Dropins != nil || (d.Content != nil && d.had.Together) {
		if err := d.planDropins(); err != nil {
			return err
		}
	}
	d.text = d.withDropins(d.main, d.edits)
	return nil
}

func (d *deployment) planDropins() error {
	contents := map[string]*string{}
	names := slices.Clone(d.had.Dropins)
	d.owned.Dropins = nil
	for _, dropin := range d.Dropins {
		names = append(names, dropin.Name)
		if d.State != Absent {
			contents[dropin.Name] = &dropin.Content
			d.owned.Dropins = append(d.owned.Dropins, dropin.Name)
		}
	}
	d.owned.Together = d.Content != nil && len(d.owned.Dropins) > 0
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if _, err := d.want(d.dropinPath(name), contents[name]); err != nil {
			return err
		}
	}
	return nil
}

// withDropins returns the main file and the drop-ins beside it as one text, as it is after the edits.
func (d *deployment) withDropins(main file, edits []edit) string {
	contents := map[string][]byte{}
	entries, _ := os.ReadDir(d.path + ".d")
	for _, entry := range entries {
		contents[d.dropinPath(entry.Name())], _ = os.ReadFile(d.dropinPath(entry.Name()))
	}
	for _, e := range edits {
		contents[e.to.Path] = e.to.Content
	}
	texts := []string{string(main.Content)}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if path.Ext(name) == ".conf" {
			texts = append(texts, string(contents[name]))
		}
	}
	return strings.Join(texts, "\n\n")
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
	if _, err := d.quadletGenerator(); err != nil && d.Online() {
		return fmt.Errorf("cannot install %s: %w", d.Name, err)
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
