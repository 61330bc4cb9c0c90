package collection

import (
	"encoding/json"
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// servedFile tells the audit what is served, so that the controller needs no binary for it.
const servedFile = "plugins/plugin_utils/audit/served.json"

type servedModule struct {
	Names    []string        `json:"names"`
	Group    string          `json:"group,omitempty"`
	Options  optionNames     `json:"options"`
	Declines []declinedValue `json:"declines,omitempty"`
}

// optionNames maps each name and alias to its suboptions.
type optionNames map[string]optionNames

// declinedValue has either the one Value that is declined, or the Default, which is the one that is not.
type declinedValue struct {
	Names   []string `json:"names"`
	Value   string   `json:"value,omitempty"`
	Default string   `json:"default,omitempty"`
}

// served has one line for each module.
func served(modules []*module.Module) string {
	var lines []string
	for _, m := range modules {
		entry := servedModule{Names: slices.Clone(m.Peers), Group: m.Group, Options: namesOf(m.Options)}
		if !m.InterpreterOnly {
			for _, name := range append([]string{m.Name}, m.Aliases...) {
				entry.Names = append(entry.Names, fullName(name))
			}
		}
		for _, rule := range m.Declines {
			name, text, _ := strings.Cut(rule, "=")
			row := m.Options.Find(name)
			declined := declinedValue{Names: append([]string{row.Name}, row.Aliases...), Value: text}
			if text == "" && row.Default != nil {
				declined.Default = value.Str(row.Default)
			}
			entry.Declines = append(entry.Declines, declined)
		}
		line, err := json.Marshal(entry)
		if err != nil {
			panic(err)
		}
		lines = append(lines, string(line))
	}
	return "[\n" + strings.Join(lines, ",\n") + "\n]\n"
}

func namesOf(table option.Table) optionNames {
	names := optionNames{}
	for _, row := range table {
		for _, name := range append([]string{row.Name}, row.Aliases...) {
			names[name] = namesOf(row.Options)
		}
	}
	return names
}
