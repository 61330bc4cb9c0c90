package debian

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/packages/manager"
)

// Debconf stands in for ansible.builtin.debconf.
var Debconf = &module.Module{
	Name:            "debconf",
	Peers:           []string{"ansible.builtin.debconf"},
	InterpreterOnly: true,
	Summary:         "Answer a Debian package's questions, or read the answers",
	Description:     []string{"Changes only debconf's database. The package sees an answer when it is next configured."},
	Options: option.Table{
		{Name: "name", Aliases: []string{"pkg"}, Required: true, Doc: "The package."},
		{Name: "question", Aliases: []string{"selection", "setting"}, Doc: "The question to answer. Unset, the task only reads."},
		{Name: "vtype", Choices: []string{"boolean", "error", "multiselect", "note", "password", "seen", "select", "string", "text", "title"},
			Doc: "The kind of question. A `password` is masked in the result."},
		{Name: "value", Aliases: []string{"answer"}, Type: option.Raw, Doc: "The answer. A `multiselect` also takes a list."},
		{Name: "unseen", Type: option.Bool, Default: false, Doc: "Do not mark the question as asked."},
	},
	Rules: []option.Rule{option.Together("question", "vtype", "value")},
	Examples: `
- name: Turn on unattended upgrades
  ansible.builtin.debconf:
    name: unattended-upgrades
    question: unattended-upgrades/enable_auto_updates
    vtype: boolean
    value: true
`,
	Returns: []module.Return{
		{Name: "current", Type: option.Dict, Doc: "The new answer, or all answers if nothing changed."},
		{Name: "previous", Type: option.Dict, When: "the answer changed", Doc: "The former answer."},
	},
	Logic: module.Converges(runDebconf),
}

type debconfOptions struct {
	Name, Question, Vtype string
	Value                 any
	Unseen                bool
}

func (o *debconfOptions) Validate() error {
	if o.Name == "" || strings.ContainsAny(o.Name+o.Question, " \t\r\n") {
		return fmt.Errorf("name and question must each be one word, not %q and %q", o.Name, o.Question)
	}
	if err := manager.CheckNames(o.Name); err != nil {
		return err
	}
	if strings.HasSuffix(o.answer(), `\`) {
		return errors.New("debconf cannot store a value that ends in a backslash")
	}
	return manager.OneLine("value", o.answer())
}

// answer returns the value as debconf stores it.
func (o *debconfOptions) answer() string {
	text := strings.TrimSpace(value.Str(o.Value))
	if list, isList := o.Value.([]any); isList && o.Vtype == "multiselect" {
		var choices []string
		for _, choice := range list {
			choices = append(choices, value.Str(choice))
		}
		return strings.Join(slices.Sorted(slices.Values(choices)), ", ")
	} else if o.Vtype == "boolean" || o.Vtype == "seen" {
		return strings.ToLower(text)
	}
	return text
}

func runDebconf(call *module.Call, o *debconfOptions) error {
	if o.Vtype == "password" && o.answer() != "" {
		call.Hide(o.answer())
	}
	_, err := call.Converge(converge.Resource{Scope: "debconf", Kind: "debconf's", Name: "database", Plan: func() (*converge.Change, error) {
		answers, seen, err := readAnswers(call.Host, o.Name)
		if err != nil {
			return nil, err
		}
		call.Result["msg"], call.Result["current"] = "", answers
		shown, known := answers[o.Question]
		if known {
			if same, err := o.isStored(call.Host, shown, seen[o.Question]); same || err != nil {
				return nil, err
			}
		} else if o.Question == "" {
			return nil, nil
		}
		current := map[string]string{o.Question: o.answer()}
		if answers[o.Question] = shown; known {
			answers = map[string]string{o.Question: shown}
		}
		call.Result["current"], call.Result["previous"], call.Result["diff"] = current, answers, map[string]any{}
		command := manager.Command(append([]string{"debconf-set-selections"}, manager.When(o.Unseen, "-u")...)...)
		command.Stdin = strings.NewReader(strings.Join([]string{o.Name, o.Question, o.Vtype, o.answer()}, " ") + "\n")
		return &converge.Change{
			Diffs: []converge.Diff{{Before: map[string]string{o.Question: shown}, After: current}},
			Steps: []converge.Step{converge.Command(call.Host, "", command)},
		}, nil
	}})
	return err
}

// isStored reports whether the question already has the answer. shown is what debconf-show says.
func (o *debconfOptions) isStored(h *host.Host, shown string, seen bool) (bool, error) {
	switch _, isList := o.Value.([]any); {
	case o.Vtype == "seen":
		shown = fmt.Sprint(seen)
	case o.Vtype == "boolean":
		shown = strings.ToLower(shown)
	case o.Vtype == "multiselect" && isList:
		shown = strings.Join(slices.Sorted(slices.Values(manager.Lines(strings.ReplaceAll(shown, ",", "\n")))), ", ")
	case o.Vtype == "password":
		command := manager.Command("debconf-communicate", o.Name)
		command.Stdin = strings.NewReader("GET " + o.Question + "\n")
		output, err := h.Run(command)
		if err != nil {
			return false, err
		}
		shown = strings.TrimSpace(strings.TrimPrefix(output.Stdout, "0"))
	}
	return shown == o.answer(), nil
}

func readAnswers(h *host.Host, name string) (answers map[string]string, seen map[string]bool, err error) {
	output, err := manager.Query(h, "debconf-show", name)
	answers, seen = map[string]string{}, map[string]bool{}
	for _, line := range manager.Lines(output.Stdout) {
		line, asked := strings.CutPrefix(line, "* ")
		if question, answer, found := strings.Cut(line, ":"); found {
			answers[question], seen[question] = strings.TrimSpace(answer), asked
		}
	}
	return answers, seen, err
}
