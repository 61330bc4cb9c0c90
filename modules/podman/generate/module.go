package generate

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

// Systemd is podman_generate_systemd.
var Systemd = &module.Module{
	Name: "podman_generate_systemd", Peers: []string{"containers.podman.podman_generate_systemd"}, Group: "podman",
	Summary: "Make systemd units for a Podman container or pod",
	Description: []string{
		"Runs `podman generate systemd`, returns the units and may write them. Files that differ only in comments are left alone.",
		"Podman has deprecated the command in favour of Quadlet: see `state: quadlet` in `podman_container`.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The container or pod, which must exist."},
		{Name: "dest", Type: option.Path, Doc: "The folder to write the units to. It is made if need be."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Write the files even if they have not changed."},
		{Name: "use_names", Type: option.Bool, Default: true, Doc: namesDoc},
		{Name: "restart_policy", Choices: append([]string{"no-restart"}, restartPolicies...), Forwarded: true, Doc: restartDoc},
		{Name: "stop_timeout", Type: option.Int, Forwarded: true, Doc: stopTimeoutDoc},
		{Name: "env", Type: option.Dict, Doc: "Environment variables for the units."},
	}, sharedTable, option.Table{common.ExecutableOption}),
	Examples: `- name: Write a unit for the container
  gopack.core.podman_generate_systemd:
    name: web
    dest: /etc/systemd/system
    restart_policy: always
`,
	Returns: []module.Return{
		{Name: "systemd_units", Type: option.Dict, Doc: "Each unit's text, by its name without `.service`."},
		{Name: "podman_command", Doc: "The command that made them."},
	},
	Logic: module.Converges(run),
}

type options struct {
	Name, Dest, Executable string
	Force, UseNames        bool
	Env                    *value.Dict
}

func (o *options) Validate() error {
	if o.Name == "" || o.Name[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a container or pod: it must not be empty or begin with a dash", o.Name)
	}
	return nil
}

func run(call *module.Call, o *options) error {
	var variables []string
	for key, item := range o.Env.All() {
		variables = append(variables, "-e="+quoteAssignment(key+"="+value.Str(item)))
	}
	client, args := podman.New(call.Host, o.Executable), command(call.Args, o.Name, o.UseNames, variables...)
	call.Result["podman_command"], call.Result["systemd_units"] = client.Line(args...), map[string]string{}
	units, err := generate(client, args)
	if err != nil {
		return err
	}
	call.Result["systemd_units"] = units
	_, err = call.Converge(converge.Resource{Kind: "units of", Name: o.Name, Plan: func() (*converge.Change, error) {
		return planFiles(call.Host, o.Dest, units, o.Force)
	}})
	return err
}

// quoteAssignment quotes text for Environment=, because Podman writes it there unchanged.
// It uses the same quotes as the peer, so that the peer's files do not count as a change.
func quoteAssignment(assignment string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`).Replace(assignment) + "'"
}
