package command

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"gopack/internal/python/pyregexp"
)

// A long log is searched one window at a time. The windows overlap, so a match that
// is shorter than the overlap lies completely inside one of them.
const (
	searchWindow  = 4 << 20
	searchOverlap = 256 << 10
)

func (w *waiter) fileAbsent(context.Context) (bool, error) {
	_, err := os.Stat(w.path)
	return err != nil, nil
}

func (w *waiter) filePresent(ctx context.Context) (_ bool, err error) {
	if _, err := os.Stat(w.path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil || w.pattern == nil {
		return err == nil, err
	}
	w.match, err = searchFile(ctx, w.path, w.pattern)
	return w.match != nil, err
}

// searchFile treats a file that cannot be read as not ready yet.
func searchFile(ctx context.Context, path string, pattern *pyregexp.Pattern) (*pyregexp.Match, error) {
	// The path may be a pipe. Opening it and reading it must both end by the deadline.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	deadline, _ := ctx.Deadline()
	_ = file.SetReadDeadline(deadline)
	window := make([]byte, searchWindow)
	for kept := 0; ; {
		added, readErr := io.ReadFull(file, window[kept:])
		if readErr != nil {
			return pattern.Search(string(window[:kept+added]))
		}
		// Cut between lines, so that ^ and $ do not match in the middle of one.
		end, next := len(window), len(window)-searchOverlap
		if at := bytes.LastIndexByte(window[next:], '\n'); at >= 0 {
			end, next = next+at, next+bytes.IndexByte(window[next:], '\n')+1
		}
		if match, err := pattern.Search(string(window[:end])); match != nil || err != nil || ctx.Err() != nil {
			return match, err
		}
		kept = copy(window, window[next:])
	}
}

// groups returns the groups of the match, by number and by name. A group that did not match is nil.
func (w *waiter) groups() ([]any, map[string]any) {
	named := map[string]any{}
	if w.match == nil {
		return []any{}, named
	}
	groups := make([]any, w.pattern.Groups())
	for i := range groups {
		if text, matched := w.match.Group(i + 1); matched {
			groups[i] = text
		}
	}
	for name, number := range w.pattern.Names() {
		named[name] = groups[number-1]
	}
	return groups, named
}
