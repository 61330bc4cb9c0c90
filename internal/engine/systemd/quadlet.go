package systemd

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// quadletKind returns the section of a Quadlet file, and the suffix in its service's name.
func quadletKind(file string) (section, suffix string, isQuadlet bool) {
	switch kind := strings.TrimPrefix(path.Ext(file), "."); kind {
	case "container", "kube":
		return capitalized(kind), "", true
	case "pod", "network", "volume", "image", "build", "artifact":
		return capitalized(kind), "-" + kind, true
	}
	return "", "", false
}

// IsQuadlet reports whether a file's name is that of a Quadlet, such as web.container.
func IsQuadlet(file string) bool {
	_, _, isQuadlet := quadletKind(file)
	return isQuadlet
}

// ServiceOf returns the unit that a file with this name and text makes. Unless it is a Quadlet, that is the file's name.
func ServiceOf(file, text string) string {
	section, suffix, isQuadlet := quadletKind(file)
	if !isQuadlet {
		return file
	}
	if names := Assignments(text, section, "ServiceName"); len(names) > 0 {
		return strings.TrimSuffix(strings.Trim(names[len(names)-1], `"`), ".service") + ".service"
	}
	if base, instance, found := strings.Cut(Stem(file), "@"); found {
		return base + suffix + "@" + instance + ".service"
	}
	return Stem(file) + suffix + ".service"
}

// quadletGenerator returns the path of Podman's generator for a scope, or "".
func quadletGenerator(h *host.Host, scope Scope) string {
	for _, prefix := range searchPrefixes {
		if path := h.Path(fmt.Sprintf("%s/systemd/%s-generators/podman-%[2]s-generator", prefix, scope.Kind())); fileattr.Taken(path) {
			return path
		}
	}
	return ""
}

// HasQuadlet reports whether a scope has Podman's generator.
func HasQuadlet(h *host.Host, scope Scope) bool { return quadletGenerator(h, scope) != "" }

// QuadletVersion returns the version of a scope's generator, such as 4.9.3, or "" if there is none.
// It may differ from the version of the `podman` in PATH.
func QuadletVersion(h *host.Host, scope Scope) (string, error) {
	generator := quadletGenerator(h, scope)
	if generator == "" {
		return "", nil
	}
	output, err := h.Run(host.Command{Argv: []string{generator, "-version"}, Timeout: answerTimeout})
	if strings.Contains(output.Stderr, "flag provided but not defined") {
		// Only the first generator lacks the flag.
		return "4.4", nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot learn the version of Quadlet: %w", err)
	}
	return strings.TrimSpace(output.Stdout), nil
}

// QuadletMessages returns what the generator says about one file.
func (m *Manager) QuadletMessages(file string) []string {
	command := host.Command{Argv: []string{quadletGenerator(m.Host, m.Scope), "-dryrun"}, Env: m.Host.SessionEnv(), Timeout: answerTimeout}
	if m.Scope != System {
		command.Argv = append(command.Argv, "-user")
	}
	// The exit status is ignored, because any file on the host can make it fail.
	output, _ := m.Host.Run(command)
	return messagesAbout(file, output.Stderr)
}

// logPrefix begins each message of the generator. Podman 4 puts all errors in one message, a line for each.
var logPrefix = regexp.MustCompile(`^quadlet-generator\[\d+\]: `)

// messagesAbout picks the lines about one file from the generator's log. If there are none, it gives the lines about
// files that cannot be parsed, since one such file can make the generator drop all the others in its folder.
func messagesAbout(file, log string) []string {
	namesFile := regexp.MustCompile(`(^|[\s"'/])` + regexp.QuoteMeta(file) + `($|[\s"':,]|\.d/)`)
	var own, unparsed []string
	for line := range strings.Lines(log) {
		switch message := logPrefix.ReplaceAllString(strings.TrimSpace(line), ""); {
		case strings.HasPrefix(message, "Loading source"):
		case namesFile.MatchString(message):
			own = append(own, message)
		case strings.HasPrefix(message, "error loading"):
			unparsed = append(unparsed, message)
		}
	}
	if len(own) == 0 {
		return unparsed
	}
	return own
}
