package lxd

import (
	"encoding/json"
	"slices"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

var infoSubjects = []string{"server", "instances", "networks", "storage_pools", "storage_volumes", "images", "profiles", "projects"}

// Info is lxd_info.
var Info = &module.Module{
	Name:    "lxd_info",
	Group:   "lxd",
	Summary: "Describe an LXD or Incus server and what is on it",
	Description: []string{
		"Returns the server's own descriptions, with all their fields. Settings whose keys end in `password`, `secret`, `token` or `key` are masked.",
	},
	Options: withServerOptions(
		option.Option{Name: "gather", Type: option.List, Elements: option.Str, Default: infoSubjects, Choices: infoSubjects, Doc: "What to return."},
		option.Option{Name: "name", Doc: "Return only what has this name, or for an image this alias. It is `NAME` or `REMOTE:NAME`."},
		projectOption,
		targetOption("The cluster member to describe. Instances and volumes on other members are left out."),
	),
	Examples: `- name: Look at one instance
  gopack.core.lxd_info:
    name: hostb:web
    gather: instances
  register: found

- name: Show its first address
  ansible.builtin.debug:
    var: found.instances[0].addresses.eth0[0]
`,
	Returns: []module.Return{
		{Name: "engine", Type: option.Str, Doc: "`lxd` or `incus`."},
		{Name: "server", Type: option.Dict, When: gathered, Doc: "The server's `config`, `environment` and `api_extensions`."},
		{Name: "instances", Type: option.List, When: gathered,
			Doc: "The instances with their `state` and `snapshots`. `addresses` holds each interface's global addresses, those of IPv4 first."},
		{Name: "networks", Type: option.List, When: gathered, Doc: "The networks. Those that are not `managed` are the host's own interfaces."},
		{Name: "storage_pools", Type: option.List, When: gathered, Doc: "The storage pools."},
		{Name: "storage_volumes", Type: option.List, When: gathered, Doc: "The custom volumes of all pools, each with its `pool`."},
		{Name: "images", Type: option.List, When: gathered, Doc: "The images."},
		{Name: "profiles", Type: option.List, When: gathered, Doc: "The profiles."},
		{Name: "projects", Type: option.List, When: gathered, Doc: "The projects."},
		logsReturn,
	},
	Logic: module.Plans(gatherInfo),
}

const gathered = "gather has it"

type infoOptions struct {
	serverOptions
	Gather          []string
	Name            *string
	Project, Target string
}

func gatherInfo(call *module.Call, o *infoOptions) (*module.Plan, error) {
	t := &task{Call: call, kind: "server", fullName: o.Name, slashes: true, project: o.Project, target: o.Target}
	if err := t.connect(&o.serverOptions); err != nil || !t.client.Trusted() {
		return nil, err
	}
	name := t.name
	t.name, call.Result["engine"] = "", t.client.Kind()
	if t.client.Project != "" {
		// The server lists nothing for a project that it lacks, and gives no error.
		if _, _, err := t.client.Projects().Get(t.client.Project); err != nil {
			return nil, t.failure("reading the project "+t.client.Project, err)
		}
	}
	for _, subject := range o.Gather {
		found, err := t.list(subject)
		if err != nil {
			return nil, t.failure("listing "+subject, err)
		}
		if subject == "server" {
			maskDocument(found[0])
			call.Result[subject] = found[0]
			continue
		}
		call.Result[subject] = keepDocuments(found, func(document lxd.Document) bool {
			location, _ := document["location"].(string)
			return (name == "" || isNamed(document, name)) && (t.target == "" || location == "" || location == t.target)
		})
	}
	return nil, nil
}

func (t *task) list(subject string) ([]lxd.Document, error) {
	switch subject {
	case "server":
		server, _, err := t.client.Server(t.target)
		return []lxd.Document{server}, err
	case "instances":
		return t.listInstances()
	case "storage_volumes":
		return t.listVolumes()
	case "images":
		return lxd.Documents(t.client.Images()).List()
	}
	return lxd.Documents(map[string]lxd.Collection[lxd.Object]{
		"networks": t.client.Networks(), "storage_pools": t.client.Pools(), "profiles": t.client.Profiles(), "projects": t.client.Projects(),
	}[subject].With("target", t.target)).List()
}

func (t *task) listInstances() ([]lxd.Document, error) {
	instances, err := lxd.FullInstances[lxd.Document](t.client, false)
	for _, instance := range instances {
		var state api.InstanceState
		encoded, _ := json.Marshal(instance["state"]) // It came as JSON.
		if err := json.Unmarshal(encoded, &state); err != nil {
			return nil, err
		}
		instance["addresses"] = lxd.GlobalAddresses(&state)
	}
	return instances, err
}

func (t *task) listVolumes() (all []lxd.Document, err error) {
	pools, err := t.client.Pools().List()
	for _, pool := range pools {
		if pool.Status == "Pending" {
			continue
		}
		volumes, err := lxd.Documents(t.client.Volumes(pool.Name)).List()
		if err != nil {
			return nil, err
		}
		for _, volume := range volumes {
			volume["pool"] = pool.Name
		}
		all = append(all, volumes...)
	}
	return all, err
}

func isNamed(document lxd.Document, name string) bool {
	aliases, _ := document["aliases"].([]any)
	return document["name"] == name || slices.ContainsFunc(aliases, func(alias any) bool {
		fields, _ := alias.(lxd.Document)
		return fields["name"] == name
	})
}

// maskDocument masks the credentials in a document's settings, and in those of its snapshots.
func maskDocument(document lxd.Document) {
	for _, field := range []string{"config", "expanded_config"} {
		config, _ := document[field].(lxd.Document)
		for key := range config {
			if isSecret(key) {
				config[key] = module.Masked
			}
		}
	}
	snapshots, _ := document["snapshots"].([]any)
	for _, snapshot := range snapshots {
		fields, _ := snapshot.(lxd.Document)
		maskDocument(fields)
	}
}
