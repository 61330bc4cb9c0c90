package podman

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// quadletSections is what a file says: the lines of each section that has any.
type quadletSections map[string][]string

// readQuadlet leaves out what neither Quadlet nor systemd heeds: comments, blank lines, and blanks and CRs around a line.
func readQuadlet(text string) quadletSections {
	sections := quadletSections{}
	var section string
	continued := false
	for line := range strings.Lines(text) {
		switch line = strings.Trim(line, " \t\r\n"); {
		case strings.HasPrefix(line, "#"), strings.HasPrefix(line, ";"):
			continue
		case continued:
			sections[section][len(sections[section])-1] += "\n" + line
		case strings.HasPrefix(line, "["):
			section = line
			continue
		case line != "":
			sections[section] = append(sections[section], line)
		}
		continued = strings.HasSuffix(line, `\`)
	}
	return sections
}

func (s quadletSections) equal(other quadletSections) bool {
	return maps.EqualFunc(s, other, slices.Equal)
}

func keyOfLine(line string) string {
	key, _, _ := strings.Cut(line, "=")
	return strings.TrimSpace(key)
}

func opensSection(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "[") }

// alsoServiceKeys are keys of a main section that systemd's [Service] has too, with another meaning.
var alsoServiceKeys = []string{"Environment", "EnvironmentFile", "Group", "ReloadSignal", "Type", "User"}

// quadletTail is what follows the options' own lines: the restart policy and `quadlet_options`.
type quadletTail struct {
	kind   quadletKind
	asPeer bool
	policy string
	custom []string
}

func (q *quadletText) tail() quadletTail {
	tail := quadletTail{kind: q.kind, asPeer: q.asPeer, custom: q.args.Strings("quadlet_options")}
	if q.kind.restarts {
		tail.policy = strings.Replace(q.args.String("restart_policy"), "unless-stopped", "always", 1)
	}
	return tail
}

// opensService reports whether the restart policy opens the [Service] section, as `quadlet_options` do not.
func (t quadletTail) opensService() bool {
	return t.policy != "" && !strings.Contains(strings.Join(t.custom, "\n"), "[Service]")
}

// endsWithService reports whether the restart policy must follow a [Service] section of `quadlet_options`.
func (t quadletTail) endsWithService() bool {
	return t.policy != "" && !t.opensService() && !strings.Contains("\n"+strings.Join(t.custom, "\n"), "\nRestart=")
}

// service spells the restart policy as systemd takes it.
func (t quadletTail) service() []string {
	restart, retries, limited := strings.Cut(strings.Replace(t.policy, "never", "no", 1), ":")
	lines := []string{"", "[Service]", "Restart=" + restart}
	if limited {
		lines = append(lines, "StartLimitBurst="+retries)
	}
	return lines
}

// peersService is the restart policy as the peer spells it.
func (t quadletTail) peersService() []string {
	if !t.opensService() {
		return nil
	}
	return []string{"", "[Service]", "Restart=" + t.policy}
}

// aroundService puts the restart policy's section between two groups of lines, or else after them.
func (t quadletTail) aroundService(before, after []string) []string {
	switch {
	case t.opensService():
		return slices.Concat(before, t.service(), after)
	case t.endsWithService():
		return slices.Concat(before, after, t.service())
	}
	return slices.Concat(before, after)
}

// ours puts each line of `quadlet_options` where it has an effect. It also returns the keys that could be meant either way.
func (t quadletTail) ours() (lines, unclear []string) {
	var main, service, rest []string
	var section string
	target, continued := &main, false
	for _, item := range t.custom {
		// A line that shares its item with a header stays under that header.
		underHeader := false
		for line := range strings.SplitSeq(item, "\n") {
			key := keyOfLine(line)
			isQuadlets, isShared := t.kind.since(key) != 0, slices.Contains(alsoServiceKeys, key)
			switch {
			case continued:
			case opensSection(line):
				section, underHeader, target = strings.TrimSpace(line), true, &rest
			case section != "":
				target = &rest
				if !underHeader && isQuadlets && (section == "[Install]" || section == "[Unit]" || (section == "[Service]" && !isShared)) {
					target = &main
				}
			case key == "":
			case !t.opensService(), isQuadlets && (!isShared || t.asPeer):
				target = &main
			default:
				target = &service
				if isQuadlets && !slices.Contains(unclear, key) {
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
func (t quadletTail) firstRelease() []string { return t.aroundService(nil, t.custom) }

// olderPeer is the tail of containers.podman 1.19, which does the same.
func (t quadletTail) olderPeer() []string { return slices.Concat(t.peersService(), t.custom) }

// peer is the tail of containers.podman 1.20, where every item that opens no section goes in the main one.
func (t quadletTail) peer() []string {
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

// departures names the options for which another tail does not say what ours does.
func (t quadletTail) departures(other []string) (options []string) {
	split := func(lines []string) (policy []string, others quadletSections) {
		others = readQuadlet(joinLines([]string{t.kind.section()}, lines))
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
func (q *quadletText) ourTail() []string {
	tail := q.tail()
	if !isBareWord(tail.policy) {
		q.err = fmt.Errorf("restart_policy %q is not a restart policy", tail.policy)
	}
	lines, unclear := tail.ours()
	if len(unclear) > 0 {
		q.warnings = append(q.warnings, fmt.Sprintf("With restart_policy, %s of quadlet_options stands in [Service], where it is for systemd "+
			"and not for the %s. Put the line %s or [Service] before it to say which you mean.", strings.Join(unclear, " and "), q.kind.name, q.kind.section()))
	}
	return lines
}

func joinLines(groups ...[]string) string {
	return strings.Join(slices.Concat(groups...), "\n") + "\n"
}

// unitSubstance is a unit file without its comment lines, and whatever its line endings.
func unitSubstance(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	return strings.TrimRight(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") }), "\n"), "\n")
}
