package system

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Iptables stands in for ansible.builtin.iptables.
var Iptables = &module.Module{
	Name: "iptables", Peers: []string{"ansible.builtin.iptables"}, InterpreterOnly: true,
	Summary: "Keep a rule, a chain or a policy in the running firewall",
	Description: []string{
		"Runs the host's `iptables` and `ip6tables`. It does not save the rules for the next boot.",
		"A `!` at the start of an address, port, protocol, interface or owner turns that test around.",
	},
	Options: slices.Concat(option.Table{
		{Name: "table", Default: "filter", Choices: []string{"filter", "nat", "mangle", "raw", "security"}, Doc: "The table."},
		{Name: "chain", Doc: "The chain. Only `flush` does without one."},
		stateOption("Whether the rule exists. If the task describes no rule, whether the chain exists."),
		{Name: "action", Default: "append", Choices: []string{"append", "insert"}, Doc: "Whether a new rule goes last or first."},
		{Name: "rule_num", Doc: "With `action: insert`, the position of a new rule."},
		{Name: "ip_version", Default: "ipv4", Choices: []string{"ipv4", "ipv6", "both"}, Doc: "Which firewall to change."},
		{Name: "flush", Type: option.Bool, Default: false, Doc: "Remove all rules of the chain, or of the table. No rule is added."},
		{Name: "policy", Choices: []string{"ACCEPT", "DROP", "QUEUE", "RETURN"}, Doc: "Set the policy of a built-in chain. No rule is added."},
		{Name: "chain_management", Type: option.Bool, Default: false, Doc: "Create or delete the chain, if the task describes no rule."},
		{Name: "wait", Doc: "Seconds to wait for another program's lock on the firewall."},
		{Name: "numeric", Type: option.Bool, Default: false, Forwarded: true, Doc: "Names are never looked up, whatever this says."},
	}, ruleOptions),
	Rules: []option.Rule{
		option.Exclusive("set_dscp_mark", "set_dscp_mark_class"), option.Exclusive("flush", "policy"),
		option.Needs("set_dscp_mark", "jump"), option.Needs("set_dscp_mark_class", "jump"),
		option.NeedsIf("jump", "TEE", "gateway"), option.NeedsIf("jump", "tee", "gateway"), option.NeedsIf("flush", false, "chain"),
	},
	Examples: `
- name: Let the web in
  ansible.builtin.iptables:
    chain: INPUT
    protocol: tcp
    destination_ports: ["80", "443"]
    jump: ACCEPT
    comment: web
`,
	Returns: []module.Return{
		{Name: "rule", Type: option.Str, Doc: "The rule, as arguments of `iptables`."},
		{Name: "table", Type: option.Str, Doc: "The `table` option."},
		{Name: "chain", Type: option.Str, Doc: "The `chain` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "ip_version", Type: option.Str, Doc: "The `ip_version` option."},
		{Name: "flush", Type: option.Bool, Doc: "The `flush` option."},
		{Name: "chain_management", Type: option.Bool, Doc: "The `chain_management` option."},
		{Name: "wait", Type: option.Str, Doc: "The `wait` option."},
	},
	Logic: module.Converges(manageIptables),
}

type iptablesTask struct {
	Table, State, Action, RuleNum, IPVersion, Policy, Wait string
	Chain                                                  *string
	Flush, ChainManagement                                 bool

	call *module.Call
}

func manageIptables(call *module.Call, t *iptablesTask) error {
	t.call = call
	programs := map[string][]string{"ipv4": {"iptables"}, "ipv6": {"ip6tables"}, "both": {"iptables", "ip6tables"}}[t.IPVersion]
	if err := cmp.Or(checkRule(call.Args), call.Require(programs...)); err != nil {
		return err
	}
	for _, name := range []string{"table", "chain", "state", "ip_version", "flush", "chain_management", "wait"} {
		call.Result[name] = call.Args.Value(name)
	}
	call.Result["rule"] = strings.Join(ruleWords(call.Args, programs[0]), " ")
	_, err := call.Converge(converge.Resource{Kind: "firewall", Scope: "iptables", Plan: func() (*converge.Change, error) {
		change := &converge.Change{}
		for _, program := range programs {
			argv, err := t.plan(program)
			if err != nil {
				return nil, err
			}
			if argv != nil {
				change.Add("", func() error { return t.apply(argv) })
			}
		}
		return change, nil
	}})
	return err
}

// plan returns the command that one firewall needs, or nil.
func (t *iptablesTask) plan(program string) (argv []string, err error) {
	rule := ruleWords(t.call.Args, program)
	if len(rule) > 0 && !t.Flush && t.Policy == "" {
		return t.planRule(program, rule)
	}
	listed, exists, err := t.ask(t.argv(program, "-S"))
	switch present := t.State == "present"; {
	case err != nil:
		return nil, err
	case !exists && (t.Flush || t.Policy != ""):
		return nil, t.failure(program, listed)
	case t.Flush && strings.Contains("\n"+listed.Stdout, "\n-A "):
		return t.argv(program, "-F"), nil
	case t.Flush:
	case t.Policy != "":
		first, _, _ := strings.Cut(listed.Stdout, "\n")
		policy, builtIn := strings.CutPrefix(first, "-P "+*t.Chain+" ")
		if !builtIn {
			return nil, fmt.Errorf("Can't detect current policy: %s is not a built-in chain", *t.Chain) //nolint:staticcheck // The builtin's wording.
		} else if strings.TrimSpace(policy) != t.Policy {
			return t.argv(program, "-P", t.Policy), nil
		}
	case exists == present:
	case !t.ChainManagement:
		t.call.Warn("The chain %s is left as it is. Set chain_management to create or delete it.", *t.Chain)
	case present:
		return t.argv(program, "-N"), nil
	default:
		return t.argv(program, "-X"), nil
	}
	return nil, nil
}

func (t *iptablesTask) planRule(program string, rule []string) (argv []string, err error) {
	_, exists, err := t.ask(t.argv(program, "-C", rule...))
	switch {
	case err != nil || exists == (t.State == "present"):
		return nil, err
	case exists:
		return t.argv(program, "-D", rule...), nil
	case t.Action == "append":
		return t.argv(program, "-A", rule...), nil
	case t.RuleNum != "":
		rule = slices.Insert(rule, 0, t.RuleNum)
	}
	return t.argv(program, "-I", rule...), nil
}

func (t *iptablesTask) argv(program, verb string, words ...string) []string {
	argv := []string{program, "-t", t.Table}
	if t.Wait != "" {
		argv = append(argv, "-w", t.Wait)
	}
	if argv = append(argv, verb); t.Chain != nil {
		argv = append(argv, *t.Chain)
	}
	return append(argv, words...)
}

// ask runs a query. The statuses 1 and 2 mean that the rule, its chain or its target is missing.
// Higher ones mean that the firewall could not be read, for lack of rights or because it is locked.
func (t *iptablesTask) ask(argv []string) (output host.Output, yes bool, err error) {
	output, err = t.call.Host.Run(command(argv...))
	if exited(err) && (output.Status == 1 || output.Status == 2) {
		return output, false, nil
	} else if exited(err) {
		err = t.failure(argv[0], output)
	}
	return output, err == nil, err
}

func (t *iptablesTask) apply(argv []string) error {
	output, err := t.call.Host.Run(changing(argv...))
	if exited(err) {
		return t.failure(argv[0], output)
	}
	return err
}

func (t *iptablesTask) failure(program string, output host.Output) error {
	t.call.Result["rc"], t.call.Result["stdout"], t.call.Result["stderr"] = output.Status, output.Stdout, output.Stderr
	return &host.ExitError{Program: program, Output: output}
}
