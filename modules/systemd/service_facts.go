package systemd

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
)

// ServiceFacts lists the host's services.
var ServiceFacts = &module.Module{
	Name:            "service_facts",
	Peers:           []string{"ansible.builtin.service_facts"},
	InterpreterOnly: true,
	Summary:         "Gather the state of every service on a systemd host",
	Description: []string{
		"Lists systemd's services, and the init scripts that Debian's `service --status-all` shows. Hosts with another init system need Python.",
	},
	Examples: `
- name: Gather the services
  ansible.builtin.service_facts:
`,
	Returns: []module.Return{
		{Name: "ansible_facts", Type: option.Dict, Doc: "`services` maps each name to its `name`, `source`, `state` and, for systemd's, `status`."},
	},
	Logic: module.Plans(gatherServices),
}

type serviceFact struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	State  string `json:"state"`
	Status string `json:"status,omitempty"`
}

func gatherServices(call *module.Call, _ *struct{}) (*module.Plan, error) {
	manager, err := openSystem(call)
	if err != nil {
		return nil, err
	}
	defer manager.Close()
	if !manager.Online() {
		return nil, module.NotServed("%s: gopack does not serve it in a chroot", call.Name)
	}
	services, err := manager.Services()
	if err != nil {
		return nil, err
	}
	facts := initScripts(call)
	for _, service := range services {
		facts[service.Name] = factOf(service)
	}
	call.Result["ansible_facts"] = map[string]any{"services": facts}
	return nil, nil
}

// factOf uses the builtin's words, although they are not consistent, because playbooks compare with them.
func factOf(service systemd.Service) serviceFact {
	fact := serviceFact{Name: service.Name, Source: "systemd", State: "stopped", Status: cmp.Or(service.FileState, service.ActiveState)}
	switch {
	case !service.Listed:
		fact.State = cmp.Or(service.ActiveState, "unknown")
	case service.SubState == "running":
		fact.State = "running"
	}
	switch {
	case !service.Listed:
	case service.LoadState == "not-found" || service.LoadState == "masked":
		fact.Status = service.LoadState
	case service.ActiveState == "failed":
		fact.Status = service.ActiveState
	}
	return fact
}

// initScripts reads lines such as ` [ + ]  ssh`. Red Hat's `service`, which comes with chkconfig, prints none.
func initScripts(call *module.Call) map[string]serviceFact {
	facts := map[string]serviceFact{}
	if call.Host.Has("chkconfig") {
		return facts
	}
	command := host.Command{Argv: []string{"service", "--status-all"}, Env: []string{"LC_ALL=C"}, Timeout: 5 * time.Minute}
	output, err := call.Host.Run(command)
	if errors.Is(err, host.ErrTimeout) {
		call.Warn("Init scripts may be missing: %v.", err)
	}
	for line := range strings.Lines(output.Stdout) {
		mark, name, _ := strings.Cut(strings.TrimSpace(line), "]")
		if state := map[string]string{"[ + ": "running", "[ - ": "stopped"}[mark]; state != "" {
			name = strings.TrimSpace(name)
			facts[name] = serviceFact{Name: name, Source: "sysv", State: state}
		}
	}
	return facts
}
