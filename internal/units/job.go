package units

import (
	"fmt"
	"path"
	"slices"
	"strings"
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

// Run queues a job for a unit, given by its own full name, waits for the result, and then sees that the
// unit stays up. If the job was queued, an error is a *Failure.
func (m *Manager) Run(verb Verb, name string) error {
	if !m.Online() {
		return m.checkRunnable(name)
	}
	j := &job{Manager: m, verb: verb, unit: name, queued: time.Now()}
	m.events.clear()
	err := m.subscribe()
	if err == nil {
		err = m.call(strings.ToUpper(string(verb[:1]))+string(verb[1:])+"Unit", name, "replace").Store(&j.path)
	}
	if err != nil {
		return fmt.Errorf("cannot %s %s: %w", verb, name, err)
	}
	if m.NoBlock {
		return nil
	}
	defer func() { j.logs.close() }()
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
	// Asking now and then notices a manager that hangs, or that dropped the connection and the signal with it.
	poll := time.NewTicker(time.Second)
	defer poll.Stop()
	var logTick <-chan time.Time
	if j.verb != Stop && j.runsPodman() {
		logTick = time.Tick(logPoll)
		defer j.holdLogs()
	}
	var idle *Unit
	for {
		events := j.events.all()
		if end := j.end(events); end >= 0 {
			return events[end].result, nil
		}
		if idle != nil {
			if idle.text("ActiveState") == "failed" || idle.awaitsRestart() {
				return "failed", nil
			}
			return "done", nil
		}
		select {
		case <-j.events.arrived:
		case <-j.ctx.Done():
			return "", j.ctx.Err()
		case <-expired:
			return "", j.stuck()
		case <-logTick:
			j.holdLogs()
		case <-poll.C:
			u, err := j.Unit(j.unit)
			if err != nil {
				return "", err
			}
			if u.job() != j.path {
				idle = u
			}
		}
	}
}

// watch returns the unit when it has gone down, or has stayed up for the time to settle.
func (j *job) watch() (*Unit, error) {
	const whileCleaningUp = 100 * time.Millisecond
	expired, giveUp := time.After(j.Settle), time.Now().Add(j.Settle+j.patience())
	for {
		if _, fell := j.course(); fell {
			return j.Unit(j.unit)
		}
		select {
		case <-j.events.arrived:
		case <-j.ctx.Done():
			return nil, j.ctx.Err()
		case <-expired:
			u, err := j.Unit(j.unit)
			if err != nil {
				return nil, err
			}
			if !u.outlivesContainer() || time.Now().After(giveUp) {
				// Read anew, as the monitor may have exited since.
				return j.Unit(j.unit)
			}
			expired = time.After(whileCleaningUp)
		}
	}
}

// settle judges the unit after its job has succeeded.
func (j *job) settle() error {
	u, err := j.watch()
	if err != nil {
		return err
	}
	rose, fell := j.course()
	switch {
	case u.text("ActiveState") == "failed" || u.awaitsRestart():
		return j.died(u)
	case path.Ext(j.unit) != ".service" || u.text("Type") == "oneshot" || property[bool](u.properties, "StopWhenUnneeded"):
		// These may end of their own accord.
		return nil
	case fell:
		return j.died(u)
	case !rose && !u.Running():
		j.Warn("%s was not started, because a condition in it is not met.", j.unit)
	}
	return nil
}

// course reports whether the unit was up when its job ended or since, and whether it has gone down again.
func (j *job) course() (rose, fell bool) {
	events, unitPath := j.events.all(), objectPath(j.unit)
	end := j.end(events)
	if end < 0 {
		return false, false
	}
	rose = j.verb == Reload
	for i, e := range events {
		switch {
		case e.path != unitPath || e.changed.text("ActiveState") == "":
		case i < end || e.changed.up():
			rose = e.changed.up()
		case rose:
			return true, true
		}
	}
	return rose, false
}

// ResetFailed clears a unit's failure and its count of starts. It fails only for a unit that is not loaded, and so has neither.
func (m *Manager) ResetFailed(name string) {
	if m.Online() {
		_ = m.call("ResetFailedUnit", name)
	}
}
