package podman

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/replace"
	"gopack/internal/units"
)

// handBack lets the service of the old container run the new one, if it would not undo the change.
func (r *containerRunner) handBack(old *replace.Container, seen *containerSurvey) error {
	generated, _ := r.result["podman_systemd"].(map[string]string)
	rewritten := generated[strings.TrimSuffix(old.Supervisor, ".service")] != "" && r.args.Sub("generate_systemd").Has("path")
	return r.systemd.withManager(func(manager *units.Manager) error {
		unit, err := manager.Unit(old.Supervisor)
		if err != nil {
			return err
		}
		status := unit.Status()
		startsByName := slices.Contains(strings.Fields(status["ExecStart"]), "start") && !strings.Contains(status["PIDFile"], old.ID)
		if !rewritten && !startsByName {
			r.call.Warn("The service %s ran the container %s and is now stopped; the new container runs without it. "+
				"Bring the unit up to date before it starts again, or it will bring back the old settings.", old.Supervisor, r.name)
			return nil
		}
		if running := r.describe(seen.container); running != nil {
			if err := r.Stop(running); err != nil {
				return err
			}
		}
		if err := manager.Reload(); err != nil {
			return err
		}
		if err := manager.Run(units.Start, old.Supervisor); err != nil {
			return fmt.Errorf("the container %s was replaced, but its service does not start: %w", r.name, err)
		}
		seen.container, err = inspectContainer(r.podman, r.name)
		return err
	})
}
