package facts

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"gopack/internal/host"
	"gopack/internal/module"
)

// gatherer reads the host for one task. Its methods return no errors: a fact that cannot be read is unknown.
type gatherer struct {
	*host.Host
	call     *module.Call
	factPath string
	// timeout limits each system program and each mount.
	timeout time.Duration

	warnMutex  sync.Mutex
	pythonOnce sync.Once
	python     facts
}

func (g *gatherer) warn(format string, args ...any) {
	g.warnMutex.Lock()
	defer g.warnMutex.Unlock()
	g.call.Warn(format, args...)
}

// read returns a file's text without surrounding white space or a byte-order mark.
func (g *gatherer) read(path string) string {
	data, _ := os.ReadFile(g.Path(path))
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
}

// readOrNil is read for the facts that are null when unknown.
func (g *gatherer) readOrNil(path string) any {
	if text := g.read(path); text != "" {
		return text
	}
	return nil
}

func (g *gatherer) lines(path string) []string { return splitLines(g.read(path)) }

func (g *gatherer) exists(path string) bool {
	_, err := os.Stat(g.Path(path))
	return err == nil
}

// list returns the sorted names in a folder.
func (g *gatherer) list(dir string) []string {
	children, _ := os.ReadDir(g.Path(dir))
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name()
	}
	return names
}

// resolve returns the path with its links followed, or "".
func (g *gatherer) resolve(path string) string {
	resolved, _ := filepath.EvalSymlinks(g.Path(path))
	return strings.TrimPrefix(resolved, g.Root)
}

// run returns a program's output, and whether it is installed and succeeded in time.
func (g *gatherer) run(argv ...string) (string, bool) {
	output, err := g.Run(host.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Timeout: g.timeout})
	if errors.Is(err, host.ErrTimeout) {
		g.warn("Some facts are missing: %v. Raise gather_timeout to wait longer.", err)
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

// number reads the whole number at the start of text. It returns 0 if there is none.
func number(text string) int64 {
	end := strings.IndexFunc(text+" ", func(r rune) bool { return r != '-' && (r < '0' || r > '9') })
	n, _ := strconv.ParseInt(text[:end], 10, 64)
	return n
}

func before(text, separator string) string {
	head, _, _ := strings.Cut(text, separator)
	return head
}
