package podmantest

import (
	"os"
	"slices"
	"testing"

	"gopack/internal/value"
	"gopack/modules/podman/flags"
)

// Subject returns the command that a module runs for these options, and a function that names the options in which a stored command differs.
type Subject func(t *testing.T, given *value.Dict) (argv []string, differing func(stored []string) []string)

// CheckEachFlag asserts that each option of the table is no change when repeated, and is seen when changed, added or removed.
// The file gives two values for each.
func CheckEachFlag(t *testing.T, table flags.Table, path string, subject Subject) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := value.FromYAML(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range table {
		t.Run(flag.Name, func(t *testing.T) {
			row, _ := rows.(*value.Dict).Get(flag.Name).(*value.Dict)
			if row == nil {
				t.Fatal("the file has no row for this option")
			}
			values, want := row.Get("values").([]any), []string{flag.Name}
			if row.Get("client") == true {
				want = nil
			}
			first, fromFirst := subject(t, value.NewDict().Set(flag.Name, values[0]))
			_, fromSecond := subject(t, value.NewDict().Set(flag.Name, values[1]))
			none, fromNone := subject(t, value.NewDict())
			if got := fromFirst(first); len(got) > 0 {
				t.Errorf("a repeat differs in %v", got)
			}
			for what, got := range map[string][]string{"changed": fromSecond(first), "removed": fromNone(first), "added": fromFirst(none)} {
				if !slices.Equal(got, want) {
					t.Errorf("%s: differs in %v, want %v", what, got, want)
				}
			}
		})
	}
}
