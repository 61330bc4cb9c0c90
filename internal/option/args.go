package option

import "gopack/internal/value"

// Args are validated arguments. Each reader takes an option's name, not an alias, and gives the zero
// value for an option that is unset. Asking for an undeclared option, or as another type, panics.
type Args struct {
	values map[string]any
	given  map[string]bool
	raw    *value.Dict
}

// Raw returns the arguments as they came, for the rare case in which their order or an alias matters.
func (a Args) Raw() *value.Dict { return a.raw }

// Value returns an option's value: nil, bool, int64, float64, string, []any, *value.Dict or Args.
func (a Args) Value(name string) any {
	v, declared := a.values[name]
	if !declared && a.values != nil {
		panic("option " + name + " is not declared")
	}
	return v
}

// Has reports whether the option has a value, be it the default.
func (a Args) Has(name string) bool { return a.Value(name) != nil }

// Given reports whether the task itself set the option.
func (a Args) Given(name string) bool { return a.Has(name) && a.given[name] }

func typed[T any](a Args, name string) (result T) {
	if v := a.Value(name); v != nil {
		result = v.(T)
	}
	return result
}

func items[T any](a Args, name string) (result []T) {
	for _, item := range a.List(name) {
		result = append(result, item.(T))
	}
	return result
}

// String reads a Str or a Path.
func (a Args) String(name string) string { return typed[string](a, name) }

// Bool reads a Bool.
func (a Args) Bool(name string) bool { return typed[bool](a, name) }

// Int reads an Int.
func (a Args) Int(name string) int64 { return typed[int64](a, name) }

// Float reads a Float.
func (a Args) Float(name string) float64 { return typed[float64](a, name) }

// List reads a List.
func (a Args) List(name string) []any { return typed[[]any](a, name) }

// Strings reads a List of Str or of Path.
func (a Args) Strings(name string) []string { return items[string](a, name) }

// Dict reads a Dict that declares no Options.
func (a Args) Dict(name string) *value.Dict { return typed[*value.Dict](a, name) }

// Sub reads a Dict that declares Options.
func (a Args) Sub(name string) Args { return typed[Args](a, name) }

// Subs reads a List of Dict that declares Options.
func (a Args) Subs(name string) []Args { return items[Args](a, name) }
