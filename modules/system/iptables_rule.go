package system

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/option"
)

// ruleOptions are those that describe a rule. ruleWords turns them into arguments.
var ruleOptions = option.Table{
	{Name: "protocol", Forwarded: true, Doc: "The protocol, such as `tcp`."},
	{Name: "source", Forwarded: true, Doc: "The sender's address or network."},
	{Name: "destination", Forwarded: true, Doc: "The receiver's address or network."},
	{Name: "src_range", Forwarded: true, Doc: "A range of senders, as `FIRST-LAST`."},
	{Name: "dst_range", Forwarded: true, Doc: "A range of receivers, as `FIRST-LAST`."},
	{Name: "source_port", Forwarded: true, Doc: "The sender's port, or a range as `FIRST:LAST`."},
	{Name: "destination_port", Forwarded: true, Doc: "The receiver's port, or a range as `FIRST:LAST`."},
	{Name: "destination_ports", Type: option.List, Elements: option.Str, Default: []string{}, Forwarded: true, Doc: "Several ports or ranges of the receiver."},
	{Name: "in_interface", Forwarded: true, Doc: "The interface that the packet came in by."},
	{Name: "out_interface", Forwarded: true, Doc: "The interface that the packet leaves by."},
	{Name: "match", Type: option.List, Elements: option.Str, Default: []string{}, Forwarded: true, Doc: "Extensions to load. Those that other options need are added."},
	{Name: "tcp_flags", Type: option.Dict, Forwarded: true, Doc: "A test of the TCP flags.", Rules: []option.Rule{option.Together("flags", "flags_set")},
		Options: option.Table{
			{Name: "flags", Type: option.List, Elements: option.Str, Doc: "The flags to look at."},
			{Name: "flags_set", Type: option.List, Elements: option.Str, Doc: "Those of them that must be set."},
		}},
	{Name: "syn", Default: "ignore", Choices: []string{"ignore", "match", "negate"}, Forwarded: true, Doc: "Whether the packet must open a TCP connection, or must not."},
	{Name: "ctstate", Type: option.List, Elements: option.Str, Default: []string{}, Forwarded: true, Doc: "States of the connection, such as `ESTABLISHED`."},
	{Name: "icmp_type", Forwarded: true, Doc: "The type of an ICMP packet."},
	{Name: "fragment", Forwarded: true, Doc: "The argument of `-f`."},
	{Name: "match_set", Forwarded: true, Doc: "The name of an ipset."},
	{Name: "match_set_flags", Choices: []string{"src", "dst", "src,dst", "dst,src", "src,src", "dst,dst"}, Forwarded: true, Doc: "What to look up in `match_set`."},
	{Name: "limit", Forwarded: true, Doc: "The highest rate, such as `5/minute`."},
	{Name: "limit_burst", Forwarded: true, Doc: "How many packets pass before `limit` applies."},
	{Name: "uid_owner", Forwarded: true, Doc: "The user who sends the packet."},
	{Name: "gid_owner", Forwarded: true, Doc: "The group that sends the packet."},
	{Name: "jump", Forwarded: true, Doc: "The target, such as `ACCEPT`, or a chain."},
	{Name: "goto", Forwarded: true, Doc: "A chain to go on in, with no return."},
	{Name: "reject_with", Forwarded: true, Doc: "The answer of `REJECT`, which is then the default target."},
	{Name: "log_prefix", Forwarded: true, Doc: "The start of the messages of `LOG`, which is then the default target."},
	{Name: "log_level", Forwarded: true, Doc: "The level of those messages.",
		Choices: []string{"0", "1", "2", "3", "4", "5", "6", "7", "emerg", "alert", "crit", "error", "warning", "notice", "info", "debug"}},
	{Name: "to_source", Forwarded: true, Doc: "The new sender, for `SNAT`."},
	{Name: "to_destination", Forwarded: true, Doc: "The new receiver, for `DNAT`."},
	{Name: "to_ports", Forwarded: true, Doc: "The new port or range, for `REDIRECT` and `MASQUERADE`."},
	{Name: "gateway", Forwarded: true, Doc: "Where `TEE` sends its copy."},
	{Name: "set_dscp_mark", Forwarded: true, Doc: "The number that `DSCP` sets."},
	{Name: "set_dscp_mark_class", Forwarded: true, Doc: "The class that `DSCP` sets."},
	{Name: "set_counters", Forwarded: true, Doc: "The counters of a new rule, as `PACKETS,BYTES`."},
	{Name: "comment", Forwarded: true, Doc: "A comment, which is a part of the rule."},
}

func checkRule(args option.Args) error {
	for _, row := range ruleOptions {
		// Leaving an empty test out would make the rule match more than was meant.
		if args.Value(row.Name) == "" {
			return fmt.Errorf("%s is empty; give it a value, or leave it out", row.Name)
		}
	}
	switch {
	case args.Value("chain") == "":
		return errors.New("chain is empty; give it a value")
	case logs(args) && args.Has("jump") && args.String("jump") != "LOG":
		return errors.New("Logging options can only be used with the LOG jump target.") //nolint:staticcheck // The builtin's wording.
	case args.Has("match_set") && !args.Has("match_set_flags"):
		return errors.New("match_set needs match_set_flags")
	}
	return nil
}

func logs(args option.Args) bool { return args.Has("log_prefix") || args.Has("log_level") }

// ruleBuilder collects the arguments of one rule.
type ruleBuilder struct {
	args          option.Args
	words, loaded []string
}

// ruleWords returns the rule's arguments. iptables tells two rules apart by the order of their extensions,
// so this keeps the order of the Python module, and finds the rules that it has made.
func ruleWords(args option.Args, program string) []string {
	b := &ruleBuilder{args: args}
	b.test("-p", "protocol")
	b.test("-s", "source")
	b.test("-d", "destination")
	for _, extension := range args.Strings("match") {
		b.words, b.loaded = append(b.words, "-m", extension), append(b.loaded, extension)
	}
	if flags := args.Sub("tcp_flags"); flags.Has("flags") {
		b.words = append(b.words, "--tcp-flags", strings.Join(flags.Strings("flags"), ","), strings.Join(flags.Strings("flags_set"), ","))
	}
	if b.text("-j", "jump"); !args.Has("jump") && logs(args) {
		b.words = append(b.words, "-j", "LOG")
	}
	if strings.EqualFold(args.String("jump"), "TEE") {
		b.text("--gateway", "gateway")
	}
	b.text("--log-prefix", "log_prefix")
	b.text("--log-level", "log_level")
	b.text("--to-destination", "to_destination")
	b.list("multiport", "--dports", "destination_ports")
	b.text("--to-source", "to_source")
	b.text("-g", "goto")
	b.test("-i", "in_interface")
	b.test("-o", "out_interface")
	b.test("-f", "fragment")
	b.text("-c", "set_counters")
	b.test("--source-port", "source_port")
	b.test("--destination-port", "destination_port")
	b.text("--to-ports", "to_ports")
	b.text("--set-dscp", "set_dscp_mark")
	b.text("--set-dscp-class", "set_dscp_mark_class")
	b.words = append(b.words, map[string][]string{"match": {"--syn"}, "negate": {"!", "--syn"}}[args.String("syn")]...)
	if slices.Contains(b.loaded, "state") && !slices.Contains(b.loaded, "conntrack") {
		b.list("state", "--state", "ctstate")
	} else {
		b.list("conntrack", "--ctstate", "ctstate")
	}
	b.extensionTest("iprange", "--src-range", "src_range")
	b.extensionTest("iprange", "--dst-range", "dst_range")
	if b.extensionTest("set", "--match-set", "match_set"); args.Has("match_set") {
		b.words = append(b.words, args.String("match_set_flags"))
	}
	b.extensionTest("limit", "--limit", "limit")
	b.extensionTest("limit", "--limit-burst", "limit_burst")
	b.extensionTest("owner", "--uid-owner", "uid_owner")
	b.extensionTest("owner", "--gid-owner", "gid_owner")
	if args.Has("reject_with") && !args.Has("jump") {
		b.words = append(b.words, "-j", "REJECT")
	}
	b.text("--reject-with", "reject_with")
	b.test(map[string]string{"iptables": "--icmp-type", "ip6tables": "--icmpv6-type"}[program], "icmp_type")
	if args.Has("comment") {
		b.load("comment")
		b.text("--comment", "comment")
	}
	return b.words
}

// text adds an option's value as it is.
func (b *ruleBuilder) text(flag, name string) {
	if b.args.Has(name) {
		b.words = append(b.words, flag, b.args.String(name))
	}
}

// test adds an option that a leading `!` turns around.
func (b *ruleBuilder) test(flag, name string) {
	if text, negated := strings.CutPrefix(b.args.String(name), "!"); negated {
		b.words = append(b.words, "!", flag, strings.TrimSpace(text))
	} else {
		b.text(flag, name)
	}
}

func (b *ruleBuilder) extensionTest(extension, flag, name string) {
	if b.args.Has(name) {
		b.load(extension)
		b.test(flag, name)
	}
}

func (b *ruleBuilder) list(extension, flag, name string) {
	if items := b.args.Strings(name); len(items) > 0 {
		b.load(extension)
		b.words = append(b.words, flag, strings.Join(items, ","))
	}
}

func (b *ruleBuilder) load(extension string) {
	if !slices.Contains(b.loaded, extension) {
		b.words, b.loaded = append(b.words, "-m", extension), append(b.loaded, extension)
	}
}
