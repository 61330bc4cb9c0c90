package debian

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/modules/packages/manager"
)

// policy is what apt's lists offer of one package.
type policy struct {
	// candidate is the version that apt would install, or empty.
	candidate string
	// versions has the newest first. A virtual package has none.
	versions []string
	// source is the first list that has the installed version.
	source string
}

// aptCache runs apt-cache so that it takes a name as it stands. It would otherwise try an unknown name as a pattern.
func aptCache(h *host.Host, arguments ...string) (string, error) {
	output, err := manager.Query(h, slices.Concat([]string{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true"}, arguments)...)
	if err != nil {
		return "", fmt.Errorf("cannot read apt's lists: %w", err)
	}
	return output.Stdout, nil
}

// readPolicies returns the policy of each name that apt knows. It does not start the resolver.
func readPolicies(h *host.Host, release string, names []string) (map[string]*policy, error) {
	policies := map[string]*policy{}
	if len(names) == 0 {
		return policies, nil
	}
	output, err := aptCache(h, slices.Concat(manager.When(release != "", "-t", release), []string{"policy", "--"}, names)...)
	current, installed := &policy{}, false
	for line := range strings.Lines(output) {
		switch words := strings.Fields(line); {
		case len(words) == 1 && line[0] != ' ':
			current = &policy{}
			policies[strings.TrimSuffix(words[0], ":")] = current
		case len(words) < 2:
		case words[0] == "Candidate:" && words[1] != "(none)":
			current.candidate = words[1]
		case words[0] == "***":
			current.versions, installed = append(current.versions, words[1]), true
		case strings.HasPrefix(line, "     ") && line[5] != ' ':
			current.versions, installed = append(current.versions, words[0]), false
		case installed:
			current.source, installed = strings.Join(words[1:], " "), false
		}
	}
	return policies, err
}

// isProvided reports whether any package provides the name. apt also knows names that are only depended on.
func isProvided(h *host.Host, name string) (bool, error) {
	output, err := aptCache(h, "showpkg", "--", name)
	_, providers, _ := strings.Cut(output, "Reverse Provides:")
	return strings.TrimSpace(providers) != "", err
}

// Origins returns, for each installed package, the Origin of the repository that offers its version.
func Origins(h *host.Host, names []string) (map[string]string, error) {
	lists, err := aptCache(h, "policy")
	if err != nil {
		return nil, err
	}
	bySource, source := map[string]string{}, ""
	for _, line := range manager.Lines(lists) {
		first, rest, _ := strings.Cut(line, " ")
		if first != "release" {
			source = rest
			continue
		}
		for field := range strings.SplitSeq(rest, ",") {
			if origin, found := strings.CutPrefix(field, "o="); found {
				bySource[source] = origin
			}
		}
	}
	policies, err := readPolicies(h, "", names)
	origins := map[string]string{}
	for name, p := range policies {
		origins[name] = bySource[p.source]
	}
	return origins, err
}
