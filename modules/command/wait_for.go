package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

// WaitFor is ansible.builtin.wait_for.
var WaitFor = &module.Module{
	Name:            "wait_for",
	Peers:           []string{"ansible.builtin.wait_for"},
	InterpreterOnly: true,
	Summary:         "Wait for a port, a file or some text in either",
	Description:     []string{"With neither `port` nor `path` it waits out `timeout`. It is skipped in check mode."},
	Options: option.Table{
		{Name: "port", Type: option.Int, Doc: "The TCP port to watch."},
		{Name: "host", Default: "127.0.0.1", Doc: "The name or address at which to watch `port`."},
		{Name: "path", Type: option.Path, Doc: "The file to watch."},
		{
			Name: "state", Default: "started", Choices: []string{"absent", "drained", "present", "started", "stopped"},
			Doc: "`started` and `present` wait until it is there, `stopped` and `absent` until it is gone, " +
				"and `drained` until the port has no connections.",
		},
		{Name: "search_regex", Doc: "A pattern, in multiline mode, that the file must hold or the port must send."},
		{Name: "timeout", Type: option.Int, Default: 300, Doc: "Seconds after which to fail, `delay` included."},
		{Name: "delay", Type: option.Int, Default: 0, Doc: "Seconds before the first look."},
		{Name: "sleep", Type: option.Int, Default: 1, Doc: "Seconds between looks."},
		{Name: "connect_timeout", Type: option.Int, Default: 5, Doc: "Seconds to allow each attempt to connect."},
		{
			Name: "active_connection_states", Type: option.List, Elements: option.Str,
			Default: []string{"ESTABLISHED", "FIN_WAIT1", "FIN_WAIT2", "SYN_RECV", "SYN_SENT", "TIME_WAIT"},
			Doc:     "For `drained`, the TCP states that count as a connection.",
		},
		{Name: "exclude_hosts", Type: option.List, Elements: option.Str, Doc: "For `drained`, clients that do not count."},
		{Name: "msg", Doc: "The message to fail with, in place of the usual one."},
	},
	Examples: `
- name: Wait until etcd listens
  ansible.builtin.wait_for:
    port: 2379
    timeout: 60
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "elapsed", Type: option.Int, Doc: "Whole seconds spent waiting."},
		{Name: "match_groups", Type: option.List, Doc: "The groups of `search_regex` in a file."},
		{Name: "match_groupdict", Type: option.Dict, Doc: "Its named groups."},
	}),
	Logic: module.Plans(planWaitFor),
}

type waitForOptions struct {
	Port                                  *int
	Path, SearchRegex                     *string
	Host, State, Msg                      string
	Timeout, Delay, Sleep, ConnectTimeout time.Duration
	ActiveConnectionStates, ExcludeHosts  []string
}

// waiter is one wait_for task.
type waiter struct {
	*waitForOptions
	call *module.Call
	// port and path are zero if the task does not watch one.
	port    int
	path    string
	pattern *pyregexp.Pattern
	// match is what the pattern found in the file.
	match *pyregexp.Match
}

// condition is one thing to wait for.
type condition struct {
	// description ends the sentence "Timeout when waiting for".
	description string
	// check looks once. Its context ends at the task's timeout. An error ends the wait.
	check func(context.Context) (bool, error)
}

func planWaitFor(call *module.Call, options *waitForOptions) (*module.Plan, error) {
	if call.Check {
		call.Result["skipped"], call.Result["msg"] = true, "remote module (wait_for) does not support check mode"
		return nil, nil
	}
	w := &waiter{waitForOptions: options, call: call, port: *cmp.Or(options.Port, new(0)), path: *cmp.Or(options.Path, new(""))}
	// This is not the options' Validate method, because the builtin skips these checks in check mode and returns `elapsed`.
	if err := w.validate(); err != nil {
		call.Result["elapsed"] = 0
		return nil, err
	}
	wanted, err := w.condition()
	return &module.Plan{Apply: func() error { return w.wait(wanted) }}, err
}

func (w *waiter) validate() error {
	switch {
	case w.port != 0 && w.path != "":
		return errors.New("port and path parameter can not both be passed to wait_for")
	case w.port < 0 || w.port > 65535:
		return fmt.Errorf("port must be from 1 to 65535, not %d", w.port)
	case w.path != "" && (w.State == "stopped" || w.State == "drained"):
		return fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", w.State)
	case w.State == "drained" && w.port == 0:
		return errors.New("state=drained needs a port")
	case w.ExcludeHosts != nil && w.State != "drained":
		return errors.New("exclude_hosts should only be with state=drained")
	}
	for _, state := range w.ActiveConnectionStates {
		if tcpStateCodes[state] == "" {
			return fmt.Errorf("unknown active_connection_state (%s) defined", state)
		}
	}
	return nil
}

// condition returns nil for a task that only lets time pass.
func (w *waiter) condition() (_ *condition, err error) {
	if w.SearchRegex != nil {
		// The builtin searches bytes, so classes such as \w match only ASCII.
		w.pattern, err = pyregexp.Compile(*w.SearchRegex, pyregexp.Multiline|pyregexp.ASCII)
		if errors.Is(err, pyregexp.ErrUnsupported) {
			return nil, module.NotServed("%v", err)
		} else if err != nil {
			return nil, err
		}
	}
	switch gone := w.State == "absent" || w.State == "stopped"; {
	case w.State == "drained":
		return w.portDrained()
	case w.port != 0 && gone:
		return &condition{w.endpoint() + " to stop.", w.portClosed}, nil
	case w.port != 0 && w.pattern != nil:
		return &condition{"search string " + *w.SearchRegex + " in " + w.endpoint(), w.portOpen}, nil
	case w.port != 0:
		return &condition{w.endpoint(), w.portOpen}, nil
	case w.path != "" && gone:
		return &condition{w.path + " to be absent.", w.fileAbsent}, nil
	case w.path != "" && w.pattern != nil:
		return &condition{"search string " + *w.SearchRegex + " in " + w.path, w.filePresent}, nil
	case w.path != "":
		return &condition{"file " + w.path, w.filePresent}, nil
	}
	return nil, nil
}

func (w *waiter) wait(wanted *condition) (err error) {
	h, result := w.call.Host, w.call.Result
	start := h.Now()
	if h.Sleep(w.Delay); wanted == nil {
		h.Sleep(w.Timeout)
	} else {
		err = w.poll(wanted, start.Add(w.Timeout))
	}
	if result["elapsed"] = int64(h.Since(start).Seconds()); err != nil {
		return errors.New(cmp.Or(w.Msg, err.Error()))
	}
	result["state"], result["port"], result["path"], result["search_regex"] = w.State, w.Port, w.Path, w.SearchRegex
	result["match_groups"], result["match_groupdict"] = w.groups()
	if w.path != "" {
		fileoption.Describe(h, result, w.path)
	}
	return nil
}

func (w *waiter) poll(wanted *condition, deadline time.Time) error {
	h := w.call.Host
	ctx, cancel := context.WithTimeout(h.Context, deadline.Sub(h.Now()))
	defer cancel()
	for h.Now().Before(deadline) {
		if met, err := wanted.check(ctx); met || err != nil {
			return err
		}
		h.Sleep(min(max(w.Sleep, 10*time.Millisecond), deadline.Sub(h.Now())))
	}
	return errors.New("Timeout when waiting for " + wanted.description)
}
