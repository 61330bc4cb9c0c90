package quadlet

import (
	"fmt"
	"slices"
	"strings"
)

// alsoServiceKeys are keys of a main section that systemd's [Service] has too, with another meaning.
var alsoServiceKeys = []string{"Environment", "EnvironmentFile", "Group", "ReloadSignal", "Type", "User"}

// fileTail is what follows the options' own lines: the restart policy and `quadlet_options`.
type fileTail struct {
	kind   Kind
	asPeer bool
	policy string
	custom []string
}

func (r *renderer) tail() fileTail {
	tail := fileTail{kind: r.kind, asPeer: r.asPeer, custom: r.options.QuadletOptions}
	if r.kind.restarts {
		tail.policy = strings.Replace(r.options.RestartPolicy, "unless-stopped", "always", 1)
	}
	return tail
}

// opensService reports whether the restart policy needs its own [Service] section, because `quadlet_options` has none.
func (t fileTail) opensService() bool {
	return t.policy != "" && !strings.Contains(strings.Join(t.custom, "\n"), "[Service]")
}

// endsWithService reports whether the restart policy must follow a [Service] section of `quadlet_options`.
func (t fileTail) endsWithService() bool {
	return t.policy != "" && !t.opensService() && !strings.Contains("\n"+strings.Join(t.custom, "\n"), "\nRestart=")
}

// service returns the restart policy in systemd's words.
func (t fileTail) service() []string {
	restart, retries, limited := strings.Cut(strings.Replace(t.policy, "never", "no", 1), ":")
	lines := []string{"", "[Service]", "Restart=" + restart}
	if limited {
		lines = append(lines, "StartLimitBurst="+retries)
	}
	return lines
}

// peersService is the restart policy as the peer spells it.
func (t fileTail) peersService() []string {
	if !t.opensService() {
		return nil
	}
	return []string{"", "[Service]", "Restart=" + t.policy}
}

// aroundService puts the restart policy between two groups of lines. If they have a [Service] section, it goes after them.
func (t fileTail) aroundService(before, after []string) []string {
	switch {
	case t.opensService():
		return slices.Concat(before, t.service(), after)
	case t.endsWithService():
		return slices.Concat(before, after, t.service())
	}
	return slices.Concat(before, after)
}

// ours puts each line of `quadlet_options` where it has an effect. It also returns the keys
// that could be meant for Quadlet or for systemd.
func (t fileTail) ours() (lines, unclear []string) {
	var main, service, rest []string
	var section string
	target, continued := &main, false
	for _, item := range t.custom {
		// If an item holds a section's header and further lines, those lines stay in that section.
		underHeader := false
		for line := range strings.SplitSeq(item, "\n") {
			key := keyOfLine(line)
			isQuadletKey, isShared := t.kind.since(key) != 0, slices.Contains(alsoServiceKeys, key)
			switch {
			case continued:
			case opensSection(line):
				section, underHeader, target = strings.TrimSpace(line), true, &rest
			case section != "":
				target = &rest
				if !underHeader && isQuadletKey && (section == "[Install]" || section == "[Unit]" || (section == "[Service]" && !isShared)) {
					target = &main
				}
			case key == "":
			case !t.opensService(), isQuadletKey && (!isShared || t.asPeer):
				target = &main
			default:
				target = &service
				if isQuadletKey && !slices.Contains(unclear, key) {
					unclear = append(unclear, key)
				}
			}
			*target = append(*target, line)
			continued = strings.HasSuffix(strings.TrimSpace(line), `\`)
		}
	}
	return t.aroundService(main, append(service, afterBlankLine(rest)...)), unclear
}

func afterBlankLine(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{""}, lines...)
}

// firstRelease is the tail of our first release, which left `quadlet_options` in order after the restart policy.
func (t fileTail) firstRelease() []string { return t.aroundService(nil, t.custom) }

// olderPeer is the tail of containers.podman 1.19, which does the same.
func (t fileTail) olderPeer() []string { return slices.Concat(t.peersService(), t.custom) }

// peer is the tail of containers.podman 1.20, where every item that opens no section goes in the main one.
func (t fileTail) peer() []string {
	var main, sections []string
	for _, item := range t.custom {
		if opensSection(item) {
			sections = append(sections, item)
		} else {
			main = append(main, item)
		}
	}
	return slices.Concat(main, t.peersService(), afterBlankLine(sections))
}

// inexact names the options that have another meaning in the other tail than in ours.
func (t fileTail) inexact(other []string) (options []string) {
	split := func(lines []string) (policy []string, others sections) {
		others = parse(joinLines([]string{t.kind.section()}, lines))
		others["[Service]"] = slices.DeleteFunc(others["[Service]"], func(line string) bool {
			isPolicy := t.policy != "" && (keyOfLine(line) == "Restart" || keyOfLine(line) == "StartLimitBurst")
			if isPolicy {
				policy = append(policy, line)
			}
			return isPolicy
		})
		return policy, others
	}
	ours, _ := t.ours()
	ourPolicy, ourOthers := split(ours)
	policy, others := split(other)
	if !slices.Equal(ourPolicy, policy) {
		options = append(options, "restart_policy")
	}
	if !ourOthers.equal(others) {
		options = append(options, "quadlet_options")
	}
	return options
}

// ourTail checks the restart policy, and warns of lines whose section is a guess.
func (r *renderer) ourTail() []string {
	tail := r.tail()
	if !isBareWord(tail.policy) {
		r.err = fmt.Errorf("restart_policy %q is not a restart policy", tail.policy)
	}
	lines, unclear := tail.ours()
	if len(unclear) > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("With restart_policy, %s of quadlet_options stands in [Service], where it is for systemd "+
			"and not for the %s. Put the line %s or [Service] before it to say which you mean.", strings.Join(unclear, " and "), r.kind.name, r.kind.section()))
	}
	return lines
}
