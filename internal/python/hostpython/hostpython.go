// Package hostpython finds the real Python, which runs the tasks that gopack does not serve.
// It is called before there is a task, so it reads the process's own environment.
package hostpython

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gopack/internal/python/shellwords"
)

const (
	// Variable names the environment variable that chooses the Python.
	Variable = "GOPACK_PYTHON"
	// recordSuffix is added to the binary's path. In that file, the bootstrap role records the interpreter that gopack replaced.
	recordSuffix = ".python"
)

// Find returns the command line of the host's Python. Its first word is a path.
// core is the minor version of ansible-core, such as 20, or 0 if that is unknown.
// named is the interpreter that the task asks for, or "". It is passed over if it is gopack itself.
func Find(core int, named string) ([]string, error) {
	self, _ := os.Executable()
	if chosen := os.Getenv(Variable); chosen != "" {
		return resolve(chosen, Variable, self)
	}
	if named != "" && filepath.Base(named) != "gopack" {
		return resolve(named, "the task", self)
	}
	record := self + recordSuffix
	if content, err := os.ReadFile(record); err == nil {
		if chosen := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")); chosen != "" {
			return resolve(chosen, record, self)
		}
	}
	for _, name := range candidates(core) {
		if path, found := lookUp(name, self); found {
			return []string{path}, nil
		}
	}
	return nil, errors.New("this host has no Python")
}

// resolve fails if the chosen Python is missing. Another one would not do, because the chosen one may be a virtual environment.
func resolve(chosen, origin, self string) ([]string, error) {
	argv, err := shellwords.Split(chosen)
	if err != nil || len(argv) == 0 {
		return nil, fmt.Errorf("%s holds %q, which is not a command line", origin, chosen)
	}
	if rest, inHome := strings.CutPrefix(argv[0], "~/"); inHome {
		argv[0] = os.Getenv("HOME") + "/" + rest
	}
	path, found := lookUp(argv[0], self)
	if !found {
		return nil, fmt.Errorf("this host has no Python at %q, which %s names", argv[0], origin)
	}
	return append([]string{path}, argv[1:]...), nil
}

// lookUp skips gopack itself, which a host may have linked as python3.
func lookUp(name, self string) (string, bool) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", false
	}
	theirs, _ := os.Stat(path)
	ours, _ := os.Stat(self)
	return path, !os.SameFile(theirs, ours)
}

// candidates follows Ansible's own discovery: the system's Python up to core 2.16, and
// from 2.17 the newest that this core supports.
func candidates(core int) []string {
	system := []string{"/usr/bin/python3", "/usr/libexec/platform-python"}
	// Every second release of ansible-core adds a Python: 2.18 added 3.13. Since 2.20 the oldest is 3.9.
	newest := max(12, core/2+4)
	oldest := min(newest-5, 9)
	var versioned []string
	for minor := newest; minor >= oldest; minor-- {
		versioned = append(versioned, fmt.Sprintf("python3.%d", minor))
	}
	names := append(versioned, system...)
	if core < 17 {
		names = append(system, versioned...)
	}
	return append(names, "python3", "/usr/bin/python", "python")
}
