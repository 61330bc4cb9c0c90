// Package module says what a module is, and runs one: validate, plan, apply, report.
package module

import (
	"gopack/internal/converge"
	"gopack/internal/option"
)

// Module is everything about one module. Validation, documentation and routing are derived from it.
type Module struct {
	// Name is the short name, as in gopack.core.NAME. Aliases are further short names.
	Name    string
	Aliases []string
	// Peers are the full names of the Python modules that this one stands in for, the current name first.
	Peers []string
	// InterpreterOnly marks a builtin that gets no gopack.core name: under `collections:`
	// one would capture the short name and bypass Ansible's action plugin.
	InterpreterOnly bool
	// Stateless marks a module that keeps nothing about the host in its process, so its worker may serve another task.
	// A module that uses TLS is not stateless, because Go keeps the host's certificates.
	Stateless bool
	// Group is the engine's action group: podman, systemd, lxd or docker.
	Group string

	Options option.Table
	Rules   []option.Rule
	// Lacks lists the peer's options that are refused by name; `a.b` is suboption b of a. The manual shows them.
	Lacks []string
	// Declines lists the values of Options that go to Python. NAME stands for any value but the default, and
	// NAME=VALUE for that one. Unlike a NotServed in the module's code, the audit can foresee these.
	Declines []string

	// Summary is one line with no full stop. Description is paragraphs. Both may use `backticks`.
	Summary     string
	Description []string
	// Examples is a YAML list of tasks. A test checks it against Options.
	Examples string
	Returns  []Return

	Logic Logic
}

// Return documents one key of the result.
type Return struct {
	Name string
	Type option.Type
	// When says when the key is there. Unset, it always is.
	When string
	Doc  string
}

// Diff is one entry of --diff.
type Diff = converge.Diff
