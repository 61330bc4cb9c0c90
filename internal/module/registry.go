package module

import (
	"slices"
	"strings"
)

// Collection is the prefix of our own modules' full names.
const Collection = "gopack.core"

// Registry is every module of the binary.
type Registry []*Module

// Find returns the module that answers to name, or nil, and whether name is its peer's.
// A name is a peer's full name, or one of ours with or without the collection's prefix.
func (r Registry) Find(name string) (found *Module, asPeer bool) {
	short := strings.TrimPrefix(name, Collection+".")
	for _, m := range r {
		if slices.Contains(m.Peers, name) {
			return m, true
		}
		if m.Name == short || slices.Contains(m.Aliases, short) {
			return m, m.InterpreterOnly
		}
	}
	return nil, false
}
