package option

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/value"
)

// Parser reads arguments, and gathers what it learns on the way.
type Parser struct {
	// Host supplies the environment and the homes that options refer to.
	Host *host.Host
	// AsPeer selects each option's PeerDefault.
	AsPeer bool
	// Secrets holds the text of every Secret option seen, also after a failure.
	Secrets  []string
	Warnings []string
}

// Parse validates raw against the table and the rules. Null counts as unset.
func (p *Parser) Parse(table Table, rules []Rule, raw *value.Dict) (Args, error) {
	return p.parse(table, rules, raw, "")
}

func (p *Parser) parse(table Table, rules []Rule, raw *value.Dict, prefix string) (Args, error) {
	for _, key := range raw.Keys() {
		if table.Find(key) == nil {
			return Args{}, &UnknownError{Name: prefix + key, Nearest: table.nearest(key)}
		}
	}
	args := Args{values: make(map[string]any, len(table)), given: map[string]bool{}, raw: raw}
	var missing []string
	for i := range table {
		row := &table[i]
		v := p.supplied(row, raw, prefix)
		if v != nil {
			args.given[row.Name] = true
		} else {
			v = p.defaultOf(row)
		}
		if v == nil && row.Required {
			missing = append(missing, prefix+row.Name)
		}
		if v != nil {
			var err error
			if v, err = p.read(row, v, prefix+row.Name); err != nil {
				return Args{}, err
			}
		}
		args.values[row.Name] = v
	}
	if missing != nil {
		return Args{}, fmt.Errorf("missing required arguments: %s", strings.Join(missing, ", "))
	}
	for _, rule := range rules {
		if err := rule(args); err != nil {
			if prefix != "" {
				err = fmt.Errorf("%s: %w", strings.TrimSuffix(prefix, "."), err)
			}
			return Args{}, err
		}
	}
	return args, nil
}

// supplied returns what the task or the environment gives for an option. As in Ansible, an alias wins over the name.
func (p *Parser) supplied(row *Option, raw *value.Dict, prefix string) any {
	v := raw.Get(row.Name)
	for _, alias := range row.Aliases {
		if other := raw.Get(alias); other != nil {
			if v != nil {
				p.Warnings = append(p.Warnings,
					fmt.Sprintf("Both option %s and its alias %s are set.", prefix+row.Name, prefix+alias))
			}
			v = other
		}
	}
	for _, name := range row.Env {
		if text, set := p.Host.LookupEnv(name); set && v == nil {
			v = text
		}
	}
	return v
}

func (p *Parser) defaultOf(row *Option) any {
	v := row.Default
	if p.AsPeer && row.PeerDefault != nil {
		v = row.PeerDefault
	}
	switch literal := v.(type) {
	case int:
		return int64(literal)
	case []string:
		list := make([]any, len(literal))
		for i, item := range literal {
			list[i] = item
		}
		return list
	}
	return v
}

func (p *Parser) read(row *Option, v any, path string) (any, error) {
	if row.Secret {
		p.noteSecrets(v)
	}
	if row.SecretsIn != nil {
		p.Secrets = append(p.Secrets, row.SecretsIn(v)...)
	} else if mayBeURL(row.Name) {
		for _, text := range Texts(v) {
			p.Secrets = append(p.Secrets, PasswordsInURL(text)...)
		}
	}
	if _, isList := v.([]any); isList && row.FromList != nil {
		v = row.FromList(Texts(v))
	}
	if row.Kind() != List {
		return p.readOne(row, row.Kind(), v, path)
	}
	list, ok := toList(v)
	if !ok {
		return nil, typeError(row, List, v, path)
	}
	result := make([]any, len(list))
	for i, item := range list {
		var err error
		if result[i], err = p.readOne(row, row.Elements, item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (p *Parser) readOne(row *Option, kind Type, v any, path string) (any, error) {
	converted, ok := Convert(kind, v)
	if !ok {
		return nil, typeError(row, kind, v, path)
	}
	if kind == Path {
		converted = p.Host.ExpandPath(converted.(string))
	}
	if row.Options != nil {
		return p.parse(row.Options, row.Rules, converted.(*value.Dict), path+".")
	}
	if row.Choices == nil || slices.Contains(row.Choices, value.Str(converted)) {
		return converted, nil
	}
	if choice, found := choiceForBool(row.Choices, converted); found {
		return choice, nil
	}
	return nil, fmt.Errorf("value of %s must be one of: %s, got: %s",
		path, strings.Join(row.Choices, ", "), value.Str(converted))
}

// choiceForBool undoes YAML's reading of a choice such as `no` as a boolean.
func choiceForBool(choices []string, v any) (string, bool) {
	if v != "True" && v != "False" {
		return "", false
	}
	for _, choice := range choices {
		if truth, ok := toBool(choice); ok && truth == (v == "True") {
			return choice, true
		}
	}
	return "", false
}

func (p *Parser) noteSecrets(v any) {
	switch secret := v.(type) {
	case nil, bool:
	case []any:
		for _, item := range secret {
			p.noteSecrets(item)
		}
	case *value.Dict:
		for _, item := range secret.All() {
			p.noteSecrets(item)
		}
	default:
		p.Secrets = append(p.Secrets, value.Str(secret))
	}
}

func typeError(row *Option, kind Type, v any, path string) error {
	const longest = 80
	shown := []rune(value.Repr(v))
	if row.Secret || row.Options != nil {
		shown = []rune("the value given")
	} else if len(shown) > longest {
		shown = append(shown[:longest], '…')
	}
	return fmt.Errorf("option %s must be of type %s, and %s cannot be read as one", path, kind, string(shown))
}
