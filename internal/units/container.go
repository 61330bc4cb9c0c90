package units

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A service that runs a Podman container has conmon, the container's monitor, for its main process.
// systemd knows neither when the container ends nor, unless it logs to the journal, what it printed.

// flagValue returns the first value that argv gives one of these flags, or "".
func flagValue(argv []string, flags ...string) string {
	for i, word := range argv {
		switch flag, attached, hasValue := strings.Cut(word, "="); {
		case !slices.Contains(flags, flag):
		case hasValue:
			return attached
		case i+1 < len(argv):
			return argv[i+1]
		}
	}
	return ""
}

// monitorFlag returns the value of a flag of a process, or "" if that is not conmon.
func monitorFlag(pid uint32, flags ...string) string {
	if argv := argvOf(pid); path.Base(argv[0]) == "conmon" {
		return flagValue(argv, flags...)
	}
	return ""
}

func (s step) runsPodman() bool { return strings.HasPrefix(path.Base(s.program), "podman") }

// container returns the name of the container that the step runs, or "".
func (s step) container() string {
	switch {
	case !s.runsPodman():
	case slices.Contains(s.argv, "run"):
		return flagValue(s.argv, "--name")
	case slices.Contains(s.argv, "start"):
		return s.argv[len(s.argv)-1]
	}
	return ""
}

// outlivesContainer reports that the unit's container has ended, which systemd hears only when Podman has cleaned up.
func (u *Unit) outlivesContainer() bool {
	pidFile := monitorFlag(property[uint32](u.properties, "MainPID"), "-p", "--container-pidfile")
	if pidFile == "" {
		return false
	}
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	// Not /proc, which may hide a process that runs under another user ID.
	var pid int
	_, err = fmt.Sscan(string(text), &pid)
	return err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// containerLogs are the log files of a unit's containers, held open because Podman removes each with its container.
type containerLogs []*os.File

// logPoll is well under the time from the start of a monitor to the removal of a container that exits at once.
const logPoll = 25 * time.Millisecond

func (j *job) runsPodman() bool {
	u, err := j.Unit(j.unit)
	return err == nil && slices.ContainsFunc(u.steps(), step.runsPodman)
}

// holdLogs opens the log files of the unit's containers that are new.
func (j *job) holdLogs() {
	var processes []struct {
		Group   string
		PID     uint32
		Command string
	}
	// A unit that is not loaded has none.
	_ = j.call("GetUnitProcesses", j.unit).Store(&processes)
	for _, process := range processes {
		name, isFile := strings.CutPrefix(monitorFlag(process.PID, "-l", "--log-path"), "k8s-file:")
		if !isFile || slices.ContainsFunc(j.logs, func(held *os.File) bool { return held.Name() == name }) {
			continue
		}
		// The path may be a pipe's, which must not block us.
		if log, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			j.logs = append(j.logs, log)
		}
	}
}

// since returns the last lines that the containers printed since a time.
func (logs containerLogs) since(began time.Time) []string {
	const tail = 64 << 10
	var printed strings.Builder
	for _, log := range logs {
		info, err := log.Stat()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, _ := io.ReadAll(io.NewSectionReader(log, max(info.Size()-tail, 0), tail))
		for line := range strings.Lines(string(text)) {
			// TIME STREAM F TEXT, or P in place of F for a part of a line.
			fields := strings.SplitN(line, " ", 4)
			if at, err := time.Parse(time.RFC3339Nano, fields[0]); err != nil || len(fields) < 4 || at.Before(began) {
				continue
			}
			if fields[2] == "P" {
				fields[3] = strings.TrimSuffix(fields[3], "\n")
			}
			printed.WriteString(fields[3])
		}
	}
	return lastLines(printed.String())
}

func (logs containerLogs) close() {
	for _, log := range logs {
		_ = log.Close()
	}
}
