package network

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// fakePodman has at most one network, n. It refuses the driver `nonesuch`, and the removal of a network in use.
type fakePodman struct {
	*moduletest.Task
	// network is the answer to `network inspect`, and created is the command that made it.
	network, created string
	serial           int
	// members holds the address of each connected container.
	members map[string]string
	// after is optional. It runs after each change, and gets its verb.
	after func(verb string)
}

func newPodman(t *testing.T, version string) *fakePodman {
	h := hosttest.New(t)
	p := &fakePodman{Task: moduletest.New(h, Module), members: map[string]string{}}
	h.Answer("podman --version", "podman version "+version)
	h.Script("podman ps", func(host.Command) host.Output {
		return host.Output{Stdout: strings.Join(slices.Collect(maps.Keys(p.members)), "\n")}
	})
	h.Script("podman container inspect", func(c host.Command) host.Output {
		var found []string
		for _, name := range c.Argv[4:] {
			found = append(found, fmt.Sprintf(`{"Name": %q, "NetworkSettings": {"Networks": {"n": {"IPAddress": %q, "Aliases": ["db"]}}}}`, name, p.members[name]))
		}
		return host.Output{Stdout: "[" + strings.Join(found, ",") + "]"}
	})
	h.Script("podman network", p.run)
	return p
}

func (p *fakePodman) run(c host.Command) host.Output {
	verb := c.Argv[2]
	switch {
	case verb == "inspect" && p.network == "":
		return host.Output{Status: 125, Stdout: "[]", Stderr: "unable to find network with name or ID n: network not found"}
	case verb == "inspect":
		return host.Output{Stdout: "[" + p.network + "]"}
	case verb == "rm" && len(p.members) > 0 && !slices.Contains(c.Argv, "--force"):
		return host.Output{Status: 2, Stderr: "network is being used"}
	case verb == "rm":
		p.network = ""
	case verb == "disconnect":
		delete(p.members, c.Argv[4])
	case verb == "connect":
		p.members[c.Argv[4]] = flagOf(c, "--ip")
	case flagOf(c, "--driver") == "nonesuch":
		return host.Output{Status: 125, Stderr: "unsupported driver"}
	default:
		p.serial++
		subnet := netip.MustParsePrefix(flagOf(c, "--subnet"))
		encoded, _ := json.Marshal(map[string]any{
			"name": "n", "id": fmt.Sprint(p.serial), "driver": "bridge", "dns_enabled": true, "labels": map[string]string{"owner": "me"},
			"subnets": []any{map[string]any{"subnet": subnet, "gateway": subnet.Addr().Next()}},
		})
		p.network, p.created = string(encoded), c.String()
	}
	if p.after != nil {
		p.after(verb)
	}
	return host.Output{}
}

func flagOf(c host.Command, flag string) string {
	if i := slices.Index(c.Argv, flag); i >= 0 {
		return c.Argv[i+1]
	}
	return ""
}
