// Package option declares a module's options once, and reads a task's arguments against them as Ansible would.
package option

import "slices"

// Type is an option's type, named as in Ansible's documentation.
type Type string

// The types. An option with no Type is a Str.
const (
	Str   Type = "str"
	Bool  Type = "bool"
	Int   Type = "int"
	Float Type = "float"
	List  Type = "list"
	Dict  Type = "dict"
	Path  Type = "path" // text with ~ and $VAR expanded
	Raw   Type = "raw"  // any value, as it came
)

// Option is one row of a module's table. An engine that needs more, such as a flag and a
// comparison, embeds Option in a row type of its own and derives its Table from those rows.
type Option struct {
	Name    string
	Aliases []string
	Type    Type
	// Elements is the type of a List's items. Unset, they stay as they came.
	Elements Type
	Required bool
	// Default is written as a user would write it: "present", true, 10, []string{"a"}.
	Default any
	// PeerDefault replaces Default when the module is called by its peer's name.
	PeerDefault any
	// Env names the environment variables that supply the value when the task does not.
	Env     []string
	Choices []string
	// Secret values are masked wherever they turn up in a result.
	Secret bool
	// SecretsIn is optional. It finds the secret parts of a value that is not secret as a whole, such as a URL's password.
	SecretsIn func(given any) []string `json:"-"`
	// FromList is optional. It spells a list that is given to an option of text, in place of Python's text for it.
	FromList func(items []string) string `json:"-"`
	// Private values may hold a secret. They are masked where the arguments are echoed, and the module keeps them out of the rest.
	Private bool
	// Forwarded marks an option that a table hands to an engine, so the module's struct needs no field for it.
	Forwarded bool
	// Doc is one or more sentences, with `backticks` around literal text.
	Doc string
	// Options and Rules describe the keys of a Dict, or of each item of a List of Dict.
	Options Table
	Rules   []Rule `json:"-"`
}

// Kind returns the option's type.
func (o *Option) Kind() Type {
	if o.Type == "" {
		return Str
	}
	return o.Type
}

// Table is a module's options, in the order of its documentation.
type Table []Option

// Find returns the option with this name or alias, or nil.
func (t Table) Find(name string) *Option {
	for i := range t {
		if t[i].Name == name || slices.Contains(t[i].Aliases, name) {
			return &t[i]
		}
	}
	return nil
}
