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
func (m *Manager) journal(name string, since time.Time) (lines []string) {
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
	match := "--unit="
	if m.Scope == User {
		match = "--user-unit="
	}
	text := run(match+name, "--quiet", "--no-pager", "--all", "--output=cat", "--lines="+strconv.Itoa(journalLines),
		fmt.Sprintf("--since=@%d.%06d", since.Unix(), since.Nanosecond()/1000))
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); len(line) > longestLine {
			line = line[:longestLine] + "…"
		}
		lines = append(lines, strings.ToValidUTF8(line, "?"))
	}
	return lines
}
