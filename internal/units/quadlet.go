package units

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
	"gopack/internal/program"
)

// quadletKind returns the section of a Quadlet file, and what its service's name adds to its own.
func quadletKind(file string) (section, suffix string, isQuadlet bool) {
	switch kind := strings.TrimPrefix(path.Ext(file), "."); kind {
	case "container", "kube":
		return strings.ToUpper(kind[:1]) + kind[1:], "", true
	case "pod", "network", "volume", "image", "build", "artifact":
		return strings.ToUpper(kind[:1]) + kind[1:], "-" + kind, true
	}
	return "", "", false
}

// ServiceOf returns the unit that a file with this name and text makes: itself, unless it is a Quadlet.
func ServiceOf(file, text string) string {
	section, suffix, isQuadlet := quadletKind(file)
	if !isQuadlet {
		return file
	}
	if names := assignments(text, section, "ServiceName"); len(names) > 0 {
		return strings.TrimSuffix(strings.Trim(names[len(names)-1], `"`), ".service") + ".service"
	}
	if base, instance, found := strings.Cut(stem(file), "@"); found {
		return base + suffix + "@" + instance + ".service"
	}
	return stem(file) + suffix + ".service"
}

// quadletGenerator returns the path of Podman's generator for this scope.
func (m *Manager) quadletGenerator() (string, error) {
	kind := "user"
	if m.Scope == System {
		kind = "system"
	}
	for _, prefix := range []string{"/run", "/etc", "/usr/local/lib", "/usr/lib", "/lib"} {
		if path := fmt.Sprintf("%s/systemd/%s-generators/podman-%[2]s-generator", prefix, kind); fileattr.Taken(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("systemd has no podman-%s-generator: Quadlet files need Podman 4.4 or later", kind)
}

// quadletRemarks returns what the generator says of one file.
func (m *Manager) quadletRemarks(file string) []string {
	generator, err := m.quadletGenerator()
	if err != nil {
		return []string{err.Error()}
	}
	command := program.Command{Argv: []string{generator, "-dryrun"}, Env: thehost.TODO().SessionEnv(), Timeout: answerPatience}
	if m.Scope != System {
		command.Argv = append(command.Argv, "-user")
	}
	// Its status tells of every file on the host.
	output, _ := command.Run(m.ctx)
	return remarksOn(file, output.Stderr)
}

// logPrefix begins each message of the generator. Podman 4 puts all errors in one message, a line for each.
var logPrefix = regexp.MustCompile(`^quadlet-generator\[\d+\]: `)

// remarksOn picks the lines about one file from the generator's log. If there are none, it gives the lines about
// files that cannot be parsed, since one such file can make the generator drop all the others in its folder.
func remarksOn(file, log string) []string {
	namesFile := regexp.MustCompile(`(^|[\s"'/])` + regexp.QuoteMeta(file) + `($|[\s"':,]|\.d/)`)
	var own, unparsed []string
	for line := range strings.Lines(log) {
		switch remark := logPrefix.ReplaceAllString(strings.TrimSpace(line), ""); {
		case strings.HasPrefix(remark, "Loading source"):
		case namesFile.MatchString(remark):
			own = append(own, remark)
		case strings.HasPrefix(remark, "error loading"):
			unparsed = append(unparsed, remark)
		}
	}
	if len(own) == 0 {
		return unparsed
	}
	return own
}

// checkQuadletDropins refuses drop-ins that the generator would pass over in silence, as it does before Podman 5.
func (m *Manager) checkQuadletDropins(generator, service string) error {
	output, err := program.Command{Argv: []string{generator, "-version"}, Timeout: answerPatience}.Run(m.ctx)
	version := strings.TrimSpace(output.Stdout)
	switch {
	case strings.Contains(output.Stderr, "flag provided but not defined"):
		// The first generators lack this flag.
		version = "4"
	case err != nil:
		return fmt.Errorf("cannot learn the version of Quadlet: %w", err)
	case !strings.HasPrefix(version, "4."):
		return nil
	}
	return fmt.Errorf("drop-ins for a Quadlet need Podman 5 or later, and this host's Quadlet is that of Podman %s; "+
		"put their lines in `content`, or give systemd's own keys as drop-ins of %s", version, service)
}
