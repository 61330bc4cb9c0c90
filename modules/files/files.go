// Package files stands in for Ansible's builtin modules that inspect, copy and edit files.
package files

import (
	"cmp"
	"errors"
	"fmt"

	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/python/pyregexp"
)

func builtin(name string) []string { return []string{"ansible.builtin." + name} }

// describe adds the facts of the result's `path` or `dest`, as it is after the task.
func describe(call *module.Call) {
	if path, found := cmp.Or(call.Result["path"], call.Result["dest"]).(string); found {
		fileoption.Describe(call.Host, call.Result, path)
	}
}

// compilePattern compiles the pattern of the named option. One that we cannot match leaves the task to Python.
func compilePattern(name, source string, flags pyregexp.Flags) (*pyregexp.Pattern, error) {
	pattern, err := pyregexp.Compile(source, flags)
	if errors.Is(err, pyregexp.ErrUnsupported) {
		return nil, module.NotServed("%s: %v", name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return pattern, nil
}

// orEmpty returns an option's text, or "" if it is unset.
func orEmpty(text *string) string { return *cmp.Or(text, new("")) }
