package stack

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/host"
)

const (
	healthPoll = 500 * time.Millisecond
	// mostAtOnce limits the starts that run side by side, since each is a Podman process.
	mostAtOnce = 8
)

// service is a unit to start. The journal stores it.
type service struct {
	Name string `json:"name"`
	// Containers reports that it runs containers, which have to stay up and get healthy.
	Containers bool `json:"containers,omitempty"`
	// Notifies reports that systemd itself waits for the health check.
	Notifies bool `json:"notifies,omitempty"`
	// Restored reports that a rollback starts its containers, from a former file that may notify.
	Restored bool `json:"restored,omitempty"`
}

func (r *rollout) services(names []string) (services []service) {
	for _, name := range names {
		s := service{Name: name}
		if q, ours := r.instances[name]; ours {
			s.Containers, s.Notifies = q.runsContainers() && !isJob(q.text), q.value("Notify") == "healthy"
		}
		services = append(services, s)
	}
	return services
}

// startWave starts services that do not wait for each other, and returns when all are up and healthy or have failed.
func (f *Folder) startWave(wave []service) error {
	failures := make([]error, len(wave))
	warnings := make([][]string, len(wave))
	slots := make(chan struct{}, mostAtOnce)
	var group sync.WaitGroup
	for i, s := range wave {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			failures[i] = f.start(s, func(format string, args ...any) { warnings[i] = append(warnings[i], fmt.Sprintf(format, args...)) })
		})
	}
	group.Wait()
	for _, list := range warnings {
		for _, warning := range list {
			f.Systemd.Warn("%s", warning)
		}
	}
	return errors.Join(failures...)
}

func (f *Folder) start(s service, warn func(string, ...any)) error {
	settings := systemd.Settings{Scope: f.Systemd.Scope, Warn: warn}
	if s.Containers {
		settings.Settle = f.Settle
	}
	if s.Notifies {
		settings.Timeout = f.HealthTimeout
	}
	// A manager follows one job at a time, so each start has its own.
	m, err := systemd.Open(f.Systemd.Host, settings)
	if err != nil {
		return err
	}
	defer m.Close()
	// Earlier failures came from other files, and must not count towards the start limit.
	m.ResetFailed(s.Name)
	if s.Notifies || s.Restored {
		err = f.startNotifying(m, s)
	} else {
		err = joinOrStart(m, s.Name)
	}
	if err != nil || s.Notifies || !s.Containers {
		return err
	}
	return f.awaitHealth(s.Name)
}

// joinOrStart starts a unit, or follows the start that another has begun, as a pod does for its containers.
// A second request would run the jobs that the unit requires once more.
func joinOrStart(m *systemd.Manager, name string) error {
	h := m.Host
	u, err := m.Unit(name)
	if err != nil {
		return err
	} else if !u.Active() && m.QueuedVerb(u) != systemd.Start {
		return m.Run(systemd.Start, name)
	}
	began := h.Now()
	for ; err == nil && u.HasJob(); u, err = m.Unit(name) {
		if m.Timeout > 0 && h.Since(began) > m.Timeout {
			return fmt.Errorf("%s did not start in %s%s", name, m.Timeout, journalOf(m, name, began))
		}
		h.Sleep(healthPoll / 10)
	}
	if err != nil {
		return err
	}
	if u.Active() {
		h.Sleep(m.Settle)
	}
	if now, err := m.Unit(name); err != nil || (now.Active() && now.InvocationID == u.InvocationID) {
		return err
	}
	return fmt.Errorf("%s did not start, or did not stay up%s", name, journalOf(m, name, began.Add(-time.Minute)))
}

func journalOf(m *systemd.Manager, name string, since time.Time) string {
	if lines := m.JournalSince(name, since); len(lines) > 0 {
		return "\nJournal of " + name + ":" + systemd.Indented(lines)
	}
	return ""
}

// stop stops a unit. One that is still starting only passes systemd's signal on to its container, which may ignore it for minutes.
// So Podman is asked to stop that container.
func (f *Folder) stop(name string) error {
	m, err := systemd.Open(f.Systemd.Host, systemd.Settings{Scope: f.Systemd.Scope, NoBlock: true})
	if err != nil {
		return err
	}
	defer m.Close()
	if u, err := m.Unit(name); err == nil && u.ActiveState == "activating" && m.Run(systemd.Stop, name) == nil {
		ids, _ := f.containersOf(name)
		containers, _ := podman.InspectMany[podman.Container](f.Podman, "container", ids...)
		for _, c := range containers {
			f.stopBySignals(c)
		}
	}
	m.NoBlock = false
	return m.Run(systemd.Stop, name)
}

// stopBySignals does what `podman stop` does. That command would wait for the pod's lock, which a start holds until the container is healthy.
// Errors are left out, since systemd ends whatever is left.
func (f *Folder) stopBySignals(c *podman.Container) {
	h := f.Podman.Host
	send := func(signal any) {
		_, _ = f.Podman.Run(host.Command{Argv: []string{"kill", "--signal", fmt.Sprint(signal), c.ID}, Timeout: host.DefaultTimeout})
	}
	send(c.Config.StopSignal)
	seconds, _ := c.Config.StopTimeout.Float64()
	for began := h.Now(); h.Since(began).Seconds() < seconds; h.Sleep(healthPoll) {
		if now, _ := f.Podman.Container(c.ID); !now.IsUp() {
			return
		}
	}
	send("KILL")
}

func (f *Folder) containersOf(name string) ([]string, error) {
	ids, err := f.Podman.Query("ps", "--quiet", "--no-trunc", "--filter", "label="+podman.UnitLabel+"="+name)
	return strings.Fields(ids), err
}

// startNotifying runs the health checks that the start waits for, since some builds of Podman set no timer for them.
// It gives up a new container as soon as it is unhealthy. A restored one gets all the time that systemd allows.
func (f *Folder) startNotifying(m *systemd.Manager, s service) error {
	name, done := s.Name, make(chan error, 1)
	go func() { done <- joinOrStart(m, name) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(healthPoll):
		}
		// A failure to look is no failure of the service: the job's own result follows.
		containers, _ := f.checkedContainers(name)
		for _, c := range containers {
			if s.Restored || c.State.Health.Status != "unhealthy" {
				f.Podman.CheckHealthIfDue(c)
				continue
			}
			failure := f.unhealthy(name, c, "is unhealthy")
			err := f.stop(name)
			if err == nil {
				// The start has been cancelled, and says no more than that.
				_ = <-done //nolint:staticcheck // errcheck wants the assignment.
			}
			return errors.Join(failure, err)
		}
	}
}

// checkedContainers returns those of a service's running containers that have a health check.
func (f *Folder) checkedContainers(name string) (checked []*podman.Container, err error) {
	ids, err := f.containersOf(name)
	if err != nil {
		return nil, err
	}
	containers, err := podman.InspectMany[podman.Container](f.Podman, "container", ids...)
	for _, c := range containers {
		if c.HasHealthCheck() {
			checked = append(checked, c)
		}
	}
	return checked, err
}

// healthSteps wait for the health of the services that the rollout leaves running.
func (r *rollout) healthSteps() (steps []converge.Step) {
	for _, name := range slices.Sorted(maps.Keys(r.instances)) {
		if q := r.instances[name]; q.runsContainers() && !r.leaves(q) && !slices.Contains(slices.Concat(r.starts...), name) {
			steps = append(steps, converge.Step{Effect: converge.Passive, Do: func() error { return r.awaitHealth(name) }})
		}
	}
	return steps
}

func (f *Folder) awaitHealth(name string) error {
	containers, err := f.checkedContainers(name)
	for i := 0; err == nil && i < len(containers); i++ {
		var fault string
		if containers[i], fault, err = f.Podman.AwaitHealth(containers[i], f.HealthTimeout); fault != "" {
			return f.unhealthy(name, containers[i], fault)
		}
	}
	return err
}

func (f *Folder) unhealthy(name string, c *podman.Container, fault string) error {
	message := fmt.Sprintf("%s did not come up: its container %s %s", name, c.Name, fault)
	output := f.Podman.LastWords(c)
	if !strings.Contains(output, "no such container") && output != "" {
		return fmt.Errorf("%s\nOutput of its container:%s", message, systemd.Indented(strings.Split(output, "\n")))
	}
	// The container has removed itself.
	return errors.New(message + journalOf(f.Systemd, name, c.Created))
}
