package units

import (
	"context"
	"fmt"
	"strings"

	"gopack/internal/program"
)

// HasQuadlet reports whether a scope has Podman's generator.
func HasQuadlet(scope Scope) bool { return generatorOf(scope) != "" }

func generatorOf(scope Scope) string {
	path, _ := (&Manager{Settings: Settings{Scope: scope}}).quadletGenerator()
	return path
}

// QuadletVersion returns the version of the Podman whose generator serves a scope, such as 4.9.3, or "" if there is none.
// It need not be that of the `podman` in PATH.
func QuadletVersion(ctx context.Context, scope Scope) (string, error) {
	generator := generatorOf(scope)
	if generator == "" {
		return "", nil
	}
	output, err := program.Command{Argv: []string{generator, "-version"}, Timeout: answerPatience}.Run(ctx)
	if strings.Contains(output.Stderr, "flag provided but not defined") {
		// Only the first generator lacks the flag.
		return "4.4", nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot learn the version of Quadlet: %w", err)
	}
	return strings.TrimSpace(output.Stdout), nil
}
