package units

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"gopack/internal/program"
)

const (
	journalLines    = 20
	longestLine     = 1000
	journalPatience = 10 * time.Second
)

// journal returns the last lines that a unit, and systemd about it, logged since a time.
func (m *Manager) journal(u *Unit, since time.Time) (lines []string) {
	run := func(args ...string) string {
		output, _ := program.Command{Argv: append([]string{"journalctl"}, args...), Timeout: journalPatience}.Run(m.ctx)
		return output.Stdout
	}
	// The last words of a process may not have been read yet. Only root can wait for that.
	if os.Geteuid() == 0 {
		run("--sync")
	} else {
		time.Sleep(200 * time.Millisecond)
	}
	matches := []string{"--unit=" + u.Name}
	if m.Scope == User {
		matches = userMatches(u)
	}
	text := run(append(matches, "--quiet", "--no-pager", "--all", "--output=cat", "--lines="+strconv.Itoa(journalLines),
		fmt.Sprintf("--since=@%d.%06d", since.Unix(), since.Nanosecond()/1000))...)
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); len(line) > longestLine {
			line = line[:longestLine] + "…"
		}
		lines = append(lines, strings.ToValidUTF8(line, "?"))
	}
	return lines
}

// userMatches selects what --user-unit does, and the unit's processes by number too: journald
// cannot tell the user's unit of a process that has exited before its output is read.
func userMatches(u *Unit) []string {
	owner := "_UID=" + strconv.Itoa(os.Geteuid())
	matches := []string{"_SYSTEMD_USER_UNIT=" + u.Name, owner, "+", "USER_UNIT=" + u.Name, owner}
	pids := []uint32{property[uint32](u.properties, "ExecMainPID")}
	for _, step := range u.steps() {
		pids = append(pids, step.pid)
	}
	for _, pid := range pids {
		if pid != 0 {
			matches = append(matches, "+", fmt.Sprint("_PID=", pid), owner)
		}
	}
	return matches
}
