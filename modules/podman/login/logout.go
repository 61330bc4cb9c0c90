package login

import (
	"fmt"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Logout is podman_logout.
var Logout = &module.Module{
	Name: "podman_logout", Peers: []string{"containers.podman.podman_logout"}, Group: "podman",
	Summary:     "Log Podman out of a registry",
	Description: []string{"Removes a stored login. With none stored, nothing changes."},
	Options: option.Table{
		registryOption,
		{Name: "all", Type: option.Bool, Doc: "Remove the logins for all registries."},
		authfileOption,
		{Name: "ignore_docker_credentials", Type: option.Bool, Doc: "Do not fail if the login is Docker's, which Podman uses but cannot remove."},
		common.ExecutableOption,
	},
	Rules: []option.Rule{option.Exclusive("registry", "all"), option.Exclusive("ignore_docker_credentials", "all")},
	Examples: `- name: Log out
  gopack.core.podman_logout:
    registry: registry.example.com
`,
	Returns: returns,
	Logic:   module.Converges(logOut),
}

type logoutOptions struct {
	sharedOptions
	All, IgnoreDockerCredentials bool
}

func logOut(call *module.Call, o *logoutOptions) error {
	t, err := newTask(call, o.sharedOptions, !o.All)
	if err != nil {
		return err
	}
	command := host.Command{Argv: []string{"logout"}}
	if o.All {
		command.Argv = append(command.Argv, "--all")
	}
	isStored := func(stored map[string]string) bool {
		_, found := stored[t.key]
		return found || o.All && len(stored) > 0
	}
	return t.converge(command, isStored, func(err error) error {
		said := strings.ToLower(t.client.LastOutput.Stdout + t.client.LastOutput.Stderr)
		isDockers := strings.Contains(said, "existing credentials were established via")
		// The file is read again, because the Podman of a task that was killed may have logged out meanwhile.
		wasLoggedOut := !isStored(podman.StoredLogins(t.files)) && (strings.Contains(said, "not logged into") || strings.Contains(said, "no such file"))
		if isDockers && !o.IgnoreDockerCredentials {
			return fmt.Errorf("the login for %s is Docker's: use `docker logout`, or set `ignore_docker_credentials`", t.key)
		} else if err != nil && !isDockers && !wasLoggedOut {
			return fmt.Errorf("cannot log out: %w", err)
		}
		return nil
	})
}
