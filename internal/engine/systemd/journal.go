package systemd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/host"
)

const (
	journalLines = 20
	// journalEntries is larger, because some entries will turn out to belong to other units.
	journalEntries = 1000
	longestLine    = 1000
	journalTimeout = 10 * time.Second
)

// journal returns the last lines that were logged by a unit, or about it, since a time.
func (m *Manager) journal(u *Unit, since time.Time) []string {
	// Without --reverse, some versions give the first lines after --since and not the last.
	args := []string{"--quiet", "--no-pager", "--all", "--reverse", "--output=json", "--lines=" + strconv.Itoa(journalEntries),
		fmt.Sprintf("--since=@%d.%06d", since.Unix(), since.Nanosecond()/1000)}
	m.awaitJournal("")
	if namespace := u.text("LogNamespace"); namespace != "" {
		m.awaitJournal(namespace)
		args = append(args, "--namespace=+"+namespace)
	}
	own := m.journalMatches(u)
	for i, match := range slices.Concat(own, u.matchesWithoutUnit()) {
		if i > 0 {
			args = append(args, "+")
		}
		args = append(args, match...)
	}
	var logged strings.Builder
	for _, text := range slices.Backward(slices.Collect(strings.Lines(m.journalctl(args...)))) {
		entry := gjson.Parse(text)
		if !lacksUnit(entry) && !slices.ContainsFunc(own, func(match journalMatch) bool { return match.holdsFor(entry) }) {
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
	output, _ := m.Host.Run(host.Command{Argv: append([]string{"journalctl"}, args...), Timeout: journalTimeout})
	return output.Stdout
}

// awaitJournal waits for journald, which may not have read the last output of a process yet.
func (m *Manager) awaitJournal(namespace string) {
	if m.Host.UID == 0 {
		if namespace == "" {
			m.journalctl("--sync")
		} else {
			m.journalctl("--sync", "--namespace="+namespace)
		}
		return
	}
	// Only root may ask for a sync. But journald serves its clients in turn. So we open some empty streams, which
	// log nothing. When journald has closed them, it has also read what was sent before.
	const turns = 20
	socket := &net.UnixAddr{Name: m.Host.Path(strings.TrimSuffix("/run/systemd/journal."+namespace, ".")) + "/stdout"}
	for range turns {
		stream, err := net.DialUnix("unix", nil, socket)
		if err != nil {
			return
		}
		timer := expireAfter(stream, journalTimeout)
		_ = stream.CloseWrite()
		_, err = io.Copy(io.Discard, stream)
		timer.Stop()
		if errors.Join(err, stream.Close()) != nil {
			return
		}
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

// journalMatches selects the entries of the unit and of its processes. journalctl cannot combine --unit with other matches.
func (m *Manager) journalMatches(u *Unit) []journalMatch {
	matches := []journalMatch{{"_SYSTEMD_UNIT=" + u.Name}, {"UNIT=" + u.Name, "_UID=0"}}
	if uid := strconv.Itoa(m.Host.UID); m.Scope == User {
		matches = []journalMatch{{"_SYSTEMD_USER_UNIT=" + u.Name, "_SYSTEMD_OWNER_UID=" + uid}, {"USER_UNIT=" + u.Name, "_UID=" + uid}}
	}
	pids := []uint32{property[uint32](u.properties, "ExecMainPID")}
	for _, command := range u.commands() {
		pids = append(pids, command.pid)
	}
	for _, pid := range pids {
		if pid != 0 {
			matches = append(matches, journalMatch{fmt.Sprint("_PID=", pid)})
		}
	}
	return matches
}

// lacksUnit reports an entry whose process had exited before journald could look up its unit.
// Podman's events do not count, because those of all containers have the same identifier.
func lacksUnit(entry gjson.Result) bool {
	return !entry.Get("_SYSTEMD_UNIT").Exists() && !entry.Get("PODMAN_EVENT").Exists()
}

// matchesWithoutUnit selects such entries by what they still have: an identifier or a container's name.
func (u *Unit) matchesWithoutUnit() (matches []journalMatch) {
	for _, command := range u.commands() {
		matches = append(matches, journalMatch{"SYSLOG_IDENTIFIER=" + cmp.Or(u.text("SyslogIdentifier"), path.Base(command.program))})
		if name := command.container(); name != "" {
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
