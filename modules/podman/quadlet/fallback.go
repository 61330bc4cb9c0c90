package quadlet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
	"gopack/modules/podman/grammar"
)

// A service may fail because its image or its env file has changed. Putting back the Quadlet file does not mend that.
// So the service is started once with a drop-in that names the old container's image and environment.

// fallbackLabel marks a container that was started in this way, so that the next run tries again.
const fallbackLabel = "gopack.fallback"

func (s *service) fallbackPath() string { return filepath.Join(s.path+".d", "zz-gopack-fallback.conf") }

// fallBack adds to the failure whether the service runs again.
func (s *service) fallBack(failure error) error {
	if reasons := s.found.stale.Options(); !slices.Contains(reasons, "image") && !slices.Contains(reasons, "env_file") {
		return failure
	}
	if _, err := s.call.Converge(s.target.Resource(s.planFallback)); err != nil {
		return fmt.Errorf("%w\nIt could not be started on its former image and environment either: %w", failure, err)
	}
	return fmt.Errorf("%w\nThe service runs on its former image and environment, until it next restarts", failure)
}

func (s *service) planFallback() (*converge.Change, error) {
	current, err := file.Read(s.path)
	if err != nil {
		return nil, err
	}
	envPath := s.fallbackPath() + ".env"
	lines := []string{"[Container]", "Label=" + fallbackLabel + "=true", "EnvironmentFile=", "Pull=never"}
	if id := s.found.container.Image; id != "" {
		lines = append(lines, "Image=sha256:"+id)
	}
	// The values go in a file, because those of an env file must stay off the command line.
	lines = append(lines, "EnvironmentFile="+quoteWord(expandNothing.escape(envPath)))

	change := &converge.Change{}
	for _, f := range []file.File{
		{Path: s.fallbackPath(), Content: []byte(joinLines(lines))},
		{Path: envPath, Content: environmentOf(s.found.container)},
	} {
		f.Perm, f.DirPerm = 0o600, 0o755
		writing, err := f.Plan(s.call.Host)
		if err != nil {
			return nil, err
		}
		change.Steps = append(change.Steps, writing.Steps...)
	}
	change.Add("", func() error {
		name := systemd.ServiceOf(s.filename, string(current.Content))
		err := s.systemd.Reload()
		if err == nil {
			s.systemd.ResetFailed(name)
			err = s.systemd.Run(systemd.Restart, name)
		}
		// The drop-in is only for this one start, whether it worked or not.
		return errors.Join(err, s.removeFallback())
	})
	return change, nil
}

// environmentOf returns a container's variables as an env file. It leaves out secrets, and what is set anew at each start.
func environmentOf(container *podman.Container) (text []byte) {
	skipped := []string{"HOSTNAME", "NOTIFY_SOCKET", podman.UnitLabel}
	if command, err := grammar.Parse(container.Config.CreateCommand); err == nil {
		for _, given := range command.Values["secret"] {
			if secret := grammar.ParseSecret(given); secret.AsEnv {
				skipped = append(skipped, secret.Target)
			}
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

// planFallbackRemoval clears the drop-in of a run that did not get to the end of its fallback.
func (s *service) planFallbackRemoval() []converge.Step {
	if !fileattr.Taken(s.fallbackPath()) {
		return nil
	}
	return []converge.Step{{Effect: converge.Passive, Do: s.removeFallback}}
}

func (s *service) removeFallback() error {
	_ = os.Remove(s.fallbackPath() + ".env")
	err := os.Remove(s.fallbackPath())
	// The folder stays if it holds other drop-ins.
	_ = os.Remove(filepath.Dir(s.fallbackPath()))
	return errors.Join(err, s.systemd.Reload())
}
