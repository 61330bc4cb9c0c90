package podman

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/replace"
	"gopack/internal/units"
)

// unitLabel is the label in which Podman notes the service that made a container.
const unitLabel = "PODMAN_SYSTEMD_UNIT"

func (r *containerRunner) withManager(work func(*units.Manager) error) error {
	manager, err := units.Open(r.call.Context, units.Settings{Scope: units.OwnScope(), Settle: replace.DefaultSettle, Warn: r.call.Warn})
	if err != nil {
		return err
	}
	defer manager.Close()
	return work(manager)
}

func (r *containerRunner) stopUnit(name string) error {
	return r.withManager(func(manager *units.Manager) error { return manager.Run(units.Stop, name) })
}

func (r *containerRunner) restartUnit(name string) error {
	return r.withManager(func(manager *units.Manager) error { return manager.Run(units.Restart, name) })
}

// unitStatus returns the properties of a unit that runs, or nil.
func (r *containerRunner) unitStatus(name string) (status map[string]string) {
	_ = r.withManager(func(manager *units.Manager) error {
		unit, err := manager.Unit(name)
		if err == nil && unit.Running() {
			status = unit.Status()
		}
		return err
	})
	return status
}

// supervisorOf names the service that runs a container, and would start it again if Podman alone stopped it.
func (r *containerRunner) supervisorOf(container gjson.Result) string {
	conmon := container.Get("State.ConmonPid").String()
	candidate := container.Get("Config.Labels." + unitLabel).Str
	if candidate == "" {
		candidate = serviceOfProcess(conmon)
	}
	if candidate == "" {
		return ""
	}
	// The service may be just the one that Ansible, or podman-restart, ran in.
	status := r.unitStatus(candidate)
	words := strings.Fields(status["ExecStart"])
	if status["MainPID"] == conmon || slices.Contains(words, r.name) && strings.Contains(status["ExecStart"], "podman ") {
		return candidate
	}
	return ""
}

func serviceOfProcess(pid string) string {
	cgroups, _ := os.ReadFile("/proc/" + pid + "/cgroup")
	for line := range strings.Lines(string(cgroups)) {
		path := strings.TrimSuffix(strings.TrimSpace(line), "/runtime")
		if name := path[strings.LastIndexByte(path, '/')+1:]; strings.HasSuffix(name, ".service") {
			return name
		}
	}
	return ""
}

// handBack lets the service of the old container run the new one, if it would not undo the change.
func (r *containerRunner) handBack(old *replace.Container, seen *containerSurvey) error {
	generated, _ := r.result["podman_systemd"].(map[string]string)
	rewritten := generated[strings.TrimSuffix(old.Supervisor, ".service")] != "" && r.args.Sub("generate_systemd").Has("path")
	return r.withManager(func(manager *units.Manager) error {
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
