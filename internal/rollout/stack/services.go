package stack

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/unit"
)

// planServices decides what to stop and what to start.
func (r *rollout) planServices() error {
	manages := r.State == Started || r.State == Stopped
	if manages && len(r.after) > 0 {
		if err := r.Systemd.CheckRunnable("the services in " + r.Dir); err != nil {
			return err
		}
	}
	if !r.Systemd.Online() {
		r.reload = false
		return nil
	}
	if !manages && len(r.edits) == 0 {
		return nil
	}
	if manages && !systemd.HasQuadlet(r.Systemd.Host, r.Systemd.Scope) {
		return fmt.Errorf("systemd has no podman-%s-generator: Quadlet files need Podman 4.4 or later", r.Systemd.Scope.Kind())
	}
	if err := r.observeUnits(manages); err != nil {
		return err
	}
	if r.State == Started {
		return r.planStart()
	}
	if r.State == Stopped && r.reload {
		if err := r.generate(); err != nil {
			return err
		}
	}
	var stopping []string
	for name, q := range r.instances {
		reached := r.State == StoppedIfChanged && !q.isStorage() && r.readsChange(q)
		if r.State == Stopped || r.leaves(q) || reached {
			stopping = append(stopping, name)
		}
	}
	if err := r.planStops(stopping); err != nil {
		return err
	}
	if !manages && !r.MayStop && len(r.stops) > 0 {
		return errNotForced(r.stops[len(r.stops)-1][0])
	}
	return nil
}

func errNotForced(service string) error {
	return fmt.Errorf("%s is running and force is not set, refusing to remove or replace its files", service)
}

func (r *rollout) readsChange(q quadlet) bool {
	return slices.ContainsFunc(r.inputs(q), func(path string) bool { return r.changed[path] })
}

func (r *rollout) observeUnits(manages bool) error {
	for i, q := range slices.Concat(r.before, r.after) {
		names := []string{q.service}
		if systemd.IsTemplate(q.service) {
			var err error
			if names, err = r.Systemd.RunningInstances(q.service); err != nil {
				return err
			}
		}
		for _, name := range names {
			u, err := r.unit(name)
			if err != nil {
				return err
			}
			// A unit of this name that comes from elsewhere is not ours to stop. One of our own files may hand it to another.
			_, handedOver := r.instances[name]
			if err := checkSource(q, u); err != nil && !handedOver {
				if manages && i >= len(r.before) {
					return err
				}
				continue
			}
			r.instances[name] = q
			r.reload = r.reload || (manages && i >= len(r.before) && (u.Missing() || u.NeedDaemonReload))
		}
	}
	return nil
}

// checkSource fails if systemd has the Quadlet's service from another file.
func checkSource(q quadlet, u *systemd.Unit) error {
	switch {
	case u.LoadState == "masked":
		return fmt.Errorf("%s, the service of %s, is masked; unmask it first", u.Name, q.name)
	case u.Missing():
		return nil
	case u.SourcePath == "":
		return fmt.Errorf("%s would make %s, but %s hides that; remove it, or choose another name", q.name, u.Name, u.FragmentPath)
	}
	source, err := os.Stat(u.SourcePath)
	if own, _ := os.Stat(q.path); err == nil && (own == nil || !os.SameFile(source, own)) {
		return fmt.Errorf("%s would make %s, but %s makes that already; remove it, or choose another name", q.name, u.Name, u.SourcePath)
	}
	return nil
}

// planStart restarts the services that a change reaches, and starts those that are down.
func (r *rollout) planStart() error {
	if err := r.observeContainers(); err != nil {
		return err
	}
	idle := func(name string) bool {
		u := r.units[name]
		return !u.Active() && (u.Type != "oneshot" || u.ActiveState == "failed" || !isJob(r.Systemd.UnitText(u)))
	}
	names := slices.Sorted(maps.Keys(r.instances))
	if len(r.edits)+len(r.reasons) == 0 && !r.reload && !slices.ContainsFunc(names, idle) {
		return nil
	}
	if err := r.generate(); err != nil {
		return err
	}
	if err := r.checkEngine(); err != nil {
		return err
	}
	var stopping, starting []string
	for _, name := range names {
		switch q := r.instances[name]; {
		case r.leaves(q) && !r.MayStop && !r.units[name].Down():
			return errNotForced(name)
		case r.leaves(q):
			stopping = append(stopping, name)
		case r.reaches(name, q), r.units[name].AwaitsRestart():
			stopping, starting = append(stopping, name), append(starting, name)
		case idle(name):
			starting = append(starting, name)
		}
	}
	if err := r.planStops(stopping); err != nil {
		return err
	}
	for _, name := range slices.Concat(r.stops...) {
		if q, ours := r.instances[name]; !ours || !r.leaves(q) {
			starting = append(starting, name)
		}
	}
	r.starts = inWaves(slices.DeleteFunc(slices.Clone(starting), func(name string) bool { return r.isPulledIn(name, starting) }), r.follows)
	return nil
}

// reaches reports whether a service has to start anew for the change to have its effect.
func (r *rollout) reaches(name string, q quadlet) bool {
	differs := !slices.Equal(serviceSection(r.oldUnits.Units[q.service]), serviceSection(r.newUnits.Units[q.service]))
	if !q.isStorage() {
		return differs || len(r.reasons[name]) > 0 || slices.ContainsFunc(r.inputs(q)[1:], func(path string) bool { return r.changed[path] })
	}
	if q.kind == "network" && !slices.Contains(r.networks, q.resource()) {
		// Somebody has removed it, and systemd does not know.
		return true
	}
	i := slices.IndexFunc(r.before, func(old quadlet) bool { return old.path == q.path })
	if !differs || i < 0 {
		return false
	}
	if old := r.before[i]; old.resource() != q.resource() || old.value("NetworkDeleteOnStop") == "true" {
		return true
	}
	r.Systemd.Warn("The %s %s keeps its settings: Quadlet creates one only when it is missing.", q.kind, q.resource())
	return false
}

// isPulledIn reports a job that one of the other services runs when it starts. It must not run twice.
func (r *rollout) isPulledIn(name string, starting []string) bool {
	return isJob(r.newUnits.Units[name]) && slices.ContainsFunc(starting, func(other string) bool {
		return slices.Contains(related(r.newText(other), "Requires", "BindsTo"), name)
	})
}

// newText returns the generated unit of a service, or of its template.
func (r *rollout) newText(name string) string {
	if q, ours := r.instances[name]; ours {
		name = q.service
	}
	return r.newUnits.Units[name]
}

// follows returns the services that must be up before this one starts, by the new files.
func (r *rollout) follows(name string) []string {
	if _, ours := r.instances[name]; !ours {
		return r.followsNow(name)
	}
	earlier := related(r.newText(name), "After")
	for other := range r.instances {
		if slices.Contains(related(r.newText(other), "Before"), name) {
			earlier = append(earlier, other)
		}
	}
	return r.known(earlier)
}

// followsNow is follows for the units as systemd has them.
func (r *rollout) followsNow(name string) []string {
	if u := r.units[name]; u != nil {
		return r.known(u.Related("After"))
	}
	return nil
}

func (r *rollout) known(names []string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return r.units[name] == nil })))
}

// planStops plans to stop those of the services that are up, and the units that would go down with them.
func (r *rollout) planStops(names []string) error {
	names = r.withDependents(names)
	// A pod ends with its last container. It is stopped with it, so that its end cannot overtake the next start.
	for name, q := range r.instances {
		members := slices.DeleteFunc(r.units[name].Related("BoundBy"), func(member string) bool {
			u, err := r.unit(member)
			return err != nil || !u.Active()
		})
		if q.kind == "pod" && len(members) > 0 && !slices.ContainsFunc(members, func(member string) bool { return !slices.Contains(names, member) }) {
			names = append(names, name)
		}
	}
	var up []string
	for _, name := range names {
		u, err := r.unit(name)
		if err != nil {
			return err
		}
		if !u.Down() {
			up = append(up, name)
		}
	}
	r.stops = inWaves(up, r.followsNow)
	return nil
}

func (r *rollout) withDependents(names []string) []string {
	seen := map[string]bool{}
	for _, name := range names {
		names = append(names, unit.RunningDependents(r.Systemd, r.units[name], seen)...)
	}
	return names
}
