// Package hosttest is a host for quick tests: its programs are scripts, its clock never waits,
// and its system files are in a temporary folder. It needs no root.
package hosttest

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gopack/internal/host"
)

// Script stands in for a program. The command's Argv[0] is the program's base name.
type Script func(command host.Command) host.Output

// Host is a scripted host on which the task runs as root.
type Host struct {
	*host.Host
	T testing.TB

	mutex   sync.Mutex
	scripts []script
	now     time.Time
}

type script struct {
	prefix []string
	run    Script
}

// New returns a host with no programs.
func New(t testing.TB) *Host {
	root := t.TempDir()
	h := &Host{T: t, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}
	h.Host = &host.Host{
		Context: t.Context(), Root: root, Dir: root, Umask: host.Local(t.Context()).Umask,
		Env: []string{"PATH=/usr/bin", "HOME=" + root + "/root"}, Programs: programs{h}, Clock: clock{h},
	}
	h.Write("/etc/passwd", "root:x:0:0:root:"+root+"/root:/bin/sh\n")
	h.Write("/etc/group", "root:x:0:\n")
	for _, dir := range []string{"/root", "/run", "/tmp"} {
		h.must(os.Mkdir(root+dir, 0o755))
	}
	return h
}

// Script installs a program for the commands that begin with these words, as in "podman pod inspect".
// Of several scripts that match, the latest runs. A command that matches none fails the test.
func (h *Host) Script(words string, run Script) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.scripts = append(h.scripts, script{strings.Fields(words), run})
}

// Answer scripts commands that succeed and print stdout.
func (h *Host) Answer(words, stdout string) {
	h.Script(words, func(host.Command) host.Output { return host.Output{Stdout: stdout} })
}

// Fail scripts commands that fail and print stderr.
func (h *Host) Fail(words string, status int, stderr string) {
	h.Script(words, func(host.Command) host.Output { return host.Output{Status: status, Stderr: stderr} })
}

// Changes returns the commands that were run to change the host, each as one line.
func (h *Host) Changes() (lines []string) {
	for _, run := range h.History() {
		if run.Changes {
			lines = append(lines, strings.Join(run.Argv, " "))
		}
	}
	return lines
}

// Write makes a file below the root, with its folders, and returns its real path.
func (h *Host) Write(path, content string) string {
	h.T.Helper()
	path = h.Path(path)
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Read returns the content of a file below the root.
func (h *Host) Read(path string) string {
	h.T.Helper()
	content, err := os.ReadFile(h.Path(path))
	h.must(err)
	return string(content)
}

// Files returns the mode and content of everything below the root, by path.
func (h *Host) Files() map[string]string {
	files := map[string]string{}
	h.must(filepath.Walk(h.Root, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			bytes, _ := os.ReadFile(path)
			content = string(bytes)
		}
		files[strings.TrimPrefix(path, h.Root)] = info.Mode().String() + " " + content
		return nil
	}))
	return files
}

// Kill ends the task from within a script or a step, as SIGKILL would: nothing is undone and the journal stays.
func Kill() { panic("killed by the test") }

func (h *Host) must(err error) {
	h.T.Helper()
	if err != nil {
		h.T.Fatal(err)
	}
}

type programs struct{ *Host }

func (p programs) IsExecutable(path string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.ContainsFunc(p.scripts, func(s script) bool { return s.prefix[0] == filepath.Base(path) })
}

func (p programs) Run(_ context.Context, command host.Command) (host.Output, error) {
	command.Argv = slices.Concat([]string{filepath.Base(command.Path)}, command.Argv[1:])
	p.mutex.Lock()
	scripts := slices.Clip(p.scripts)
	p.mutex.Unlock()
	for _, s := range slices.Backward(scripts) {
		if len(command.Argv) < len(s.prefix) || !slices.Equal(command.Argv[:len(s.prefix)], s.prefix) {
			continue
		}
		output := s.run(command)
		output.Stdout, output.Stderr = stream(command.Stdout, output.Stdout), stream(command.Stderr, output.Stderr)
		return output, nil
	}
	p.T.Errorf("no script for: %s", command)
	return host.Output{Status: 127, Stderr: "no script"}, nil
}

// stream gives the text to the command's own writer, if it has one, and returns what is left for Output.
func stream(writer io.Writer, text string) string {
	if writer == nil {
		return text
	}
	_, _ = io.WriteString(writer, text)
	return ""
}

type clock struct{ *Host }

func (c clock) Now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.now
}

func (c clock) Sleep(d time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Time moves even for no wait at all, as it does on a real clock.
	c.now = c.now.Add(max(d, time.Millisecond))
}
