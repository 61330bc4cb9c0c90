package accounts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gopack/internal/option"
)

// flag returns the flag and its value, if the option is set.
func flag[T any](name string, value *T) []string {
	if value == nil {
		return nil
	}
	return []string{name, fmt.Sprint(*value)}
}

// differs reports whether an option is set to another value than the current one.
func differs[T comparable](value *T, current T) bool { return value != nil && *value != current }

// override returns the flag that overrides a key of login.defs, if the option is set.
func override[T any](key string, value *T) []string {
	if value == nil {
		return nil
	}
	return []string{"-K", fmt.Sprintf("%s=%v", key, *value)}
}

// valueOr returns an option's value, or fallback if it is unset.
func valueOr[T any](value *T, fallback T) T { return *cmp.Or(value, &fallback) }

func when(condition bool, words ...string) []string {
	if !condition {
		return nil
	}
	return words
}

// notWithLocal refuses the options that libuser has no flag for.
func notWithLocal(names ...string) option.Rule {
	return func(args option.Args) error {
		for _, name := range names {
			if args.Bool("local") && args.Has(name) && args.Value(name) != false {
				return fmt.Errorf("'%s' can not be used with 'local'", name)
			}
		}
		return nil
	}
}

// refuseOnBusyBox fails if the task sets one of these options, which BusyBox's tools have no flag for.
func refuseOnBusyBox(isSet map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(isSet)) {
		if isSet[name] {
			return fmt.Errorf("BusyBox's account tools cannot honour the option %s; install the shadow package, or leave it out", name)
		}
	}
	return nil
}
