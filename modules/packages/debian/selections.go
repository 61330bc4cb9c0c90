package debian

import (
	"fmt"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
)

// Selections stands in for ansible.builtin.dpkg_selections.
var Selections = &module.Module{
	Name:            "dpkg_selections",
	Peers:           []string{"ansible.builtin.dpkg_selections"},
	InterpreterOnly: true,
	Summary:         "Put a Debian package on hold, or release it",
	Description:     []string{"Sets the package's selection in dpkg's database. That installs and removes nothing."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "A package that dpkg knows."},
		{Name: "selection", Required: true, Choices: []string{"install", "hold", "deinstall", "purge"}, Doc: "What is wanted of it."},
	},
	Examples: `
- name: Keep the database server at its version
  ansible.builtin.dpkg_selections:
    name: postgresql
    selection: hold
`,
	Returns: []module.Return{
		{Name: "before", Type: option.Str, Doc: "The former selection."},
		{Name: "after", Type: option.Str, Doc: "The `selection` option."},
	},
	Logic: module.Converges(runSelections),
}

type selectionOptions struct{ Name, Selection string }

func runSelections(call *module.Call, o *selectionOptions) error {
	_, err := call.Converge(converge.Resource{Kind: "package", Name: o.Name, Plan: func() (*converge.Change, error) {
		output, err := manager.Query(call.Host, "dpkg", "--get-selections", "--", o.Name)
		if err != nil {
			return nil, err
		}
		// A pattern gives a line for each package that it fits.
		lines := manager.Lines(output.Stdout)
		if len(lines) == 0 {
			return nil, fmt.Errorf("Failed to find package '%s' to perform selection '%s'.", o.Name, o.Selection) //nolint:staticcheck // The builtin's words.
		}
		call.Result["before"], call.Result["after"] = strings.Fields(lines[0])[1], o.Selection
		change, input := &converge.Change{}, ""
		for _, line := range lines {
			if words := strings.Fields(line); words[1] != o.Selection {
				change.Differences.Add(words[0], words[1], o.Selection)
				input += words[0] + " " + o.Selection + "\n"
			}
		}
		if input != "" {
			command := manager.Command("dpkg", "--set-selections")
			command.Stdin = strings.NewReader(input)
			change.Steps = append(change.Steps, converge.Command(call.Host, "", command))
		}
		return change, nil
	}})
	return err
}
