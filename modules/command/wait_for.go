package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	thehost "gopack/internal/host"
	"gopack/internal/module/fileoption"

	"gopack/internal/module"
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
	Plan: planWaitFor,
}

// condition is one thing to wait for.
type condition struct {
	// awaited ends the sentence "Timeout when waiting for".
	awaited string
	// holds looks once. An error ends the wait.
	holds func(deadline time.Time) (bool, error)
}

func planWaitFor(call *module.Call) (*module.Plan, error) {
	if call.Check {
		call.Result["skipped"], call.Result["msg"] = true, "remote module (wait_for) does not support check mode"
		return &module.Plan{}, nil
	}
	if err := checkWaitFor(call.Args); err != nil {
		call.Result["elapsed"] = 0
		return nil, err
	}
	wanted, err := conditionOf(call)
	if err != nil {
		return nil, err
	}
	return &module.Plan{Apply: func() error { return await(call, wanted) }}, nil
}

func checkWaitFor(args option.Args) error {
	port, hasPath, state := args.Int("port"), args.String("path") != "", args.String("state")
	switch {
	case port != 0 && hasPath:
		return errors.New("port and path parameter can not both be passed to wait_for")
	case port < 0 || port > 65535:
		return fmt.Errorf("port must be from 1 to 65535, not %d", port)
	case hasPath && (state == "stopped" || state == "drained"):
		return fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", state)
	case state == "drained" && port == 0:
		return errors.New("state=drained needs a port")
	case args.Has("exclude_hosts") && state != "drained":
		return errors.New("exclude_hosts should only be with state=drained")
	}
	_, err := stateCodes(args.Strings("active_connection_states"))
	return err
}

// conditionOf returns nil for a task that only lets time pass.
func conditionOf(call *module.Call) (*condition, error) {
	args := call.Args
	var pattern *pyregexp.Pattern
	if args.Has("search_regex") {
		var err error
		// The builtin searches bytes, where \w and its kin know only ASCII.
		pattern, err = pyregexp.Compile(args.String("search_regex"), pyregexp.Multiline|pyregexp.ASCII)
		if errors.Is(err, pyregexp.ErrUnsupported) {
			return nil, module.NotServed("%v", err)
		} else if err != nil {
			return nil, err
		}
	}
	gone := args.String("state") == "absent" || args.String("state") == "stopped"
	switch {
	case args.String("state") == "drained":
		return portDrained(call)
	case args.Int("port") != 0 && gone:
		return portClosed(args), nil
	case args.Int("port") != 0:
		return portOpen(args, pattern), nil
	case args.String("path") != "" && gone:
		return fileAbsent(args.String("path")), nil
	case args.String("path") != "":
		return filePresent(call, pattern), nil
	default:
		return nil, nil
	}
}

func await(call *module.Call, wanted *condition) error {
	args, start := call.Args, time.Now()
	found := module.Result{"match_groups": []any{}, "match_groupdict": map[string]any{}}
	time.Sleep(seconds(args, "delay"))
	var err error
	if wanted == nil {
		time.Sleep(seconds(args, "timeout"))
	} else {
		err = wanted.poll(start.Add(seconds(args, "timeout")), seconds(args, "sleep"))
	}
	call.Result["elapsed"] = int64(time.Since(start).Seconds())
	if err != nil {
		return errors.New(cmp.Or(args.String("msg"), err.Error()))
	}
	maps.Copy(found, call.Result)
	call.Result = found
	for _, name := range []string{"state", "port", "path", "search_regex"} {
		call.Result[name] = args.Value(name)
	}
	if path := args.String("path"); path != "" {
		fileoption.Describe(thehost.TODO(), call.Result, path)
	}
	return nil
}

func (c *condition) poll(deadline time.Time, pause time.Duration) error {
	for time.Now().Before(deadline) {
		if holds, err := c.holds(deadline); holds || err != nil {
			return err
		}
		time.Sleep(min(max(pause, 10*time.Millisecond), time.Until(deadline)))
	}
	return errors.New("Timeout when waiting for " + c.awaited)
}

func seconds(args option.Args, name string) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(max(args.Int(name), 0), century)) * time.Second
}
