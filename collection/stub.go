package collection

import (
	"fmt"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
)

type moduleDoc struct {
	Module      string               `yaml:"module"`
	Summary     string               `yaml:"short_description"`
	Description []string             `yaml:"description"`
	Author      string               `yaml:"author"`
	Notes       []string             `yaml:"notes"`
	Options     map[string]optionDoc `yaml:"options"`
}

type optionDoc struct {
	Description string               `yaml:"description"`
	Type        option.Type          `yaml:"type"`
	Elements    option.Type          `yaml:"elements,omitempty"`
	Required    bool                 `yaml:"required,omitempty"`
	Default     *any                 `yaml:"default,omitempty"`
	Choices     []any                `yaml:"choices,omitempty"`
	Aliases     []string             `yaml:"aliases,omitempty"`
	Suboptions  map[string]optionDoc `yaml:"suboptions,omitempty"`
}

type returnDoc struct {
	Description string      `yaml:"description"`
	Type        option.Type `yaml:"type"`
	Returned    string      `yaml:"returned"`
}

// stubText is the Python file that holds a module's documentation. It should never be run.
// If it is, it explains that without reading its arguments, so that it works with any of them.
const stubText = `#!/usr/bin/python
# %s
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = %s

EXAMPLES = %s

RETURN = %s

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents %s, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
`

func stub(m *module.Module) string {
	doc := moduleDoc{Module: m.Name, Summary: strings.ReplaceAll(m.Summary, "`", ""), Author: "The gopack.core maintainers", Options: optionDocs(m.Options)}
	for _, paragraph := range m.Description {
		doc.Description = append(doc.Description, markup(paragraph))
	}
	for _, note := range notes(m) {
		doc.Notes = append(doc.Notes, markup(note))
	}
	returns := map[string]returnDoc{}
	for _, key := range m.Returns {
		returns[key.Name] = returnDoc{Description: markup(key.Doc), Type: returnType(key), Returned: returned(key)}
	}
	return fmt.Sprintf(stubText, notice, pythonString(toYAML(doc)), pythonString(m.Examples), pythonString(toYAML(returns)), fullName(m.Name))
}

func optionDocs(table option.Table) map[string]optionDoc {
	docs := map[string]optionDoc{}
	for _, row := range table {
		doc := optionDoc{
			Description: markup(describe(row)), Type: row.Kind(), Elements: row.Elements,
			Required: row.Required, Aliases: row.Aliases, Suboptions: optionDocs(row.Options),
		}
		if row.Default != nil {
			doc.Default = &row.Default
		}
		for _, choice := range row.Choices {
			if number, ok := option.Convert(option.Int, choice); ok && row.Type == option.Int {
				doc.Choices = append(doc.Choices, number)
			} else {
				doc.Choices = append(doc.Choices, choice)
			}
		}
		docs[row.Name] = doc
	}
	return docs
}

// markup turns `literal text` into Ansible's C(literal text), which cannot hold a closing parenthesis.
func markup(text string) string {
	parts := strings.Split(text, "`")
	for i := 1; i < len(parts); i += 2 {
		if strings.Contains(parts[i], ")") {
			parts[i] = "`" + parts[i] + "'"
		} else {
			parts[i] = "C(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, "")
}

func pythonString(text string) string {
	text = strings.TrimSpace(text)
	if strings.Contains(text, `"""`) {
		return "\"\"\"\n" + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + "\n\"\"\""
	}
	return "r\"\"\"\n" + text + "\n\"\"\""
}
