package module

import (
	"reflect"

	"gopack/internal/converge"
	"gopack/internal/option"
)

// Logic is a module's code. Make it with Converges or Plans.
//
// The code gets its options as a struct, which option.Read has filled in and validated.
type Logic struct {
	// Options is the struct's type, which a test holds against the module's table.
	Options reflect.Type
	// Converges reports that the module changes resources through the runner.
	Converges bool
	run       func(*Call) error
}

// Converges makes the Logic of a module that changes something. The code calls Call.Converge for each resource.
func Converges[T any](code func(*Call, *T) error) Logic {
	return Logic{Options: reflect.TypeFor[T](), Converges: true, run: func(call *Call) error {
		options, err := option.Read[T](call.Args)
		if err != nil {
			return err
		}
		return code(call, options)
	}}
}

// Plan is the decision of a module that only reads, or that runs one command or request of the user's.
type Plan struct {
	Changed bool
	Diffs   []Diff
	// Apply is optional. It does the work, unless this is check mode. It may correct Changed.
	Apply func() error
}

// Plans makes the Logic of a module that has no resource to converge. A nil Plan means that nothing is left to do.
func Plans[T any](code func(*Call, *T) (*Plan, error)) Logic {
	logic := Converges(func(call *Call, options *T) error {
		plan, err := code(call, options)
		if err != nil || plan == nil {
			return err
		}
		if !call.Check && plan.Apply != nil {
			call.started = true
			call.Host.SetReadOnly(false)
			err = plan.Apply()
		}
		// Apply may have called Converge, as a request does that saves its answer in a file.
		call.changed, call.diffs = call.changed || (err == nil && plan.Changed), append(call.diffs, plan.Diffs...)
		return err
	})
	logic.Converges = false
	return logic
}

// Converge brings one resource to its wanted state. The task's `changed` and diff come from here.
func (c *Call) Converge(resource converge.Resource) (converge.Outcome, error) {
	// Only steps may change the host.
	defer c.Host.SetReadOnly(c.Host.SetReadOnly(c.Check))
	outcome, err := converge.Runner{Host: c.Host, Check: c.Check, Warn: c.Warn}.Run(resource)
	c.changed, c.started = c.changed || outcome.Changed, c.started || outcome.Ran
	c.diffs, c.differences = append(c.diffs, outcome.Diffs...), append(c.differences, outcome.Differences...)
	return outcome, err
}
