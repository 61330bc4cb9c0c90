package accounts

import (
	"fmt"

	"gopack/internal/option"
	"gopack/internal/value"
)

// arguments spells options as the flags of the account tools.
type arguments struct{ option.Args }

func (a arguments) text(name string) string { return value.Str(a.Value(name)) }

// flag returns the flag and the option's value, if it has one.
func (a arguments) flag(flag, name string) []string {
	return when(a.Has(name), flag, a.text(name))
}

// changedFlag is flag, unless the value is the current one.
func (a arguments) changedFlag(flag, name string, current any) []string {
	return when(a.differs(name, current), flag, a.text(name))
}

func (a arguments) differs(name string, current any) bool {
	return a.Has(name) && a.text(name) != fmt.Sprint(current)
}

// override returns the flag that overrides a key of login.defs with the option's value, if it has one.
func (a arguments) override(key, name string) []string {
	return when(a.Has(name), "-K", key+"="+a.text(name))
}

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

// refuseOnBusyBox declines options that BusyBox's tools have no flag for.
func (a arguments) refuseOnBusyBox(names ...string) error {
	for _, name := range names {
		if a.Has(name) && a.Value(name) != false {
			return fmt.Errorf("BusyBox's account tools cannot honour the option %s; install the shadow package, or leave it out", name)
		}
	}
	return nil
}
