package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"gopack/internal/module"
	"gopack/internal/python/pyregexp"
)

// A long log is searched a window at a time. Windows overlap, so that a shorter match is always whole in one.
const (
	searchWindow  = 4 << 20
	searchOverlap = 256 << 10
)

func fileAbsent(path string) *condition {
	return &condition{awaited: path + " to be absent.", holds: func(time.Time) (bool, error) {
		_, err := os.Stat(path)
		return err != nil, nil
	}}
}

func filePresent(call *module.Call, pattern *pyregexp.Pattern) *condition {
	path := call.Args.String("path")
	awaited := "file " + path
	if pattern != nil {
		awaited = fmt.Sprintf("search string %s in %s", call.Args.String("search_regex"), path)
	}
	return &condition{awaited: awaited, holds: func(deadline time.Time) (bool, error) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return false, nil
		} else if err != nil || pattern == nil {
			return err == nil, err
		}
		match, err := searchFile(path, pattern, deadline)
		if match != nil {
			reportGroups(call.Result, pattern, match)
		}
		return match != nil, err
	}}
}

// searchFile takes a file that cannot be read for one that is not ready yet.
func searchFile(path string, pattern *pyregexp.Pattern, deadline time.Time) (*pyregexp.Match, error) {
	// Neither opening nor reading a pipe may outlast the deadline.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = file.Close() }()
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
		if match, err := pattern.Search(string(window[:end])); match != nil || err != nil || time.Now().After(deadline) {
			return match, err
		}
		kept = copy(window, window[next:])
	}
}

func reportGroups(result module.Result, pattern *pyregexp.Pattern, match *pyregexp.Match) {
	groups, named := make([]any, pattern.Groups()), map[string]any{}
	for i := range groups {
		if text, tookPart := match.Group(i + 1); tookPart {
			groups[i] = text
		}
	}
	for name, number := range pattern.Names() {
		named[name] = groups[number-1]
	}
	result["match_groups"], result["match_groupdict"] = groups, named
}
