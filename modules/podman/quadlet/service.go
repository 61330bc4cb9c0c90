package quadlet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	rollout "gopack/internal/rollout/container"
	"gopack/internal/rollout/unit"
	"gopack/modules/podman/grammar"
)

const defaultSettleTime = time.Second

// service is a Quadlet file whose service the task starts or stops.
type service struct {
	*wantedFile
	podman  *podman.Client
	systemd *systemd.Manager
	target  *unit.Target
	// found is what the latest plan saw.
	found observation
	// mustRestart is set by a wrapper that has removed what the service makes.
	mustRestart bool
}

// observation holds what the file's text does not show.
type observation struct {
	// container is set if the service runs one.
	container *podman.Container
	// stale holds the reasons for a restart, such as an image's name that now means another image.
	stale converge.Differences
	// unmanaged reports a container, or a pod with members, that no service made. Starting the service would remove it.
	unmanaged bool
}

func convergeService(call *module.Call, task Task, file *wantedFile) (outcome converge.Outcome, err error) {
	settings := systemd.Settings{Scope: systemd.OwnScope(call.Host), Warn: call.Warn}
	if file.kind.name == "container" {
		settings.Settle = defaultSettleTime
		if file.options.SettleTime != nil {
			settings.Settle = *file.options.SettleTime
		}
	}
	s := &service{wantedFile: file, podman: task.Client}
	if s.systemd, err = systemd.Open(call.Host, settings); err != nil {
		return outcome, err
	}
	defer s.systemd.Close()
	if first := file.kind.releases()[0]; first > firstQuadlet && s.systemd.Online() && !systemd.HasQuadlet(call.Host, settings.Scope) {
		return outcome, fmt.Errorf("a .%s file needs Podman %s or later, and this host has no Quadlet; nothing was changed", file.kind.name, first)
	}
	if s.target, err = unit.Locate(s.systemd, file.filename, file.dir); err != nil {
		return outcome, err
	}
	run := func(restart bool) (err error) {
		s.mustRestart = restart
		outcome, err = call.Converge(s.target.Resource(s.plan))
		return err
	}
	if task.Wrap != nil && s.state() == unit.Started && s.systemd.Online() && !s.isRenamed() {
		err = s.wrap(task.Wrap, run)
	} else {
		err = run(false)
	}
	if len(s.found.stale) > 0 {
		call.Result["reason"] = s.found.stale.Reason()
	}
	return outcome, err
}

func (s *service) state() unit.State {
	if s.options.QuadletState == "healthy" {
		return unit.Started
	}
	return unit.State(s.options.QuadletState)
}

// isRenamed reports that `quadlet_options` has a key such as ContainerName, so what the service makes may not have the task's name.
func (s *service) isRenamed() bool {
	return s.options.mentions(strings.Trim(s.kind.section(), "[]") + "Name")
}

func (s *service) plan() (*converge.Change, error) {
	c, err := s.compare()
	if err != nil {
		return nil, err
	}
	s.found = observation{}
	state := s.state()
	if state == unit.Started && s.systemd.Online() {
		if s.found, err = s.observe(c); err != nil {
			return nil, err
		}
	}
	// Of all kinds, only containers and pods are made anew by a restart.
	forced := s.kind.restarts && state == unit.Started && (s.options.Recreate || s.options.ForceRestart)
	restart := forced || s.mustRestart || len(s.found.stale) > 0
	planned, err := s.target.Plan(unit.Deployment{
		Content: &c.text, Mode: c.mode, State: state, Restart: restart, Companions: s.authFiles(c), Fallback: s.fallback(),
	})
	if err != nil {
		return nil, err
	}
	if s.found.unmanaged && !planned.Unit.Running() && !s.options.Recreate && planned.Interrupted == nil {
		return nil, fmt.Errorf("%s %s exists and %s does not run it, so starting the service would remove it with all that it holds; "+
			"nothing was changed. Remove it first with `state: absent`, or set `recreate: true` for one run",
			s.kind.name, s.options.Name, planned.Unit.Name)
	}
	if err := s.checkEntryFiles(); err != nil && planned.Changed && state == unit.Started {
		return nil, err
	} else if err != nil {
		s.call.Warn("%v.", err)
	}

	change := &converge.Change{Diffs: slices.Concat(planned.Diffs, s.found.stale.Diffs(planned.Unit.Name)), Interrupted: planned.Interrupted}
	if planned.Changed && s.canPull() {
		change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: s.pull})
	}
	change.Steps = slices.Concat(change.Steps, planned.Steps, s.planHealth(c, planned.Changed))
	s.finish(change, c)
	return change, nil
}

// planHealth returns the wait for the container's health check. If it fails after a change, that change is undone.
func (s *service) planHealth(c comparison, changed bool) []converge.Step {
	if s.options.QuadletState != "healthy" || !s.systemd.Online() {
		if found := s.found.container; !changed && found != nil && found.State.Health.Status == rollout.Unhealthy {
			s.call.Warn("%s", rollout.UnhealthyWarning(found.Name))
		}
		return nil
	}
	names := append([]string{s.options.Name}, systemd.Assignments(c.text, "Container", "ContainerName")...)
	return []converge.Step{{Effect: converge.Passive, Do: func() error { return s.kind.container.AwaitHealth(names[len(names)-1]) }}}
}

func (s *service) observe(c comparison) (found observation, err error) {
	var created time.Time
	switch name := s.options.Name; s.kind.name {
	case "container":
		container, err := s.podman.Container(name)
		if container == nil {
			return found, err
		}
		byHand := container.Config.Labels[podman.UnitLabel] == ""
		found.unmanaged = byHand && !s.isRenamed()
		if byHand || !container.IsUp() {
			return found, nil
		}
		found.container, created = container, container.Created
		if found.stale, err = s.kind.container.Stale(container.Raw); err != nil {
			s.call.Warn("A changed image, env file or secret would go unseen: %v", err)
		}
		if _, has := container.Config.Labels[unit.FallbackLabel]; has {
			found.stale.Add("image", "the former one, with its environment", "the task's")
		}
	case "pod":
		pod, err := s.podman.Pod(name)
		if pod == nil {
			return found, err
		}
		// Quadlet creates its pods with --replace.
		command, err := grammar.Parse(pod.CreateCommand)
		found.unmanaged = len(pod.Members()) > 0 && (err != nil || !command.Pod || !command.On("replace")) && !s.isRenamed()
		created = pod.Created
	default:
		return found, nil
	}
	// A task without quadlet_state, or another tool, may have written the file since the service started.
	if info, err := os.Stat(s.path); err == nil && c.keepsText() && info.ModTime().After(created) && info.ModTime().Before(s.call.Host.Now()) {
		found.stale.Add("file", "an older one", s.path)
	}
	return found, nil
}

// canPull reports whether we can pull the image exactly as the service would. If anything beyond
// the task's own options may have a say in that, the pull is left to the service.
func (s *service) canPull() bool {
	o, source := s.options, s.kind.container
	return s.found.container != nil && !o.Rootfs && o.Pull != "never" && source.LocalImage != "" && len(o.CmdArgs) == 0 &&
		!slices.Contains([]string{".image", ".build"}, filepath.Ext(o.Image)) &&
		!strings.ContainsAny(o.Image+strings.Join(source.PullFlags, ""), "%$") &&
		!o.mentions("Args=", "Environment", "Image=", "Pull=", "Module=", "ExecStartPre=")
}

// pull gets a missing image while the old container still runs.
func (s *service) pull() error {
	image, err := podman.Inspect[podman.Document](s.podman, "image", s.kind.container.LocalImage)
	if err == nil && image == nil {
		err = s.podman.Change(slices.Concat([]string{"image", "pull", "--quiet"}, s.kind.container.PullFlags, []string{"--", s.options.Image})...)
	}
	if err != nil {
		return fmt.Errorf("cannot get the image %s, so the service was left as it is: %w", s.options.Image, err)
	}
	return nil
}
