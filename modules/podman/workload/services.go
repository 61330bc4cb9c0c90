package workload

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	rollout "gopack/internal/rollout/container"
)

// Services finds, stops and starts the systemd services that run containers and pods.
type Services struct{ Call *module.Call }

func (s Services) withManager(work func(*systemd.Manager) error) error {
	manager, err := systemd.Open(s.Call.Host, systemd.Settings{Scope: systemd.OwnScope(s.Call.Host), Settle: rollout.DefaultSettle, Warn: s.Call.Warn})
	if err != nil {
		return err
	}
	defer manager.Close()
	return work(manager)
}

// Stop stops a service.
func (s Services) Stop(name string) error {
	return s.withManager(func(manager *systemd.Manager) error { return manager.Run(systemd.Stop, name) })
}

// Restart restarts a service, or starts one that is stopped.
func (s Services) Restart(name string) error {
	return s.withManager(func(manager *systemd.Manager) error { return manager.Run(systemd.Restart, name) })
}

// ReloadAndStart starts a service whose file may have changed.
func (s Services) ReloadAndStart(name string) error {
	return s.withManager(func(manager *systemd.Manager) error {
		if err := manager.Reload(); err != nil {
			return err
		}
		return manager.Run(systemd.Start, name)
	})
}

// Status returns a service's properties, and whether it runs.
func (s Services) Status(name string) (status map[string]string, running bool, err error) {
	err = s.withManager(func(manager *systemd.Manager) error {
		unit, err := manager.Unit(name)
		if err == nil {
			status, running = unit.Status(), unit.Running()
		}
		return err
	})
	return status, running, err
}

// Running names the service that runs a container, or returns "". Such a service would start it again if only Podman stopped it.
func (s Services) Running(container *podman.Container) string {
	conmon := strconv.Itoa(container.State.ConmonPid)
	name := container.Config.Labels[podman.UnitLabel]
	if name == "" {
		name = s.serviceOfProcess(conmon)
	}
	if name == "" {
		return ""
	}
	// It may only be the service in which Ansible or podman-restart ran. If systemd cannot be asked, there is no service to stop.
	status, running, _ := s.Status(name)
	namesIt := slices.Contains(strings.Fields(status["ExecStart"]), container.Name) && strings.Contains(status["ExecStart"], "podman ")
	if running && (status["MainPID"] == conmon || namesIt) {
		return name
	}
	return ""
}

func (s Services) serviceOfProcess(pid string) string {
	cgroups, _ := os.ReadFile(s.Call.Host.Path("/proc/" + pid + "/cgroup"))
	for line := range strings.Lines(string(cgroups)) {
		path := strings.TrimSuffix(strings.TrimSpace(line), "/runtime")
		if name := path[strings.LastIndexByte(path, '/')+1:]; strings.HasSuffix(name, ".service") {
			return name
		}
	}
	return ""
}
