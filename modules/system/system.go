// Package system stands in for the modules that change a host's own settings: the kernel's parameters, mounts, the
// time zone, cron tables, firewall rules and the like.
package system

import (
	"errors"
	"os"
	"strings"

	"gopack/internal/host"
	"gopack/internal/option"
)

func stateOption(doc string) option.Option {
	return option.Option{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: doc}
}

// command returns a command whose output is in English, so that it can be read.
func command(argv ...string) host.Command {
	return host.Command{Argv: argv, Env: []string{"LC_ALL=C", "LANGUAGE=C"}}
}

// changing is command for a program that changes the host.
func changing(argv ...string) host.Command {
	c := command(argv...)
	c.Changes = true
	return c
}

// changingAlone is changing for a program that the next task must wait for, if this one is killed.
func changingAlone(argv ...string) host.Command {
	c := changing(argv...)
	c.KeepLocks = true
	return c
}

// exited reports that a program ran and failed. Other errors mean that it did not run to its end.
func exited(err error) bool {
	_, is := errors.AsType[*host.ExitError](err)
	return is
}

// readSetting returns a small system file without the white space around it, or "" if it cannot be read.
func readSetting(h *host.Host, path string) string {
	content, _ := os.ReadFile(h.Path(path))
	return strings.TrimSpace(string(content))
}

// assigns returns a test for lines of the form NAME=value, as in a shell script.
func assigns(name string) func(line string) bool {
	return func(line string) bool {
		key, _, found := strings.Cut(line, "=")
		return found && strings.TrimSpace(key) == name
	}
}

// assigned returns the value of a line of the form NAME=value, without quotes or a comment.
func assigned(line string) string {
	_, text, _ := strings.Cut(line, "=")
	text, _, _ = strings.Cut(text, "#")
	return strings.Trim(strings.TrimSpace(text), `"'`)
}

// isPlainSetting reports a line that is neither empty nor a comment.
func isPlainSetting(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}
