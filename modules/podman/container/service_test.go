package container

import (
	"testing"

	"gopack/internal/engine/systemd/systemdtest"
	"gopack/internal/moduletest"
	"gopack/modules/podman/podmantest"
)

// setUpService makes the container c, whose monitor is the main process of web.service. The service runs `podman VERB c`.
func setUpService(t *testing.T, verb string) (*moduletest.Task, *podmantest.Podman, *systemdtest.Manager) {
	task, p := setUp(t)
	manager := systemdtest.New(task.Host)
	manager.Add("web.service", "[Service]\nExecStart=/usr/bin/podman "+verb+" c\n")
	manager.SetState("web.service", "active")
	manager.SetExecStart("web.service", "/usr/bin/podman", verb, "c")
	p.Do("run --name c localhost/bb sleep")
	p.Container("c").State.ConmonPid = 7
	task.Host.Write("/proc/7/cgroup", "0::/system.slice/web.service\n")
	manager.Calls()
	return task, p, manager
}

func TestAServiceThatStartsTheContainerByNameGetsTheNewOne(t *testing.T) {
	task, _, manager := setUpService(t, "start")
	equal(t, task.Run(with("tty: true")).Strings("actions"), []string{"recreated c"})
	equal(t, manager.Calls(), []string{"stop web.service", "daemon-reload", "start web.service"})
}

func TestAServiceThatWouldBringBackTheOldSettingsStaysStopped(t *testing.T) {
	task, p, manager := setUpService(t, "run")
	warns(t, task.Run(with("tty: true")), "web.service ran the container c and is now stopped")
	equal(t, append(manager.Calls(), p.Container("c").State.Status), []string{"stop web.service", "running"})
}

func TestAServiceRunsAgainAfterAFailedReplacement(t *testing.T) {
	task, _, manager := setUpService(t, "start")
	task.Fails(with("command: /nowhere"), "The old container is back")
	equal(t, manager.Calls(), []string{"stop web.service", "restart web.service"})
}

func TestARestartAndARemovalGoThroughTheService(t *testing.T) {
	task, p, manager := setUpService(t, "start")
	equal(t, task.Run("{name: c, force_restart: true}").Strings("actions"), []string{"restarted c"})
	task.Changes("{name: c, state: absent}")
	equal(t, append(manager.Calls(), state(p)...), []string{"restart web.service", "stop web.service"})
}
