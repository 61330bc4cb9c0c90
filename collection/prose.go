package collection

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
)

// The sentences that stubs and reference pages share.

func notes(m *module.Module) []string {
	var all []string
	if m.InterpreterOnly {
		all = append(all, "Has no `gopack.core` name: it serves "+literals(m.Peers)+" through gopack's connections and its interpreter.")
	} else {
		all = append(all, "Needs no Python on the host.")
		if len(m.Aliases) > 0 {
			all = append(all, "Also answers to "+literals(m.Aliases)+".")
		}
		if len(m.Peers) > 0 {
			all = append(all, "Serves "+literals(m.Peers)+" through gopack's connections and its interpreter.")
		}
		if m.Group != "" {
			all = append(all, "Takes `module_defaults` from `group/"+fullName(m.Group)+"`.")
		}
	}
	if unserved := slices.Concat(m.Lacks, m.Declines); len(unserved) > 0 {
		all = append(all, "Leaves these options to the Python module: "+literals(unserved)+".")
	}
	return all
}

func describe(row option.Option) string {
	text := row.Doc
	if len(row.Env) > 0 {
		text += " Unset, it is read from " + literals(row.Env) + "."
	}
	if row.PeerDefault != nil {
		text += " Under the Python module's name the default is " + literal(row.PeerDefault) + "."
	}
	if row.Secret {
		text += " Never shown in results."
	}
	return text
}

func returned(key module.Return) string { return cmp.Or(key.When, "always") }

func returnType(key module.Return) option.Type {
	if key.Type == option.Path {
		return option.Str
	}
	return cmp.Or(key.Type, option.Str)
}

func literal(v any) string {
	if text, isText := v.(string); isText && text != "" {
		return "`" + text + "`"
	}
	encoded, _ := json.Marshal(v)
	return "`" + string(encoded) + "`"
}

func literals(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "`" + strings.Join(texts, "`, `") + "`"
}
