package module

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Request is one task, whichever way it came in.
type Request struct {
	// Name is the name that the module was called by, short or full.
	Name               string
	Arguments          *value.Dict
	Check, Diff, NoLog bool
	// Settings holds all of Ansible's `_ansible_*` arguments, without that prefix: version, tmpdir, remote_tmp…
	Settings *value.Dict
	// HasFallback reports that a NotServed task would go on to the host's Python.
	HasFallback bool
	// Python is the command line of that Python.
	Python []string
	// WithInvocation asks for the arguments back, under the `invocation` key of Ansible's own modules.
	WithInvocation bool
	// Progress is optional. It gets a line now and then while the task runs.
	Progress io.Writer
}

// Setting returns one of Settings as text, or "".
func (r *Request) Setting(name string) string {
	text, _ := r.Settings.Get(name).(string)
	return text
}

// Verbosity returns how many -v the user gave.
func (r *Request) Verbosity() int64 {
	count, _ := r.Settings.Get("verbosity").(int64)
	return count
}

// Result is the JSON object that answers a request.
type Result map[string]any

// Call is one run of a module.
type Call struct {
	Request
	Host *host.Host
	// Args is for the tables that forward options to an engine. Other code reads its struct of options.
	Args option.Args
	// AsPeer reports that the module was called by its peer's name.
	AsPeer bool
	// Result holds the module's return keys. They are reported after a failure too.
	// `changed` comes from the runner, unless it is set here.
	Result Result

	// secretsMutex is needed because progress is written beside the module's own work.
	secretsMutex      sync.Mutex
	warnings, secrets []string
	redacted          []string
	invocation        map[string]any
	changed           bool
	diffs             []converge.Diff
	differences       converge.Differences
	// started reports that the host may have been touched, so the task can no longer go to Python.
	started bool
}

// Warn adds a warning to the result.
func (c *Call) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// Hide masks text in the result, as if it had come from a Secret option.
func (c *Call) Hide(text string) {
	c.secretsMutex.Lock()
	defer c.secretsMutex.Unlock()
	c.secrets = append(c.secrets, text)
}

// HideInLogs masks values that may be secret, such as build arguments, in the trace and in progress. The result keeps them.
func (c *Call) HideInLogs(values ...string) {
	c.secretsMutex.Lock()
	defer c.secretsMutex.Unlock()
	c.redacted = append(c.redacted, values...)
}

// forLog returns a line of the trace or of progress with no secret in it.
func (c *Call) forLog(line string) string {
	c.secretsMutex.Lock()
	defer c.secretsMutex.Unlock()
	line, _ = mask(Result{"line": line}, c.secrets)["line"].(string)
	return Redact(line, c.redacted)
}

// NotServedError reports a task that is valid for the peer, perhaps, but beyond us.
type NotServedError struct{ Reason string }

func (e *NotServedError) Error() string { return e.Reason }

// NotServed is the error with which a module declines a task, so that a real Python can have it untouched.
func NotServed(format string, args ...any) error {
	return &NotServedError{Reason: fmt.Sprintf(format, args...)}
}
