package podman

import (
	"slices"
	"strings"

	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/grammar"
)

// flagOption is an option that becomes a flag of `podman run` or `podman pod create`.
// How two of its values compare is in the flag's row of the grammar, which serves `cmd_args` too.
//
// The flags are spelt as the Python modules spell them: those scan a stored command for their
// own spelling, and playbooks look for it in `podman_actions`.
type flagOption struct {
	option.Option
	// flag is the long name. With `=` at its end, the value goes in the same word.
	flag string
	// separator stands between a mapping's keys and values, or, if set, between a list's items.
	separator string
}

func newFlagOption(kind option.Type, names, flag, doc string) flagOption {
	all := strings.Fields(names)
	row := flagOption{Option: option.Option{Name: all[0], Type: kind, Doc: doc}, flag: flag}
	if len(all) > 1 {
		row.Aliases = all[1:]
	}
	return row
}

// Each of these takes the option's name followed by its aliases.

func textFlag(names, flag, doc string, choices ...string) flagOption {
	row := newFlagOption(option.Str, names, flag, doc)
	row.Choices = choices
	return row
}

func pathFlag(names, flag, doc string) flagOption {
	return newFlagOption(option.Path, names, flag, doc)
}
func intFlag(names, flag, doc string) flagOption { return newFlagOption(option.Int, names, flag, doc) }
func boolFlag(names, flag, doc string) flagOption {
	return newFlagOption(option.Bool, names, flag, doc)
}

func listFlag(names, flag, doc string, choices ...string) flagOption {
	row := newFlagOption(option.List, names, flag, doc)
	row.Elements, row.Choices = option.Str, choices
	return row
}

func dictFlag(names, flag, separator, doc string) flagOption {
	row := newFlagOption(option.Dict, names, flag, doc)
	row.separator = separator
	return row
}

func (f flagOption) commaSeparated() flagOption { f.separator = ","; return f }
func (f flagOption) ofPaths() flagOption        { f.Elements = option.Path; return f }

func (f flagOption) withKeys(keys option.Table) flagOption { f.Options = keys; return f }

// longName is the flag's name in a grammar.Command.
func (f *flagOption) longName() string { return grammar.LongName(strings.TrimSuffix(f.flag, "=")) }

// words returns the option's part of the command line.
func (f *flagOption) words(args option.Args) []string {
	joined := strings.HasSuffix(f.flag, "=")
	if f.Type == option.Bool && !joined {
		// A bare flag can only switch on.
		if args.Bool(f.Name) {
			return []string{"--" + f.flag}
		}
		return nil
	}
	var words []string
	for _, text := range f.values(args) {
		if joined {
			words = append(words, "--"+f.flag+text)
		} else {
			words = append(words, "--"+f.flag, text)
		}
	}
	return words
}

func (f *flagOption) values(args option.Args) []string {
	var values []string
	switch given := args.Value(f.Name).(type) {
	case nil:
	case []any:
		// Templates leave empty items where a condition was false.
		values = slices.DeleteFunc(args.Strings(f.Name), func(item string) bool { return item == "" })
		if f.separator != "" && len(values) > 0 {
			values = []string{strings.Join(values, f.separator)}
		}
	case *value.Dict:
		for key, item := range given.All() {
			if f.Name == "tmpfs" && (item == nil || item == "") {
				values = append(values, key)
			} else {
				values = append(values, key+f.separator+value.Str(item))
			}
		}
	case option.Args:
		for _, key := range f.Options {
			if given.Has(key.Name) {
				values = append(values, strings.ReplaceAll(key.Name, "_", "-")+f.separator+given.String(key.Name))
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

// flagTable is the options of a module that become flags.
type flagTable []flagOption

func (t flagTable) options() option.Table {
	table := make(option.Table, len(t))
	for i := range t {
		table[i] = t[i].Option
	}
	return table
}

// words returns the flags of the named options, or of all.
func (t flagTable) words(args option.Args, only ...string) []string {
	var words []string
	for i := range t {
		if only == nil || slices.Contains(only, t[i].Name) {
			words = append(words, t[i].words(args)...)
		}
	}
	return words
}

// without returns the table less the named options.
func (t flagTable) without(names ...string) flagTable {
	return slices.DeleteFunc(slices.Clone(t), func(f flagOption) bool { return slices.Contains(names, f.Name) })
}

// optionFor names the option behind a flag. A flag that has none can only come from `cmd_args`.
func (t flagTable) optionFor(flag string) string {
	for i := range t {
		if t[i].longName() == flag {
			return t[i].Name
		}
	}
	return "--" + flag
}
