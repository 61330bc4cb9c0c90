package quadlet

import (
	"path/filepath"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	"gopack/internal/rollout/unit"
)

// Rollout is handed to Task.Wrap. It is the change of the file and its service, which the wrapper may make one of its own steps.
type Rollout struct {
	Path, Service string
	// Edited reports that the file's main section changes. Custom reports that `quadlet_options` adds to that section.
	Edited, Custom bool
	// Run writes the file and starts the service, or undoes both. With restart, it restarts the service even if the file stays.
	Run func(restart bool) error
}

// Decide tells whether a network or a volume that exists has to be made again, and why.
// differences is how it differs from the task's options.
func (r Rollout) Decide(differences converge.Differences) converge.Differences {
	if !r.Custom {
		return differences
	}
	// Only the generator knows what the further lines ask for.
	if r.Edited && len(differences) == 0 {
		differences.Add("quadlet_options", "as they were", "as they are now")
	}
	return slices.DeleteFunc(differences, func(converge.Difference) bool { return !r.Edited })
}

// Refuse returns the refusal of a replacement. If the file stays as it is, it only warns, since the task itself changes nothing.
func (r Rollout) Refuse(call *module.Call, refusal error) error {
	if r.Edited {
		return refusal
	}
	call.Warn("%s is not in effect: %v.", r.Path, refusal)
	return nil
}

// wrap lets the task's own module act around the deployment. It runs the deployment itself if the module has not.
func (s *service) wrap(wrapper func(Rollout) error, run func(restart bool) error) error {
	// The wrapper has to see the file as it was before any run that was cut off.
	if _, err := s.call.Converge(s.target.Resource(nil)); err != nil {
		return err
	}
	c, err := s.compare()
	if err != nil {
		return err
	}
	section, ran := s.kind.section(), false
	lines := parse(c.text)[section]
	custom := slices.ContainsFunc(parse(s.text)[section], func(line string) bool { return !slices.Contains(s.ours, line) })
	err = wrapper(Rollout{
		Path: s.path, Service: systemd.ServiceOf(s.filename, c.text), Custom: custom,
		Edited: !slices.Equal(parse(string(c.old.Content))[section], lines) && (c.old.Exists || !custom),
		Run:    func(restart bool) error { ran = true; return run(restart) },
	})
	if err != nil || ran {
		return err
	}
	return run(false)
}

// Recover finishes or undoes a change of this Quadlet file that was cut off.
func Recover(call *module.Call, path string) error {
	return withTarget(call, path, func(_ *systemd.Manager, target *unit.Target) error {
		_, err := call.Converge(target.Resource(nil))
		return err
	})
}

func withTarget(call *module.Call, path string, work func(*systemd.Manager, *unit.Target) error) error {
	manager, err := systemd.Open(call.Host, systemd.Settings{Scope: systemd.OwnScope(call.Host), Warn: call.Warn})
	if err != nil {
		return err
	}
	defer manager.Close()
	target, err := unit.Locate(manager, filepath.Base(path), filepath.Dir(path))
	if err != nil {
		return err
	}
	return work(manager, target)
}
