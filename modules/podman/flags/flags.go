// Package flags declares options that become flags of `podman run` or `podman pod create`.
package flags

import (
	"encoding/json"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/grammar"
)

// Option is an option that becomes a flag. The grammar says how two of its values compare, for `cmd_args` too.
//
// The flags are spelt as the Python modules spell them. Those modules search a stored command for their
// own spelling, and playbooks look for it in `podman_actions`.
type Option struct {
	option.Option
	// Flag is the long name. With `=` at its end, the value goes in the same word.
	Flag string
	// Separator stands between a mapping's keys and values. In a list it is optional, and joins the items.
	Separator string
}

func newOption(kind option.Type, names, flag, doc string) Option {
	all := strings.Fields(names)
	row := Option{Option: option.Option{Name: all[0], Type: kind, Doc: doc, Forwarded: true}, Flag: flag}
	if len(all) > 1 {
		row.Aliases = all[1:]
	}
	return row
}

// Text declares an option of text. In this function and those below, names holds the option's name and then its aliases.
func Text(names, flag, doc string, choices ...string) Option {
	row := newOption(option.Str, names, flag, doc)
	row.Choices = choices
	return row
}

// Path declares a path.
func Path(names, flag, doc string) Option { return newOption(option.Path, names, flag, doc) }

// Int declares a whole number.
func Int(names, flag, doc string) Option { return newOption(option.Int, names, flag, doc) }

// Bool declares a switch.
func Bool(names, flag, doc string) Option { return newOption(option.Bool, names, flag, doc) }

// List declares a list of texts. The flag is repeated for each item.
func List(names, flag, doc string, choices ...string) Option {
	row := newOption(option.List, names, flag, doc)
	row.Elements, row.Choices = option.Str, choices
	return row
}

// Dict declares a mapping. The flag is repeated for each key.
func Dict(names, flag, separator, doc string) Option {
	row := newOption(option.Dict, names, flag, doc)
	row.Separator = separator
	return row
}

// CommaSeparated gives all items of a list to one flag.
func (f Option) CommaSeparated() Option { f.Separator = ","; return f }

// OrWords lets a command be given as a list. Podman takes that in JSON.
func (f Option) OrWords() Option {
	f.FromList = func(words []string) string {
		encoded, _ := json.Marshal(append([]string{}, words...))
		return string(encoded)
	}
	return f
}

// OrItems lets text with commas be given as a list.
func (f Option) OrItems() Option {
	f.FromList = func(items []string) string { return strings.Join(items, ",") }
	return f
}

// WithPassphrase marks a value of --decryption-key.
func (f Option) WithPassphrase() Option {
	f.SecretsIn = func(given any) []string { return []string{podman.PassphraseOf(value.Str(given))} }
	return f
}

// OfPaths makes the items of a list paths.
func (f Option) OfPaths() Option { f.Elements = option.Path; return f }

// WithKeys declares the keys of a mapping.
func (f Option) WithKeys(keys option.Table) Option { f.Options = keys; return f }

// LongName is the flag's name in a grammar.Command.
func (f *Option) LongName() string { return grammar.LongName(strings.TrimSuffix(f.Flag, "=")) }

// Words returns the option's part of the command line.
func (f *Option) Words(args option.Args) []string {
	joined := strings.HasSuffix(f.Flag, "=")
	if f.Type == option.Bool && !joined {
		// A bare flag can only switch on.
		if args.Bool(f.Name) {
			return []string{"--" + f.Flag}
		}
		return nil
	}
	var words []string
	for _, text := range f.Values(args) {
		if joined {
			words = append(words, "--"+f.Flag+text)
		} else {
			words = append(words, "--"+f.Flag, text)
		}
	}
	return words
}

// Values returns one text for each time that the flag is given.
func (f *Option) Values(args option.Args) []string {
	var values []string
	switch given := args.Value(f.Name).(type) {
	case nil:
	case []any:
		// Templates leave empty items where a condition was false.
		values = slices.DeleteFunc(args.Strings(f.Name), func(item string) bool { return item == "" })
		if f.Separator != "" && len(values) > 0 {
			values = []string{strings.Join(values, f.Separator)}
		}
	case *value.Dict:
		for key, item := range given.All() {
			if f.Name == "tmpfs" && (item == nil || item == "") {
				values = append(values, key)
			} else {
				values = append(values, key+f.Separator+value.Str(item))
			}
		}
	case option.Args:
		for _, key := range f.Options {
			if given.Has(key.Name) {
				values = append(values, strings.ReplaceAll(key.Name, "_", "-")+f.Separator+given.String(key.Name))
			}
		}
	default:
		text := value.Str(given)
		// YAML reads an unquoted `no` or `true` as a boolean.
		if f.Name == "restart_policy" && text == "False" {
			text = "no"
		} else if f.Name == "systemd" {
			text = strings.ToLower(text)
		}
		values = []string{text}
	}
	return values
}

// Table is the options of a module that become flags.
type Table []Option

// Options returns the rows for a module's table.
func (t Table) Options() option.Table {
	table := make(option.Table, len(t))
	for i := range t {
		table[i] = t[i].Option
	}
	return table
}

// Words returns the flags of the named options, or of all.
func (t Table) Words(args option.Args, only ...string) []string {
	var words []string
	for i := range t {
		if only == nil || slices.Contains(only, t[i].Name) {
			words = append(words, t[i].Words(args)...)
		}
	}
	return words
}

// Without returns the table without the named options.
func (t Table) Without(names ...string) Table {
	return slices.DeleteFunc(slices.Clone(t), func(f Option) bool { return slices.Contains(names, f.Name) })
}

// OptionFor names the option that gives a flag. A flag that has none can only come from `cmd_args`.
func (t Table) OptionFor(flag string) string {
	for i := range t {
		if t[i].LongName() == flag {
			return t[i].Name
		}
	}
	return "--" + flag
}
