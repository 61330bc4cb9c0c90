package grammar

import (
	"maps"
	"slices"
	"strings"
)

// Meaning returns a flag's values in a normal form, so that two spellings of one setting are equal.
// It is empty if the flag is left out, has its default value, or affects only the podman program.
func (c *Command) Meaning(name string) []string {
	flags := flagsOf(c.Pod)
	i := slices.IndexFunc(flags, func(f flag) bool { return f.name == name })
	if i < 0 {
		panic("the grammar has no flag " + name)
	}
	return flags[i].meaningOf(c.Values[name])
}

// MeaningOf returns the meaning of a container's flag that has these values.
func MeaningOf(name string, values ...string) []string {
	return (&Command{Values: map[string][]string{name: values}}).Meaning(name)
}

func (f *flag) meaningOf(written []string) []string {
	if f.client || len(written) == 0 {
		return nil
	}
	if f.kind == single || f.kind == toggle {
		written = written[len(written)-1:]
	}
	var values []string
	for _, text := range written {
		values = append(values, f.spell(text)...)
	}
	switch f.kind {
	case set:
		values = sortedSet(values)
	case keyed:
		byKey := map[string]string{}
		for _, entry := range values {
			key, _, _ := strings.Cut(entry, "=")
			byKey[key] = entry
		}
		values = slices.Sorted(maps.Values(byKey))
	}
	unset := f.unset
	if f.kind == toggle && unset == "" {
		unset = "false"
	}
	if unset != "" && slices.Equal(values, f.spell(unset)) {
		return nil
	}
	return values
}

func (f *flag) spell(text string) []string {
	// An empty value counts as no value. For these two flags it means "none", which is not their default.
	if text == "" && f.name != "entrypoint" && f.name != "share" {
		return nil
	}
	if f.meaning == nil {
		return []string{text}
	}
	return f.meaning(text)
}

// Settings names the flags whose Meaning is not empty, in order of name.
func (c *Command) Settings() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Values)), func(name string) bool { return len(c.Meaning(name)) == 0 })
}

// Differing names the flags whose meaning differs, in order of name. Image and Args are left to the caller.
func Differing(stored, wanted *Command) []string {
	return slices.DeleteFunc(sortedSet(append(stored.Settings(), wanted.Settings()...)), func(name string) bool {
		// A wrapper around podman may add global flags, which no task could ever match.
		if slices.Contains(stored.leading, name) && wanted.Values[name] == nil {
			return true
		}
		return slices.Equal(stored.Meaning(name), wanted.Meaning(name))
	})
}

// Shown returns a flag's values as a diff shows them: nil, one text or a list.
func (c *Command) Shown(name string) any {
	if len(c.Values[name]) == 0 {
		return nil
	}
	if slices.ContainsFunc(flagsOf(c.Pod), func(f flag) bool { return f.name == name && f.kind <= toggle }) {
		return c.Last(name)
	}
	return c.Values[name]
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
