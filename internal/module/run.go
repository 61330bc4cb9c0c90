package module

import (
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Run answers a request. The result is always complete, a failure or a panic included.
// declined is set as well when the task is beyond us and nothing was touched.
func (r Registry) Run(h *host.Host, request Request) (result Result, declined *NotServedError) {
	call := &Call{Request: request, Host: h, Result: Result{}}
	defer h.SetReadOnly(h.SetReadOnly(true))
	defer func() {
		if cause := recover(); cause != nil {
			call.Result = Result{"exception": string(debug.Stack())}
			result = call.report(fmt.Errorf("%s stopped on a bug in gopack, please report it: %v", request.Name, cause))
		}
	}()
	err := r.run(call)
	if !call.started {
		errors.As(err, &declined)
	}
	return call.report(err), declined
}

func (r Registry) run(call *Call) error {
	m, asPeer := r.Find(call.Name)
	if m == nil {
		return NotServed("gopack has no module named %s", call.Name)
	}
	parser := option.Parser{Host: call.Host, AsPeer: asPeer}
	args, err := parser.Parse(m.Options, m.Rules, call.Arguments)
	call.Args, call.AsPeer, call.secrets, call.warnings = args, asPeer, parser.Secrets, parser.Warnings

	var unknown *option.UnknownError
	if errors.As(err, &unknown) {
		if slices.Contains(m.Lacks, regexp.MustCompile(`\[\d+]`).ReplaceAllString(unknown.Name, "")) {
			return NotServed("%s: gopack does not support the option %s", call.Name, unknown.Name)
		}
		return NotServed("%s: %v", call.Name, unknown)
	}
	if err != nil {
		return err
	}
	if declined := m.declined(args); declined != "" {
		return NotServed("%s: gopack does not support the option %s", call.Name, declined)
	}
	if call.WithInvocation {
		call.invocation = map[string]any{"module_args": echo(m.Options, args)}
	}
	defer call.showProgress()()
	err = m.Logic.run(call)
	// The builtins keep to the keys that Ansible's have.
	if _, said := call.Result["reason"]; !said && call.changed && len(call.differences) > 0 && m.Group != "" && !strings.HasPrefix(call.Name, "ansible.") {
		call.Result["reason"] = call.differences.Reason()
	}
	return err
}

// declined returns the first of Declines that the task has, or "".
func (m *Module) declined(args option.Args) string {
	for _, rule := range m.Declines {
		name, text, oneValue := strings.Cut(rule, "=")
		given := value.Str(args.Value(name))
		if oneValue && given == text || !oneValue && given != value.Str(m.Options.Find(name).Default) {
			return rule
		}
	}
	return ""
}

// echo returns the options that have a value, each under its name and under any alias that the task used.
func echo(table option.Table, args option.Args) map[string]any {
	echoed := map[string]any{}
	for _, row := range table {
		v := args.Value(row.Name)
		if v == nil {
			continue
		}
		if row.Secret || row.Private {
			v = Masked
		} else if number, isFloat := v.(float64); isFloat {
			v = value.Float(number)
		}
		echoed[row.Name] = v
		for _, alias := range row.Aliases {
			if args.Raw().Get(alias) != nil {
				echoed[alias] = v
			}
		}
	}
	return echoed
}

func (c *Call) report(failure error) Result {
	result := c.Result
	if _, decided := result["changed"]; !decided {
		result["changed"] = c.changed
	}
	if failure != nil {
		result["failed"], result["msg"] = true, message(failure)
	} else if c.Diff && len(c.diffs) == 1 {
		result["diff"] = c.diffs[0]
	} else if c.Diff && len(c.diffs) > 1 {
		result["diff"] = c.diffs
	}
	if len(c.warnings) > 0 {
		result["warnings"] = c.warnings
	}
	if c.invocation != nil {
		result["invocation"] = c.invocation
	}
	if c.Verbosity() >= 3 && !c.NoLog {
		trace := c.Host.Trace()
		for i, line := range trace {
			trace[i] = c.forLog(line)
		}
		result["gopack_trace"] = trace
	}
	return mask(result, c.secrets)
}

// advised is an error that knows what the user could try.
type advised interface {
	error
	Advice() string
}

// message has the cause first, then what the runner has restored, and the advice last.
func message(failure error) string {
	if cause, is := errors.AsType[advised](failure); is {
		return failure.Error() + "\n" + cause.Advice()
	}
	return failure.Error()
}

// Failure is the result for a request that never reached a module.
func Failure(err error) Result {
	return Result{"changed": false, "failed": true, "msg": err.Error()}
}
