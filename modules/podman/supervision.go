package podman

import (
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/replace"
	"gopack/internal/units"
)

// unitLabel is the label in which Podman notes the service that made a container.
const unitLabel = "PODMAN_SYSTEMD_UNIT"

// supervision finds, stops and starts the services that run containers and pods.
type supervision struct{ call *module.Call }

func (s supervision) withManager(work func(*units.Manager) error) error {
	manager, err := units.Open(s.call.Context, units.Settings{Scope: units.OwnScope(), Settle: replace.DefaultSettle, Warn: s.call.Warn})
	if err != nil {
		return err
	}
	defer manager.Close()
	return work(manager)
}

func (s supervision) stopUnit(name string) error {
	return s.withManager(func(manager *units.Manager) error { return manager.Run(units.Stop, name) })
}

func (s supervision) restartUnit(name string) error {
	return s.withManager(func(manager *units.Manager) error { return manager.Run(units.Restart, name) })
}

// unitStatus returns the properties of a unit that runs, or nil.
func (s supervision) unitStatus(name string) (status map[string]string) {
	_ = s.withManager(func(manager *units.Manager) error {
		unit, err := manager.Unit(name)
		if err == nil && unit.Running() {
			status = unit.Status()
		}
		return err
	})
	return status
}

// supervisorOf names the service that runs a container, and would start it again if Podman alone stopped it.
func (s supervision) supervisorOf(container gjson.Result) string {
	conmon := container.Get("State.ConmonPid").String()
	candidate := container.Get("Config.Labels." + unitLabel).Str
	if candidate == "" {
		candidate = serviceOfProcess(conmon)
	}
	if candidate == "" {
		return ""
	}
	// The service may be just the one that Ansible, or podman-restart, ran in.
	status := s.unitStatus(candidate)
	words := strings.Fields(status["ExecStart"])
	if status["MainPID"] == conmon || slices.Contains(words, container.Get("Name").Str) && strings.Contains(status["ExecStart"], "podman ") {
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
