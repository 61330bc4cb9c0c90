package facts

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"gopack/internal/module"
	"gopack/internal/program"
)

// host is the machine as the families see it. What cannot be read is simply not known, so nothing here fails.
type host struct {
	call *module.Call
	// root is put before every path. Tests set it to a folder of fixtures, and then no program is run.
	root     string
	patience time.Duration

	warning    sync.Mutex
	pythonOnce sync.Once
	python     facts
}

func (h *host) warn(format string, args ...any) {
	h.warning.Lock()
	defer h.warning.Unlock()
	h.call.Warn(format, args...)
}

// read returns a file's text without surrounding white space or a byte-order mark.
func (h *host) read(path string) string {
	data, _ := os.ReadFile(h.root + path)
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
}

// readOrNil is read for the facts that are null when unknown.
func (h *host) readOrNil(path string) any {
	if text := h.read(path); text != "" {
		return text
	}
	return nil
}

func (h *host) lines(path string) []string { return splitLines(h.read(path)) }

func (h *host) exists(path string) bool {
	_, err := os.Stat(h.root + path)
	return err == nil
}

// list returns the sorted names in a folder.
func (h *host) list(dir string) []string {
	children, _ := os.ReadDir(h.root + dir)
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name()
	}
	return names
}

// resolve returns the path with its links followed, or "".
func (h *host) resolve(path string) string {
	resolved, _ := filepath.EvalSymlinks(h.root + path)
	return strings.TrimPrefix(resolved, h.root)
}

func (h *host) installed(name string) bool {
	_, err := program.Find(name)
	return err == nil && h.root == ""
}

// run returns a program's output, and whether it is installed and succeeded in time.
func (h *host) run(argv ...string) (string, bool) {
	if h.root != "" {
		return "", false
	}
	output, err := program.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Timeout: h.patience}.Run(h.call.Context)
	if errors.Is(err, program.ErrTimeout) {
		h.warn("Some facts are missing: %v. Raise gather_timeout to wait longer.", err)
	}
	return output.Stdout, err == nil
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// cut splits a line into a trimmed key and value.
func cut(line, separator string) (key, text string) {
	key, text, _ = strings.Cut(line, separator)
	return strings.TrimSpace(key), strings.TrimSpace(text)
}

// assignments reads KEY=value lines, as in os-release.
func assignments(text string) map[string]string {
	values := map[string]string{}
	for _, line := range splitLines(text) {
		if key, text := cut(line, "="); !strings.HasPrefix(key, "#") {
			values[key] = strings.Trim(text, `"'`)
		}
	}
	return values
}

// number reads the whole number that text starts with, or gives 0.
func number(text string) int64 {
	end := strings.IndexFunc(text+" ", func(r rune) bool { return r != '-' && (r < '0' || r > '9') })
	n, _ := strconv.ParseInt(text[:end], 10, 64)
	return n
}

func before(text, separator string) string {
	head, _, _ := strings.Cut(text, separator)
	return head
}
