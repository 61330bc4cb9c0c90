package option

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/value"
)

// Rule checks how options go together, once each is valid alone.
type Rule func(Args) error

func those(names []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !keep(name) })
}

func unset(args Args, names []string) string {
	return strings.Join(those(names, func(name string) bool { return !args.Has(name) }), ", ")
}

// Exclusive lets a task give at most one of the options.
func Exclusive(names ...string) Rule {
	return func(args Args) error {
		if len(those(names, args.Given)) > 1 {
			return fmt.Errorf("parameters are mutually exclusive: %s", strings.Join(names, "|"))
		}
		return nil
	}
}

// OneOf requires at least one of the options.
func OneOf(names ...string) Rule {
	return func(args Args) error {
		if !slices.ContainsFunc(names, args.Has) {
			return fmt.Errorf("one of the following is required: %s", strings.Join(names, ", "))
		}
		return nil
	}
}

// Together requires all of the options or none.
func Together(names ...string) Rule {
	return func(args Args) error {
		if slices.ContainsFunc(names, args.Has) && unset(args, names) != "" {
			return fmt.Errorf("parameters are required together: %s", strings.Join(names, ", "))
		}
		return nil
	}
}

// Needs requires the other options whenever name has a value.
func Needs(name string, others ...string) Rule {
	return func(args Args) error {
		if missing := unset(args, others); args.Has(name) && missing != "" {
			return fmt.Errorf("missing parameter(s) required by '%s': %s", name, missing)
		}
		return nil
	}
}

// NeedsIf requires the other options whenever name has the given value, a string or a bool.
func NeedsIf(name string, is any, others ...string) Rule {
	return func(args Args) error {
		if missing := unset(args, others); args.Value(name) == is && missing != "" {
			return fmt.Errorf("%s is %s but all of the following are missing: %s", name, value.Str(is), missing)
		}
		return nil
	}
}
