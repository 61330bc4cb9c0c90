package units

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"gopack/internal/python/shellwords"
)

// codeExited is the kernel's CLD_EXITED: the status is an exit status, not a signal.
const codeExited = 1

// step is one Exec line of a unit, with its last run.
type step struct {
	setting        string
	number, of     int
	program        string
	argv           []string
	mayFail        bool
	started, ended time.Time
	pid            uint32
	code, status   int32
}

func timeOf(microseconds uint64) time.Time { return time.UnixMicro(int64(microseconds)) }

func (u *Unit) steps() (steps []step) {
	for _, setting := range []string{
		"ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecReload", "ExecStopPre", "ExecStop", "ExecStopPost",
		"ExecMount", "ExecRemount", "ExecUnmount", "ExecActivate", "ExecDeactivate",
	} {
		lines := property[[][]any](u.properties, setting)
		for i, line := range lines {
			steps = append(steps, stepOf(line, step{setting: setting, number: i + 1, of: len(lines)}))
		}
	}
	return steps
}

func stepOf(line []any, s step) step {
	s.program, s.argv, s.mayFail = field[string](line, 0), field[[]string](line, 1), field[bool](line, 2)
	s.started, s.ended = timeOf(field[uint64](line, 3)), timeOf(field[uint64](line, 5))
	s.pid, s.code, s.status = field[uint32](line, 7), field[int32](line, 8), field[int32](line, 9)
	return s
}

func (s step) String() string {
	return fmt.Sprintf("%s %d of %d: %s", s.setting, s.number, s.of, shellwords.Join(s.argv))
}

// failedStep returns the step that was the first to fail since a time, or nil. Those that systemd then ended fail later.
func (u *Unit) failedStep(since time.Time) (first *step) {
	successes := property[[]any](u.properties, "SuccessExitStatus")
	for _, s := range u.steps() {
		allowed := s.setting == "ExecStart" && s.code == codeExited && slices.Contains(field[[]int32](successes, 0), s.status)
		failed := s.code != 0 && s.status != 0 && !s.mayFail && !allowed
		if failed && !s.started.Before(since) && (first == nil || s.ended.Before(first.ended)) {
			first = &s
		}
	}
	return first
}

// currentStep names what the unit waits for, its control process or else its main process, or returns "".
func (u *Unit) currentStep() string {
	pid := cmp.Or(property[uint32](u.properties, "ControlPID"), property[uint32](u.properties, "MainPID"))
	if pid == 0 {
		return ""
	}
	steps := u.steps()
	if i := slices.IndexFunc(steps, func(s step) bool { return s.pid == pid }); i >= 0 {
		return steps[i].String()
	}
	// A daemon-reload makes systemd forget which process is which step's, so the process is asked.
	argv := argvOf(pid)
	steps = slices.DeleteFunc(steps, func(s step) bool {
		return !strings.EqualFold(s.setting, "Exec"+strings.ReplaceAll(u.text("SubState"), "-", ""))
	})
	if len(steps) > 1 {
		// The interpreter of a script stands in front of it.
		steps = slices.DeleteFunc(steps, func(s step) bool { return !slices.Equal(s.argv, argv[max(len(argv)-len(s.argv), 0):]) })
	}
	if len(steps) == 1 {
		return steps[0].String()
	}
	// Not its arguments, in which variables that hold secrets may have been expanded.
	return fmt.Sprintf("process %d (%s) of its %s phase", pid, argv[0], u.text("SubState"))
}

// argvOf returns a process's arguments, or one empty word if it has exited.
func argvOf(pid uint32) []string {
	cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
}

// listedJob is a row of the manager's list of jobs.
type listedJob struct {
	ID                uint32
	Unit, Type, State string
	Path, UnitPath    dbus.ObjectPath
}

// jobAhead returns a job that the unit's own waits for, a running one if there is any, or nil.
func (m *Manager) jobAhead(u *Unit) *listedJob {
	var jobs []listedJob
	if m.call("ListJobs").Store(&jobs) != nil {
		return nil
	}
	own := slices.IndexFunc(jobs, func(other listedJob) bool { return other.Unit == u.Name })
	if own < 0 || jobs[own].State == "running" {
		return nil
	}
	after, before := property[[]string](u.properties, "After"), property[[]string](u.properties, "Before")
	var ahead *listedJob
	for i, other := range jobs {
		// Units stop in the reverse of the order in which they start, and all stops come before starts.
		stopping := other.Type == string(Stop) || other.Type == string(Restart)
		blocks := (stopping && slices.Contains(before, other.Unit)) ||
			(jobs[own].Type != string(Stop) && slices.Contains(after, other.Unit))
		if blocks && (ahead == nil || other.State == "running") {
			ahead = &jobs[i]
		}
	}
	return ahead
}
