package units

import (
	"fmt"
	"path"
	"strings"

	"gopack/internal/account"
	"gopack/internal/fileattr"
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
func (m *Manager) quadletRemarks(file string) (remarks []string) {
	generator, err := m.quadletGenerator()
	if err != nil {
		return []string{err.Error()}
	}
	command := program.Command{Argv: []string{generator, "-dryrun"}, Env: account.SessionEnv(), Timeout: answerPatience}
	if m.Scope != System {
		command.Argv = append(command.Argv, "-user")
	}
	// Its status tells of every file on the host.
	output, _ := command.Run(m.ctx)
	for line := range strings.Lines(output.Stderr) {
		if _, remark, _ := strings.Cut(strings.TrimSpace(line), "]: "); strings.Contains(remark, file) && !strings.HasPrefix(remark, "Loading source") {
			remarks = append(remarks, remark)
		}
	}
	return remarks
}
