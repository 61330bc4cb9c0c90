package quadlet

import (
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/rollout/unit"
	"gopack/modules/podman/grammar"
)

// firstWithDropins is the first release whose generator reads drop-ins.
const firstWithDropins podmanRelease = 500

// fallback returns what the service runs on now, if it is to be restarted for a new image or env file.
func (s *service) fallback() *unit.Fallback {
	reasons := s.found.stale.Options()
	if !slices.Contains(reasons, "image") && !slices.Contains(reasons, "env_file") || s.before(firstWithDropins) {
		return nil
	}
	return &unit.Fallback{ImageID: s.found.container.Image, Environment: environmentOf(s.found.container)}
}

// environmentOf returns a container's variables as an env file. It leaves out secrets, and what is set anew at each start.
func environmentOf(container *podman.Container) (text []byte) {
	skipped := []string{"HOSTNAME", "NOTIFY_SOCKET", podman.UnitLabel}
	for _, given := range podman.FlagValues(container.Config.CreateCommand, "--secret") {
		if secret := grammar.ParseSecret(given); secret.AsEnv {
			skipped = append(skipped, secret.Target)
		}
	}
	for _, entry := range container.Config.Env {
		key, _, _ := strings.Cut(entry, "=")
		if !slices.Contains(skipped, key) && !strings.HasPrefix(key, "LISTEN_") && !strings.Contains(entry, "\n") {
			text = append(text, entry+"\n"...)
		}
	}
	return text
}
