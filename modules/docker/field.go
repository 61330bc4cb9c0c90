package docker

import (
	"fmt"

	"github.com/tidwall/gjson"

	"gopack/internal/option"
)

// field is one property of a container: its option, its place in the API, and how two values compare.
type field struct {
	option.Option
	// path is where inspect shows it. A request has the same shape, with Config's keys at the top.
	path string
	// build turns the option's value into the API's, or nil for none. Without it, the value is sent as it is.
	build func(t *containerTask, v any) (any, error)
	// with names a second option that feeds the field, which is then built if either is given.
	with string
	// entries makes the field a set or a mapping. Without it, the field is one value.
	entries func(gjson.Result) entries
	// normalize is optional. It gives values that mean the same one spelling. The default is plain.
	normalize func(gjson.Result) string
	traits    trait
	// since is the first version of the API that has the field, if that is later than 1.40.
	since string
	// support is the flag of `docker info`, or a part of its warning, that tells if the kernel lacks this limit.
	support string
}

type trait int

const (
	// fromImage: the image supplies a value, or further entries.
	fromImage trait = 1 << iota
	// fromDaemon: the daemon may fill it in, so nothing is expected of it when the task leaves it out.
	fromDaemon
	// live: it can be changed without replacing the container.
	live
	// ordered: it is a list whose order matters.
	ordered
	// secondRow: the row before declares the option, which feeds two fields.
	secondRow
)

func (f *field) is(t trait) bool { return f.traits&t != 0 }

// optionsOf returns the options that a table of fields declares.
func optionsOf(fields []field) (table option.Table) {
	for _, f := range fields {
		if !f.is(secondRow) {
			f.Forwarded = true
			table = append(table, f.Option)
		}
	}
	return table
}

// build returns the API's object for a table of fields. valueOf gives an option's value, or nil.
func (t *containerTask) build(fields []field, valueOf func(name string) any) (built object, err error) {
	built = object{}
	for _, f := range fields {
		v := valueOf(f.Name)
		if f.path == "" || v == nil && (f.with == "" || valueOf(f.with) == nil) {
			continue
		}
		if err := t.daemon.Require(f.since, f.Name); err != nil {
			return nil, err
		}
		if f.build != nil {
			if v, err = f.build(t, v); err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
		}
		if v != nil {
			put(built, f.path, v)
		}
	}
	return built, nil
}

// recordSet returns the field for a list of mappings, whose keys are fields too.
func recordSet(name, doc, path string, keys ...field) field {
	build := func(t *containerTask, v any) (any, error) {
		return each(v, func(given option.Args) (any, error) { return t.build(keys, given.Value) })
	}
	return field{Option: records(name, doc, optionsOf(keys)...), path: path, build: build, entries: set}
}

func typed(kind option.Type, name, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Type: kind, Doc: doc, Aliases: aliases}
}

func text(name, doc string) option.Option   { return typed(option.Str, name, doc) }
func flag(name, doc string) option.Option   { return typed(option.Bool, name, doc) }
func number(name, doc string) option.Option { return typed(option.Int, name, doc) }
func dict(name, doc string) option.Option   { return typed(option.Dict, name, doc) }

func choice(name, doc string, choices ...string) option.Option {
	return option.Option{Name: name, Doc: doc, Choices: choices}
}

func list(name, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Type: option.List, Elements: option.Str, Doc: doc, Aliases: aliases}
}

func records(name, doc string, keys ...option.Option) option.Option {
	return option.Option{Name: name, Type: option.List, Elements: option.Dict, Doc: doc, Options: keys}
}

func required(o option.Option) option.Option {
	o.Required = true
	return o
}
