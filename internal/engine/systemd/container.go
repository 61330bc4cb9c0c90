package systemd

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

// The main process of a service that runs a Podman container is conmon, the container's monitor. So systemd
// does not know when the container ends. It has the container's output only if that goes to the journal.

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

// conmonFlag returns the value of one of conmon's flags, or "" if the process is not conmon.
func (m *Manager) conmonFlag(pid uint32, flags ...string) string {
	if argv := m.argvOf(pid); path.Base(argv[0]) == "conmon" {
		return flagValue(argv, flags...)
	}
	return ""
}

func (c command) runsPodman() bool { return strings.HasPrefix(path.Base(c.program), "podman") }

// container returns the name of the container that the command runs, or "".
func (c command) container() string {
	switch {
	case !c.runsPodman():
	case slices.Contains(c.argv, "run"):
		return flagValue(c.argv, "--name")
	case slices.Contains(c.argv, "start"):
		return c.argv[len(c.argv)-1]
	}
	return ""
}

// Container returns the Podman that the unit runs, and the name of its container. Both are empty for other units.
func (u *Unit) Container() (program, name string) {
	for _, c := range u.commands() {
		if name := c.container(); name != "" {
			return c.program, name
		}
	}
	return "", ""
}

// ContainerEnded reports that the unit's container has ended. systemd notices that only after Podman has cleaned up.
func (m *Manager) ContainerEnded(u *Unit) bool {
	pidFile := m.conmonFlag(u.MainPID, "-p", "--container-pidfile")
	if pidFile == "" {
		return false
	}
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	// Signal 0 is used because /proc may hide a process that runs under another user ID.
	var pid int
	_, err = fmt.Sscan(string(text), &pid)
	return err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// containerLogs are the log files of a unit's containers. We keep them open, because Podman removes them with the container.
type containerLogs []*os.File

// logPoll is short enough to find the log of a container that exits at once, before Podman removes it.
const logPoll = 25 * time.Millisecond

func (j *job) runsPodman() bool {
	u, err := j.Unit(j.unit)
	return err == nil && slices.ContainsFunc(u.commands(), command.runsPodman)
}

// openLogs opens the log files of the unit's containers that are not open yet.
func (j *job) openLogs() {
	var processes []struct {
		Group   string
		PID     uint32
		Command string
	}
	// A unit that is not loaded has no processes.
	_ = j.call("GetUnitProcesses", j.unit).Store(&processes)
	for _, process := range processes {
		name, isFile := strings.CutPrefix(j.conmonFlag(process.PID, "-l", "--log-path"), "k8s-file:")
		if !isFile || slices.ContainsFunc(j.logs, func(held *os.File) bool { return held.Name() == name }) {
			continue
		}
		// The path may be a pipe, and opening that must not block.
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
			// The format is TIME STREAM F TEXT. A partial line has P in place of F.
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
