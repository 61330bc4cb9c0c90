package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Connection is podman_system_connection.
var Connection = &module.Module{
	Name: "podman_system_connection", Peers: []string{"containers.podman.podman_system_connection"}, Group: "podman",
	Summary:     "Manage Podman's connections to other Podman services",
	Description: []string{"Adds, changes, renames or removes an entry of `podman system connection list`. A change that Podman refuses leaves the old entry."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The connection's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether it exists."},
		{Name: "destination", Doc: "The service: `[USER@]HOST`, or a URL that begins with `ssh://`, `unix://` or `tcp://`."},
		{Name: "default", Type: option.Bool, Doc: "Make it the connection that `podman --remote` uses. Podman always has one such, so false changes nothing."},
		{Name: "identity", Doc: "The SSH key."},
		{Name: "port", Type: option.Int, Doc: "The SSH port, if `destination` has none."},
		{Name: "socket_path", Doc: "The service's socket on that host. Without it, Podman logs in there to ask."},
		{Name: "new_name", Doc: "Rename the connection to this."},
		common.ExecutableOption,
	},
	Rules: []option.Rule{option.Exclusive("destination", "new_name")},
	Examples: `- name: Know the build host
  gopack.core.podman_system_connection:
    name: builder
    destination: ssh://core@builder.example.com/run/user/1000/podman/podman.sock
`,
	Returns: []module.Return{
		{Name: "connection", Type: option.Dict, Doc: "The entry, with its `Name`, `URI` and `Default`, or an empty mapping."},
		{Name: "actions", Type: option.List, Doc: "What was done, such as `Connection 'builder' added`."},
	},
	Logic: module.Converges(runConnection),
}

// ConnectionInfo is podman_system_connection_info.
var ConnectionInfo = &module.Module{
	Name: "podman_system_connection_info", Peers: []string{"containers.podman.podman_system_connection_info"}, Group: "podman",
	Summary:     "List Podman's connections to other Podman services",
	Description: []string{"Returns what `podman system connection list` says, and changes nothing. A name that does not exist gives an empty list."},
	Options:     option.Table{{Name: "name", Doc: "The connection to describe. Unset, all are described."}, common.ExecutableOption},
	Examples:    "- name: List the connections\n  gopack.core.podman_system_connection_info:\n  register: found\n",
	Returns:     []module.Return{{Name: "connections", Type: option.List, Doc: "One mapping for each connection."}, outputReturns[1]},
	Logic: module.Plans(func(call *module.Call, o *struct{ Name, Executable string }) (*module.Plan, error) {
		all, err := listConnections(podman.New(call.Host, o.Executable))
		shown := []json.RawMessage{}
		for _, c := range all {
			if o.Name == "" || c.Name == o.Name {
				shown = append(shown, c.Raw)
			}
		}
		call.Result["connections"], call.Result["stderr"] = shown, ""
		return nil, err
	}),
}

type connection struct {
	podman.Document
	Name, URI, Identity string
	Default             bool
}

func listConnections(client *podman.Client) ([]*connection, error) {
	return podman.List[connection](client, "system", "connection", "list", "--format", "json")
}

func findConnection(all []*connection, name string) *connection {
	if i := slices.IndexFunc(all, func(c *connection) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

type connectionOptions struct {
	Name, State, Destination, Identity, SocketPath, NewName, Executable string
	Default                                                             bool
	Port                                                                int
}

func (o *connectionOptions) Validate() error {
	if o.State == "present" && o.Destination == "" && o.NewName == "" {
		return errors.New("destination is required when state=present")
	}
	return nil
}

func runConnection(call *module.Call, o *connectionOptions) error {
	client := podman.New(call.Host, o.Executable)
	var all []*connection
	// One lock serves all connections, since they share a file.
	outcome, err := call.Converge(converge.Resource{Kind: "Podman's", Name: "connections", Scope: common.Scope("connection"), Plan: func() (_ *converge.Change, err error) {
		if all, err = listConnections(client); err != nil {
			return nil, err
		}
		return o.plan(call, client, all)
	}})
	if outcome.Ran && err == nil {
		all, err = listConnections(client)
	}
	name := cmp.Or(o.NewName, o.Name)
	call.Result["actions"], call.Result["connection"] = outcome.Actions, map[string]any{}
	switch found := findConnection(all, name); {
	case o.State == "absent" || err != nil:
	case call.Check && outcome.Changed:
		old := cmp.Or(findConnection(all, o.Name), &connection{})
		call.Result["connection"] = map[string]any{"Name": name, "URI": cmp.Or(o.Destination, old.URI), "Default": o.Default || old.Default || len(all) == 0}
	case found != nil:
		call.Result["connection"] = found.Raw
	}
	return err
}

func (o *connectionOptions) plan(call *module.Call, client *podman.Client, all []*connection) (*converge.Change, error) {
	change, old, renamed := &converge.Change{}, findConnection(all, o.Name), findConnection(all, o.NewName)
	add := func(action string, args ...string) {
		change.Steps = append(change.Steps, common.Step(client, "Connection '"+o.Name+"' "+action, append([]string{"system", "connection"}, args...)...))
	}
	switch {
	case o.State == "absent" && old != nil:
		add("removed", "remove", "--", o.Name)
	case o.State == "absent":
	case o.NewName != "" && old == nil && (renamed == nil || call.AsPeer):
		return nil, fmt.Errorf("Cannot rename non-existent connection '%s'", o.Name) //nolint:staticcheck // Plays match the peer's words.
	case o.NewName != "" && old != nil && renamed != nil && (old.URI != renamed.URI || old.Identity != renamed.Identity):
		return nil, fmt.Errorf("a connection with name '%s' already exists and is different", o.NewName)
	case o.NewName != "" && renamed == nil:
		add("renamed to '"+o.NewName+"'", "rename", "--", o.Name, o.NewName)
	case o.NewName == "":
		have := cmp.Or(old, &connection{})
		if !o.leadsTo(have.URI) {
			change.Differences.Add("URI", have.URI, o.Destination)
		}
		// Podman keeps a key only for SSH.
		if o.Identity != "" && call.Host.ExpandPath(o.Identity) != have.Identity && o.address().Scheme == "ssh" {
			change.Differences.Add("Identity", have.Identity, o.Identity)
		}
		if len(change.Differences) > 0 {
			// Adding replaces an entry of the same name.
			flags := slices.Concat(common.TextFlag("--identity", call.Host.ExpandPath(o.Identity)), common.TextFlag("--socket-path", o.SocketPath))
			if o.Port != 0 {
				flags = append(flags, "--port", strconv.Itoa(o.Port))
			}
			add("added", slices.Concat([]string{"add"}, flags, []string{"--", o.Name, o.Destination})...)
		}
		if o.Default && !have.Default {
			change.Differences.Add("Default", false, true)
			add("set as default", "default", "--", o.Name)
		}
	}
	return change, nil
}

func (o *connectionOptions) address() *url.URL {
	text := o.Destination
	if !strings.Contains(text, "://") {
		text = "ssh://" + text
	}
	if address, err := url.Parse(text); err == nil {
		return address
	}
	return &url.URL{}
}

// leadsTo reports whether Podman would store this URI for the task. It fills in the user, the port and the socket that the task leaves out.
func (o *connectionOptions) leadsTo(stored string) bool {
	want := o.address()
	have, err := url.Parse(stored)
	if err != nil || stored == "" || have.Scheme != want.Scheme || have.Hostname() != want.Hostname() {
		return false
	}
	port := want.Port()
	if want.Scheme == "ssh" {
		port = cmp.Or(port, strconv.Itoa(cmp.Or(o.Port, 22)))
	}
	return have.Port() == port && cmp.Or(o.SocketPath, want.Path, have.Path) == have.Path && (want.User == nil || want.User.Username() == have.User.Username())
}
