package units

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/program"
)

const (
	journalLines = 20
	// journalEntries allows for those that turn out to be another unit's.
	journalEntries  = 1000
	longestLine     = 1000
	journalPatience = 10 * time.Second
)

// journal returns the last lines that a unit, and systemd about it, logged since a time.
func (m *Manager) journal(u *Unit, since time.Time) []string {
	args := []string{"--quiet", "--no-pager", "--all", "--output=json", "--lines=" + strconv.Itoa(journalEntries),
		fmt.Sprintf("--since=@%d.%06d", since.Unix(), since.Nanosecond()/1000)}
	m.awaitJournal("")
	if namespace := u.text("LogNamespace"); namespace != "" {
		m.awaitJournal(namespace)
		args = append(args, "--namespace=+"+namespace)
	}
	own := m.journalMatches(u)
	for i, match := range slices.Concat(own, u.strayMatches()) {
		if i > 0 {
			args = append(args, "+")
		}
		args = append(args, match...)
	}
	var logged strings.Builder
	for text := range strings.Lines(m.journalctl(args...)) {
		entry := gjson.Parse(text)
		if !isStray(entry) && !slices.ContainsFunc(own, func(match journalMatch) bool { return match.holdsFor(entry) }) {
			continue
		}
		logged.WriteString(strings.TrimSuffix(messageOf(entry), "\n") + "\n")
	}
	return lastLines(logged.String())
}

// lastLines returns as much of a log as a message has room for.
func lastLines(log string) (lines []string) {
	for line := range strings.Lines(log) {
		if line = strings.TrimRight(line, "\r\n"); len(line) > longestLine {
			line = line[:longestLine] + "…"
		}
		lines = append(lines, strings.ToValidUTF8(line, "?"))
	}
	return lines[max(len(lines)-journalLines, 0):]
}

func (m *Manager) journalctl(args ...string) string {
	output, _ := program.Command{Argv: append([]string{"journalctl"}, args...), Timeout: journalPatience}.Run(m.ctx)
	return output.Stdout
}

// awaitJournal waits for journald, which may not have read the last words of a process yet.
func (m *Manager) awaitJournal(namespace string) {
	if os.Geteuid() == 0 {
		if namespace == "" {
			m.journalctl("--sync")
		} else {
			m.journalctl("--sync", "--namespace="+namespace)
		}
		return
	}
	// Only root may ask for that. But journald serves its clients in turn, so by the time that it has
	// closed some empty streams of ours, which log nothing, it has read what was sent before them.
	const turns = 20
	socket := &net.UnixAddr{Name: strings.TrimSuffix("/run/systemd/journal."+namespace, ".") + "/stdout"}
	deadline := time.Now().Add(journalPatience)
	for range turns {
		stream, err := net.DialUnix("unix", nil, socket)
		if err != nil {
			return
		}
		_, _ = stream.SetDeadline(deadline), stream.CloseWrite()
		_, _ = io.Copy(io.Discard, stream)
		_ = stream.Close()
	}
}

// journalMatch is FIELD=VALUE terms that must all hold.
type journalMatch []string

func (match journalMatch) holdsFor(entry gjson.Result) bool {
	return !slices.ContainsFunc(match, func(term string) bool {
		name, wanted, _ := strings.Cut(term, "=")
		return entry.Get(name).Str != wanted
	})
}

// journalMatches selects what --unit or --user-unit does, which cannot be joined with other matches, and the unit's processes.
func (m *Manager) journalMatches(u *Unit) []journalMatch {
	matches := []journalMatch{{"_SYSTEMD_UNIT=" + u.Name}, {"UNIT=" + u.Name, "_UID=0"}}
	if uid := strconv.Itoa(os.Geteuid()); m.Scope == User {
		matches = []journalMatch{{"_SYSTEMD_USER_UNIT=" + u.Name, "_SYSTEMD_OWNER_UID=" + uid}, {"USER_UNIT=" + u.Name, "_UID=" + uid}}
	}
	pids := []uint32{property[uint32](u.properties, "ExecMainPID")}
	for _, step := range u.steps() {
		pids = append(pids, step.pid)
	}
	for _, pid := range pids {
		if pid != 0 {
			matches = append(matches, journalMatch{fmt.Sprint("_PID=", pid)})
		}
	}
	return matches
}

// isStray reports an entry whose process had exited when journald came to look up its unit.
// Podman's events are left out: every container's come under one identifier.
func isStray(entry gjson.Result) bool {
	return !entry.Get("_SYSTEMD_UNIT").Exists() && !entry.Get("PODMAN_EVENT").Exists()
}

// strayMatches selects by what a stray entry of the unit still has: its identifier or its container's name.
func (u *Unit) strayMatches() (matches []journalMatch) {
	for _, step := range u.steps() {
		matches = append(matches, journalMatch{"SYSLOG_IDENTIFIER=" + cmp.Or(u.text("SyslogIdentifier"), path.Base(step.program))})
		if name := step.container(); name != "" {
			matches = append(matches, journalMatch{"CONTAINER_NAME=" + name})
		}
	}
	return matches
}

// messageOf returns an entry's text, which comes as an array of bytes if it holds control characters or is not UTF-8.
func messageOf(entry gjson.Result) string {
	message := entry.Get("MESSAGE")
	if !message.IsArray() {
		return message.Str
	}
	var text []byte
	for _, number := range message.Array() {
		text = append(text, byte(number.Uint()))
	}
	return string(text)
}
