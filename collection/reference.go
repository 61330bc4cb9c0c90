package collection

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
)

type page struct{ strings.Builder }

func newPage(title string) *page {
	p := &page{}
	p.paragraph("<!-- " + notice + " -->\n# " + title)
	return p
}

func (p *page) paragraph(text string) { p.WriteString(text + "\n\n") }

func (p *page) row(cells ...string) {
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, cell := range cells {
		p.WriteString("| " + escape.Replace(cell) + " ")
	}
	p.WriteString("|\n")
}

func (p *page) header(cells ...string) {
	p.row(cells...)
	p.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
}

func (p *page) text() string { return strings.TrimSpace(p.String()) + "\n" }

func referencePage(m *module.Module) string {
	p := newPage(m.Name)
	p.paragraph(m.Summary + ".")
	for _, paragraph := range m.Description {
		p.paragraph(paragraph)
	}
	p.paragraph(strings.Join(notes(m), " "))
	if len(m.Options) > 0 {
		p.paragraph("## Options")
		p.header("option", "type", "default", "meaning")
		p.options(m.Options, "")
	}
	if len(m.Returns) > 0 {
		p.paragraph("\n## Returns")
		p.header("key", "type", "when", "meaning")
		for _, key := range m.Returns {
			p.row(literal(key.Name), string(returnType(key)), returned(key), key.Doc)
		}
	}
	p.paragraph("\n## Examples")
	p.paragraph("```yaml\n" + strings.TrimSpace(m.Examples) + "\n```")
	return p.text()
}

func (p *page) options(table option.Table, prefix string) {
	for _, row := range table {
		kind, standard, meaning := string(row.Kind()), "", describe(row)
		if row.Elements != "" {
			kind += " of " + string(row.Elements)
		}
		if row.Required {
			standard = "required"
		} else if row.Default != nil {
			standard = literal(row.Default)
		}
		if len(row.Choices) > 0 {
			meaning += " One of " + literals(row.Choices) + "."
		}
		if len(row.Aliases) > 0 {
			meaning += " Also " + literals(row.Aliases) + "."
		}
		p.row(literal(prefix+row.Name), kind, standard, meaning)
		p.options(row.Options, prefix+row.Name+".")
	}
}

func servedPage(modules []*module.Module) string {
	p := newPage("What gopack serves")
	p.paragraph("A task reaches a module by its `gopack.core` name, or by the Python module's name through " +
		"[one of our connections](../guides/connection.md). Any other module or option goes to the host's Python, if it has one.")
	p.header("module", "does", "our name", "Python names", "options left to Python")
	for _, m := range modules {
		ours := ""
		if !m.InterpreterOnly {
			ours = literal(fullName(m.Name))
		}
		p.row(fmt.Sprintf("[%s](%[1]s.md)", m.Name), m.Summary, ours, literals(m.Peers), literals(slices.Concat(m.Lacks, m.Declines)))
	}
	return p.text()
}
