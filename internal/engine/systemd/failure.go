package systemd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Failure explains a job that failed, hung, or left a unit that did not stay up.
type Failure struct {
	// Unit is the unit that failed. It may be a dependency of the one that the job was for.
	Unit string
	// Result is systemd's word for what happened, such as exit-code. It is timeout if we gave up waiting.
	Result string
	// ExitStatus is that of the process that failed, or minus the signal that ended it.
	ExitStatus *int
	Journal    []string
	// printed is the output of the unit's container, where that does not go to the journal.
	printed []string
	summary string
}

// Advice says what the user could try.
func (f *Failure) Advice() string {
	return "Run `journalctl -u " + f.Unit + "` on the host for the whole log, with --user for a user's unit."
}

func (f *Failure) Error() string {
	text := f.summary
	if len(f.printed) > 0 {
		text += "\nOutput of its container:" + Indented(f.printed)
	}
	if len(f.Journal) > 0 {
		text += "\nJournal of " + f.Unit + ":" + Indented(f.Journal)
	}
	return text
}

// withOutput adds what the unit's run logged.
func (j *job) withOutput(u *Unit, f *Failure) *Failure {
	f.Journal = j.journal(u, j.runBegan(u))
	if u.Name == j.unit {
		f.printed = slices.DeleteFunc(j.logs.since(j.runBegan(u)), func(line string) bool { return slices.Contains(f.Journal, line) })
	}
	return f
}

// failed explains a job that ended with another result than done.
func (j *job) failed(result string) error {
	u, err := j.Unit(j.unit)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("cannot %s %s", j.verb, j.unit)
	switch result {
	case "dependency":
		if dependency := j.failedDependency(u, map[string]bool{}); dependency != nil {
			return j.explain(dependency, summary+": its dependency "+dependency.Name+" failed", j.resultOf(dependency.Name))
		}
		summary += ": a dependency failed"
	case "canceled":
		summary += ": another request for the unit replaced the job"
	case "assert":
		summary += ": " + strings.Join(u.unmetAsserts(), " or ") + " does not hold"
	}
	return j.explain(u, summary, result)
}

// unmetAsserts returns the assertion that failed. If systemd has unloaded the unit and forgotten which, it returns all.
func (u *Unit) unmetAsserts() (lines []string) {
	for _, check := range property[[][]any](u.properties, "Asserts") {
		line := field[string](check, 0) + "="
		if field[bool](check, 2) {
			line += "!"
		}
		switch line += field[string](check, 3); {
		case field[int32](check, 4) < 0:
			return []string{line}
		case field[int32](check, 4) == 0:
			lines = append(lines, line)
		}
	}
	return lines
}

// resultOf returns how the last job of a unit has ended since ours was queued, or "".
func (j *job) resultOf(name string) string {
	for _, e := range slices.Backward(j.events.all()) {
		if e.unit == name {
			return e.result
		}
	}
	return ""
}

// failedDependency follows requirements down to the unit that failed by itself.
func (j *job) failedDependency(u *Unit, seen map[string]bool) *Unit {
	for _, kind := range []string{"Requires", "Requisite", "BindsTo"} {
		for _, name := range u.Related(kind) {
			result := j.resultOf(name)
			if seen[name] || result == "done" || result == "" {
				continue
			}
			seen[name] = true
			needed, err := j.Unit(name)
			if err != nil {
				continue
			}
			if deeper := j.failedDependency(needed, seen); deeper != nil && result == "dependency" {
				return deeper
			}
			return needed
		}
	}
	return nil
}

// died explains a unit that went down while it was watched.
func (j *job) died(u *Unit) error {
	summary := fmt.Sprintf("%s did not stay up after its %s", j.unit, j.verb)
	for _, name := range u.Related("BindsTo") {
		if needed, err := j.Unit(name); err == nil && u.text("Result") == "success" && !needed.Active() {
			return j.explain(needed, summary+": its dependency "+name+" went down", "stopped")
		}
	}
	if u.Running() || property[uint32](u.properties, "NRestarts") > 0 {
		summary += " and is in a restart loop"
	}
	failure := j.explain(u, summary, "stopped")
	if failure.Result == "stopped" && !u.Running() {
		failure.summary += "; if it is meant to finish, give it Type=oneshot or set `settle_time: 0`"
	}
	return failure
}

// explain adds what is known of a unit's failed run. jobResult is used if the unit has no result of its own.
func (j *job) explain(u *Unit, summary, jobResult string) *Failure {
	run := j.failedRun(u)
	failure := &Failure{Unit: u.Name, Result: jobResult}
	for _, key := range []string{"ReloadResult", "Result"} {
		if result := run.text(key); result != "" && result != "success" && (key == "Result" || j.verb == Reload) {
			failure.Result = result
		}
	}
	code, status, who := property[int32](run, "ExecMainCode"), property[int32](run, "ExecMainStatus"), "the main process"
	if command := u.failedCommand(j.runBegan(u)); command != nil {
		code, status, who = command.code, command.status, command.String()
	}
	failure.summary = fmt.Sprintf("%s (result: %s)", summary, failure.Result)
	if code != 0 && jobResult != "dependency" && jobResult != "assert" {
		exit, ending := int(status), fmt.Sprintf("exited with status %d", status)
		if code != codeExited {
			exit, ending = -exit, "was killed by "+signalName(status)
		}
		failure.ExitStatus = &exit
		failure.summary += "; " + who + " " + ending
	}
	if failure.Result == "start-limit-hit" {
		failure.summary += "; it was started too often, so wait or run `systemctl reset-failed " + u.Name + "`"
	}
	return j.withOutput(u, failure)
}

// runBegan returns when the job was queued. If the unit was already starting then, it returns when that start began.
func (j *job) runBegan(u *Unit) time.Time {
	stamp := func(name string) time.Time { return timeOf(property[uint64](u.properties, name+"Timestamp")) }
	joined := u.ActiveState == "activating" || (stamp("InactiveEnter").After(j.queued) && stamp("ActiveEnter").Before(stamp("InactiveExit")))
	// The first command starts before the unit counts as activating, but after the conditions are checked.
	if checked := stamp("Condition"); joined && checked.Before(j.queued) && checked.Unix() > 0 {
		return checked
	}
	return j.queued
}

// failedRun returns the unit's properties from when it first failed. An automatic restart resets them.
func (j *job) failedRun(u *Unit) properties {
	run, unitPath, began := properties{}, ObjectPath(u.Name), false
	for _, e := range j.events.all() {
		if e.path != unitPath {
			continue
		}
		for key, v := range e.changed {
			run[key] = v
		}
		state := e.changed.text("ActiveState")
		if began && (state == "failed" || e.changed.AwaitsRestart()) {
			return run
		}
		began = began || (!e.changed.AwaitsRestart() && (state == "activating" || state == "active"))
	}
	return u.properties
}

// stuck explains what the job is waiting for when time is up.
func (j *job) stuck() error {
	u, err := j.Unit(j.unit)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s did not %s in %s", j.unit, j.verb, j.Timeout)
	for seen := map[string]bool{u.Name: true}; u.job != ""; {
		ahead := j.blockingJob(u)
		if ahead == nil || seen[ahead.Unit] {
			break
		}
		seen[ahead.Unit] = true
		summary += fmt.Sprintf(": it waits behind the %s job of %s", ahead.Type, ahead.Unit)
		if u, err = j.Unit(ahead.Unit); err != nil {
			return err
		}
	}
	state := fmt.Sprintf("%s (%s)", u.ActiveState, u.text("SubState"))
	doing := "it is still " + state
	if command := j.currentCommand(u); command != "" {
		doing = "it is stuck in " + command
	}
	if u.text("SubState") == "start" && strings.HasPrefix(u.Type, "notify") {
		doing += ", which has not reported that it is ready"
	}
	return j.withOutput(u, &Failure{Unit: u.Name, Result: "timeout", summary: summary + ": " + doing})
}

func signalName(number int32) string {
	return cmp.Or(unix.SignalName(syscall.Signal(number)), fmt.Sprint(number))
}
