package systemd

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"
)

// Verb is a type of job.
type Verb string

// The jobs that Run takes.
const (
	Start   Verb = "start"
	Stop    Verb = "stop"
	Restart Verb = "restart"
	Reload  Verb = "reload"
)

// job is one request to the manager, followed to its end.
type job struct {
	*Manager
	verb   Verb
	unit   string
	path   dbus.ObjectPath
	queued time.Time
	logs   containerLogs
}

// Run queues a job, waits for its result, and then checks that the unit stays up. The name must be the
// unit's full name and not an alias. A job that fails gives a *Failure.
func (m *Manager) Run(verb Verb, name string) error {
	if !m.Online() {
		return m.CheckRunnable(name)
	}
	j := &job{Manager: m, verb: verb, unit: name, queued: m.Host.Now()}
	m.events.clear()
	err := m.subscribe()
	if err == nil {
		err = m.call(capitalized(string(verb))+"Unit", name, "replace").Store(&j.path)
	}
	if err != nil {
		return fmt.Errorf("cannot %s %s: %w", verb, name, err)
	}
	if m.NoBlock {
		return nil
	}
	defer func() { j.logs.close() }()
	defer m.Host.Begin("waiting for %s to %s", name, verb).End()
	result, err := j.wait()
	switch {
	case err != nil:
		return err
	case result != "done" && result != "skipped":
		return j.failed(result)
	case verb == Stop || m.Settle == 0:
		return nil
	}
	return j.settle()
}

// end returns the index of the job's end among the events, or -1.
func (j *job) end(events []event) int {
	return slices.IndexFunc(events, func(e event) bool { return e.path == j.path && e.result != "" })
}

func (j *job) wait() (result string, err error) {
	var expired <-chan time.Time
	if j.Timeout > 0 {
		expired = time.After(j.Timeout)
	}
	// Polling notices a manager that hangs, and a signal that was lost when the connection dropped.
	poll := time.NewTicker(time.Second)
	defer poll.Stop()
	var logTick <-chan time.Time
	if j.verb != Stop && j.runsPodman() {
		logTick = time.Tick(logPoll)
		defer j.openLogs()
	}
	var idle *Unit
	for {
		events := j.events.all()
		if end := j.end(events); end >= 0 {
			return events[end].result, nil
		}
		if idle != nil {
			if idle.text("ActiveState") == "failed" || idle.AwaitsRestart() {
				return "failed", nil
			}
			return "done", nil
		}
		select {
		case <-j.events.arrived:
		case <-j.Host.Context.Done():
			return "", j.Host.Context.Err()
		case <-expired:
			return "", j.stuck()
		case <-logTick:
			j.openLogs()
		case <-poll.C:
			u, err := j.Unit(j.unit)
			if err != nil {
				return "", err
			}
			if u.job != j.path {
				idle = u
			}
		}
	}
}

// watch returns the unit when it has gone down, or has stayed up for the settle time.
func (j *job) watch() (*Unit, error) {
	const poll, pollDuringCleanUp = 10 * time.Millisecond, 100 * time.Millisecond
	for began := j.Host.Now(); j.Host.Context.Err() == nil; {
		if _, wentDown := j.history(); wentDown {
			return j.Unit(j.unit)
		}
		left := j.Settle - j.Host.Since(began)
		if left > 0 {
			j.Host.Sleep(min(left, poll))
			continue
		}
		u, err := j.Unit(j.unit)
		if err != nil {
			return nil, err
		}
		if !j.ContainerEnded(u) || -left > j.callTimeout() {
			// The unit is read again, because conmon may have exited meanwhile.
			return j.Unit(j.unit)
		}
		j.Host.Sleep(pollDuringCleanUp)
	}
	return nil, j.Host.Context.Err()
}

// settle checks that the unit stays up after its job has succeeded.
func (j *job) settle() error {
	u, err := j.watch()
	if err != nil {
		return err
	}
	cameUp, wentDown := j.history()
	switch {
	case u.ActiveState == "failed" || u.AwaitsRestart():
		return j.died(u)
	case path.Ext(j.unit) != ".service" || u.Type == "oneshot" || property[bool](u.properties, "StopWhenUnneeded"):
		// It is normal for these to end.
		return nil
	case wentDown:
		return j.died(u)
	case !cameUp && !u.Running():
		j.Warn("%s was not started, because a condition in it is not met.", j.unit)
	}
	return nil
}

// history reports whether the unit was up when its job ended or since, and whether it has gone down again.
func (j *job) history() (cameUp, wentDown bool) {
	events, unitPath := j.events.all(), ObjectPath(j.unit)
	end := j.end(events)
	if end < 0 {
		return false, false
	}
	cameUp = j.verb == Reload
	for i, e := range events {
		switch {
		case e.path != unitPath || e.changed.text("ActiveState") == "":
		case i < end || e.changed.Active():
			cameUp = e.changed.Active()
		case cameUp:
			return true, true
		}
	}
	return cameUp, false
}

// QueuedVerb returns the type of the job that is queued for the unit, or "".
func (m *Manager) QueuedVerb(u *Unit) Verb {
	var verb string
	if u.HasJob() {
		// The call fails if the job has ended meanwhile.
		_ = m.callOn(u.job, propertiesPrefix+"Get", busName+".Job", "JobType").Store(&verb)
	}
	return Verb(verb)
}

// CheckRunnable fails if the unit cannot be started or stopped here. In an image it only warns,
// so that one play can both build the image and set up a live host.
func (m *Manager) CheckRunnable(name string) error {
	switch {
	case m.Scope == Global:
		return errors.New("`scope: global` has no manager that could start or stop a unit; use `scope: user` as each user")
	case IsTemplate(name):
		return fmt.Errorf("%s is a template and cannot run; name an instance, such as %s", name, InstanceOf(name, "one"))
	case m.Online():
	case inImage(m.Host):
		m.Warn("This is a chroot or systemd is offline, so %s was neither started nor stopped.", name)
	default:
		return fmt.Errorf("cannot start or stop %s: systemd is not running on this host; "+
			"in an image build, set SYSTEMD_OFFLINE=1 in `environment` to pass over `state`", name)
	}
	return nil
}

// ResetFailed clears a unit's failure and its count of starts. A unit that is not loaded has neither, so the error is ignored.
func (m *Manager) ResetFailed(name string) {
	if m.Online() {
		_ = m.call("ResetFailedUnit", name)
	}
}
