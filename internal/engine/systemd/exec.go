package systemd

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

// command is one Exec line of a unit, with its last run.
type command struct {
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

func (u *Unit) commands() (commands []command) {
	for _, setting := range []string{
		"ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecReload", "ExecStopPre", "ExecStop", "ExecStopPost",
		"ExecMount", "ExecRemount", "ExecUnmount", "ExecActivate", "ExecDeactivate",
	} {
		lines := property[[][]any](u.properties, setting)
		for i, line := range lines {
			commands = append(commands, commandOf(line, command{setting: setting, number: i + 1, of: len(lines)}))
		}
	}
	return commands
}

func commandOf(line []any, c command) command {
	c.program, c.argv, c.mayFail = field[string](line, 0), field[[]string](line, 1), field[bool](line, 2)
	c.started, c.ended = timeOf(field[uint64](line, 3)), timeOf(field[uint64](line, 5))
	c.pid, c.code, c.status = field[uint32](line, 7), field[int32](line, 8), field[int32](line, 9)
	return c
}

func (c command) String() string {
	return fmt.Sprintf("%s %d of %d: %s", c.setting, c.number, c.of, shellwords.Join(c.argv))
}

// failedCommand returns the command that failed first since a time, or nil. Later failures are commands that systemd ended.
func (u *Unit) failedCommand(since time.Time) (first *command) {
	successes := property[[]any](u.properties, "SuccessExitStatus")
	for _, c := range u.commands() {
		allowed := c.setting == "ExecStart" && c.code == codeExited && slices.Contains(field[[]int32](successes, 0), c.status)
		failed := c.code != 0 && c.status != 0 && !c.mayFail && !allowed
		if failed && !c.started.Before(since) && (first == nil || c.ended.Before(first.ended)) {
			first = &c
		}
	}
	return first
}

// currentCommand names the unit's control process, or else its main process. It returns "" if there is neither.
func (m *Manager) currentCommand(u *Unit) string {
	pid := cmp.Or(property[uint32](u.properties, "ControlPID"), u.MainPID)
	if pid == 0 {
		return ""
	}
	commands := u.commands()
	if i := slices.IndexFunc(commands, func(c command) bool { return c.pid == pid }); i >= 0 {
		return commands[i].String()
	}
	// A daemon-reload makes systemd forget which command a process belongs to, so the arguments are compared.
	argv := m.argvOf(pid)
	commands = slices.DeleteFunc(commands, func(c command) bool {
		return !strings.EqualFold(c.setting, "Exec"+strings.ReplaceAll(u.text("SubState"), "-", ""))
	})
	if len(commands) > 1 {
		// Only the end is compared, because a script's process has the interpreter in front.
		commands = slices.DeleteFunc(commands, func(c command) bool { return !slices.Equal(c.argv, argv[max(len(argv)-len(c.argv), 0):]) })
	}
	if len(commands) == 1 {
		return commands[0].String()
	}
	// The arguments are left out, because they may hold secrets from expanded variables.
	return fmt.Sprintf("process %d (%s) of its %s phase", pid, argv[0], u.text("SubState"))
}

// argvOf returns a process's arguments, or one empty word if it has exited.
func (m *Manager) argvOf(pid uint32) []string {
	cmdline, _ := os.ReadFile(m.Host.Path(fmt.Sprintf("/proc/%d/cmdline", pid)))
	return strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
}

// listedJob is a row of the manager's list of jobs.
type listedJob struct {
	ID                uint32
	Unit, Type, State string
	Path, UnitPath    dbus.ObjectPath
}

// blockingJob returns a job that the unit's job waits for, or nil. It prefers one that is running.
func (m *Manager) blockingJob(u *Unit) *listedJob {
	var jobs []listedJob
	if m.call("ListJobs").Store(&jobs) != nil {
		return nil
	}
	own := slices.IndexFunc(jobs, func(other listedJob) bool { return other.Unit == u.Name })
	if own < 0 || jobs[own].State == "running" {
		return nil
	}
	after, before := u.Related("After"), u.Related("Before")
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
