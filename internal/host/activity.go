package host

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// mostTraced keeps a task that polls for an hour from filling its result.
	mostTraced = 500
	// longestLine cuts what is shown of one call, or of one line of output.
	longestLine = 2000
)

// activities holds what a task has done and is doing, for its trace and its progress.
type activities struct {
	mutex   sync.Mutex
	trace   []string
	dropped int
	open    []*Activity
}

// Activity is something that may take long. It is a Writer, and remembers the last line that it was given.
type Activity struct {
	all          *activities
	text, latest string
	unfinished   []byte
}

// Begin notes what the task is doing, as in "waiting for web to become healthy", until End is called.
func (h *Host) Begin(format string, args ...any) *Activity {
	a := &Activity{all: &h.activities, text: fmt.Sprintf(format, args...)}
	a.all.mutex.Lock()
	defer a.all.mutex.Unlock()
	a.all.open = append(a.all.open, a)
	return a
}

// End must be called once.
func (a *Activity) End() {
	a.all.mutex.Lock()
	defer a.all.mutex.Unlock()
	a.all.open = slices.DeleteFunc(a.all.open, func(other *Activity) bool { return other == a })
}

// Report says how far the work has come.
func (a *Activity) Report(text string) { fmt.Fprintln(a, text) }

// Write keeps only whole lines, because a part of a secret would not be masked.
func (a *Activity) Write(data []byte) (int, error) {
	a.all.mutex.Lock()
	defer a.all.mutex.Unlock()
	rest := data
	if end := bytes.LastIndexAny(data, "\r\n"); end >= 0 {
		lines := bytes.TrimSpace(append(a.unfinished, data[:end]...))
		if line := lines[bytes.LastIndexAny(lines, "\r\n")+1:]; len(line) > 0 && len(line) < longestLine {
			a.latest = string(line)
		}
		a.unfinished, rest = nil, data[end+1:]
	}
	if len(a.unfinished) < longestLine {
		a.unfinished = append(a.unfinished, rest...)
	}
	return len(data), nil
}

// Doing describes the work that began first of all that is going on, or is empty.
func (h *Host) Doing() string {
	h.activities.mutex.Lock()
	defer h.activities.mutex.Unlock()
	if len(h.activities.open) == 0 {
		return ""
	}
	a := h.activities.open[0]
	return strings.TrimSuffix(a.text+": "+a.latest, ": ")
}

// Traced adds a program or an API call that has just ended to the trace.
func (h *Host) Traced(began time.Time, call string, outcome any) {
	took := h.Since(began)
	h.activities.mutex.Lock()
	defer h.activities.mutex.Unlock()
	if len(h.activities.trace) == mostTraced {
		h.activities.dropped++
		return
	}
	h.activities.trace = append(h.activities.trace, fmt.Sprintf("%.1f ms: %s -> %v", took.Seconds()*1000, call, outcome))
}

// Trace returns a line for each program and API call, in the order in which they ended.
func (h *Host) Trace() []string {
	h.activities.mutex.Lock()
	defer h.activities.mutex.Unlock()
	lines := append([]string{}, h.activities.trace...)
	if h.activities.dropped > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", h.activities.dropped))
	}
	return lines
}

// RoundTrip sends a request and traces it. The URL's user and query are left out, since they may be secret.
func (h *Host) RoundTrip(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	began, call := h.Now(), request.Method+" "+request.URL.Host+request.URL.EscapedPath()
	defer h.Begin("%s", call).End()
	response, err := transport.RoundTrip(request)
	if err != nil {
		h.Traced(began, call, "no answer")
		return nil, err
	}
	h.Traced(began, call, response.StatusCode)
	return response, nil
}

// Transport returns a transport whose requests go through RoundTrip.
func (h *Host) Transport(base http.RoundTripper) http.RoundTripper { return tracedTransport{h, base} }

type tracedTransport struct {
	host *Host
	base http.RoundTripper
}

func (t tracedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.host.RoundTrip(t.base, request)
}
