package module

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"

	"gopack/internal/option"
)

// Run answers a request. The result is always complete, a failure or a panic included.
// declined is set as well when the task is beyond us and nothing was touched.
func (r Registry) Run(ctx context.Context, request Request) (result Result, declined *NotServedError) {
	call := &Call{Request: request, Context: ctx, Result: Result{}}
	defer func() {
		if cause := recover(); cause != nil {
			call.Result = Result{"exception": string(debug.Stack())}
			result = call.report(nil, fmt.Errorf("%s stopped on a bug in gopack, please report it: %v", request.Name, cause))
		}
	}()
	plan, err := r.plan(call)
	if err != nil {
		errors.As(err, &declined)
		return call.report(nil, err), declined
	}
	if !call.Check && plan.Apply != nil {
		err = plan.Apply()
	}
	return call.report(plan, err), nil
}

func (r Registry) plan(call *Call) (*Plan, error) {
	m, asPeer := r.Find(call.Name)
	if m == nil {
		return nil, NotServed("gopack has no module named %s", call.Name)
	}
	parser := option.Parser{AsPeer: asPeer}
	args, err := parser.Parse(m.Options, m.Rules, call.Arguments)
	call.Args, call.AsPeer, call.secrets, call.warnings = args, asPeer, parser.Secrets, parser.Warnings

	var unknown *option.UnknownError
	if errors.As(err, &unknown) {
		if slices.Contains(m.Lacks, regexp.MustCompile(`\[\d+]`).ReplaceAllString(unknown.Name, "")) {
			return nil, NotServed("%s: gopack does not support the option %s", call.Name, unknown.Name)
		}
		return nil, NotServed("%s: %v", call.Name, unknown)
	}
	if err != nil {
		return nil, err
	}
	if call.WithInvocation {
		call.invocation = map[string]any{"module_args": echo(m.Options, args)}
	}
	return m.Plan(call)
}

// echo returns the options that have a value, each under its name and under any alias that the task used.
func echo(table option.Table, args option.Args) map[string]any {
	echoed := map[string]any{}
	for _, row := range table {
		v := args.Value(row.Name)
		if v == nil {
			continue
		}
		if row.Secret {
			v = Masked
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

func (c *Call) report(plan *Plan, failure error) Result {
	result := c.Result
	if _, decided := result["changed"]; !decided {
		result["changed"] = failure == nil && plan.Changed
	}
	if failure != nil {
		result["failed"], result["msg"] = true, failure.Error()
	} else if c.Diff && len(plan.Diffs) == 1 {
		result["diff"] = plan.Diffs[0]
	} else if c.Diff && len(plan.Diffs) > 1 {
		result["diff"] = plan.Diffs
	}
	if len(c.warnings) > 0 {
		result["warnings"] = c.warnings
	}
	if c.invocation != nil {
		result["invocation"] = c.invocation
	}
	return mask(result, c.secrets)
}

// Failure is the result for a request that never reached a module.
func Failure(err error) Result {
	return Result{"changed": false, "failed": true, "msg": err.Error()}
}
