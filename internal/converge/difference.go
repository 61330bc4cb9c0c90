package converge

import (
	"strings"

	"gopack/internal/value"
)

// Diff is one entry of --diff. Before and After are both text, or both mappings.
type Diff struct {
	Before       any    `json:"before"`
	After        any    `json:"after"`
	BeforeHeader string `json:"before_header,omitempty"`
	AfterHeader  string `json:"after_header,omitempty"`
}

// Difference is one option whose present value is not the wanted one. Nil stands for unset.
type Difference struct {
	Option        string
	Before, After any
}

// Differences is the one record from which `changed`, the reason and the diff all come.
type Differences []Difference

// Add records a difference. The values are shown to the user, so the caller masks what is secret.
func (d *Differences) Add(option string, before, after any) {
	*d = append(*d, Difference{option, before, after})
}

// Options names the options that differ, in the order in which they were found.
func (d Differences) Options() []string {
	names := make([]string, len(d))
	for i, difference := range d {
		names[i] = difference.Option
	}
	return names
}

// Reason says in a few words why a replacement is needed, or is empty.
func (d Differences) Reason() string {
	if len(d) == 0 {
		return ""
	}
	return strings.Join(d.Options(), ", ") + " changed"
}

// Diffs is the --diff of just the options that differ.
func (d Differences) Diffs(header string) []Diff {
	if len(d) == 0 {
		return nil
	}
	before, after := value.NewDict(), value.NewDict()
	for _, difference := range d {
		if difference.Before != nil {
			before.Set(difference.Option, difference.Before)
		}
		if difference.After != nil {
			after.Set(difference.Option, difference.After)
		}
	}
	return []Diff{{Before: before, After: after, BeforeHeader: header, AfterHeader: header}}
}
