package connection

import (
	"strings"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd"
	"gopack/internal/host"
	"gopack/internal/python/shellwords"
)

type lxdEngine struct {
	lxd.Target
	// Su is the program that switches to a user other than root. LXD itself takes only numeric user IDs.
	Su string `json:"su"`
}

func (e *lxdEngine) target(h *host.Host) lxd.Target {
	target := e.Target
	for _, path := range []*string{&target.ConfigDir, &target.ServerCert, &target.ClientCert, &target.ClientKey} {
		*path = h.ExpandPath(*path)
	}
	return target
}

func (e *lxdEngine) run(p process) error {
	target := e.target(p.host)
	// `local` is what an inventory says when it means no remote in particular.
	if target.Remote == lxd.Local && (target.URL != "" || strings.Contains(p.Container, ":")) {
		target.Remote = ""
	}
	instance, err := target.TakeName(p.Container)
	if err != nil {
		return err
	}
	// An instance's name has no dots, so c1.example.com in an inventory is c1.
	instance, _, _ = strings.Cut(instance, ".")
	endpoint, err := target.Resolve(p.host)
	if err != nil {
		return err
	}
	client, err := endpoint.Open(p.host)
	if err != nil {
		return err
	}
	return client.Exec(instance, api.InstanceExecPost{Command: e.asUser(p), Environment: p.Env, Cwd: p.Dir}, p.stdin, p.stdout, p.stderr)
}

func (e *lxdEngine) asUser(p process) []string {
	if p.User == "" || p.User == "root" {
		return p.argv
	}
	script := "exec " + shellwords.Join(p.argv)
	if p.Dir == "" {
		// LXD starts in root's home, which the user may not enter.
		script = "cd 2>/dev/null || cd /; " + script
	}
	if e.Su != "" {
		return []string{e.Su, p.User, "-c", script}
	}
	return []string{"su", "-s", p.Shell, p.User, "-c", script}
}
