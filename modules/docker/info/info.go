// Package info holds the modules that describe a Docker daemon, and its networks and volumes.
package info

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/docker/common"
)

// Network is docker_network_info.
var Network = objectModule("network", option.Option{Name: "name", Required: true, Doc: "The network's name, or at least 12 digits of its ID."},
	func(daemon *docker.Client, name string) (json.RawMessage, error) {
		found, err := daemon.Network(name)
		if found == nil {
			return nil, err
		}
		return found.JSON, nil
	})

// Volume is docker_volume_info.
var Volume = objectModule("volume", option.Option{Name: "name", Aliases: []string{"volume_name"}, Required: true, Doc: "The volume's name."},
	func(daemon *docker.Client, name string) (json.RawMessage, error) {
		found, err := daemon.Volume(name)
		if found == nil {
			return nil, err
		}
		return found.JSON, nil
	})

type objectOptions struct {
	common.APIOptions
	Name string
}

func objectModule(kind string, name option.Option, inspect func(*docker.Client, string) (json.RawMessage, error)) *module.Module {
	return &module.Module{
		Name: "docker_" + kind + "_info", Peers: []string{"community.docker.docker_" + kind + "_info"}, Group: "docker",
		Summary:     "Describe a Docker " + kind,
		Description: []string{"Returns what `docker " + kind + " inspect` shows. A " + kind + " that does not exist is no failure."},
		Options:     common.WithAPIOptions(option.Table{name}),
		Examples:    "- name: Look at the " + kind + "\n  gopack.core.docker_" + kind + "_info:\n    name: shop\n  register: found\n",
		Returns: []module.Return{
			{Name: "exists", Type: option.Bool, Doc: "Whether there is such a " + kind + "."},
			{Name: kind, Type: option.Dict, Doc: "What `docker " + kind + " inspect` shows, or null."},
		},
		Logic: module.Plans(func(call *module.Call, o *objectOptions) (*module.Plan, error) {
			daemon, err := o.Connect(call)
			if err != nil {
				return nil, err
			}
			found, err := inspect(daemon, o.Name)
			call.Result["exists"], call.Result[kind] = found != nil, found
			return nil, err
		}),
	}
}

// Host is docker_host_info.
var Host = &module.Module{
	Name: "docker_host_info", Peers: []string{"community.docker.docker_host_info"}, Group: "docker",
	Summary:     "Describe a Docker daemon, and list what it has",
	Description: []string{"Returns what `docker info` shows and, on request, the lists of containers, images, networks and volumes."},
	Options: common.WithAPIOptions(option.Table{
		listOption("containers"), filtersOption("containers"),
		{Name: "containers_all", Type: option.Bool, Default: false, Doc: "List the containers that do not run too."},
		listOption("images"), filtersOption("images"),
		listOption("networks"), filtersOption("networks"),
		listOption("volumes"), filtersOption("volumes"),
		{Name: "disk_usage", Type: option.Bool, Default: false, Doc: "Return `disk_usage`."},
		{Name: "verbose_output", Type: option.Bool, Default: false, Doc: "Return all that the daemon says of each item, and not only the main fields."},
	}),
	Examples: "- name: List the running containers\n  gopack.core.docker_host_info:\n    containers: true\n  register: found\n",
	Returns: []module.Return{
		{Name: "can_talk_to_docker", Type: option.Bool, Doc: "Whether the daemon answered. A task that fails has it too."},
		{Name: "host_info", Type: option.Dict, Doc: "What `docker info` shows."},
		listReturn("containers"), listReturn("images"), listReturn("networks"), listReturn("volumes"),
		{Name: "disk_usage", Type: option.Dict, When: "with `disk_usage`", Doc: "The size of all layers as `LayersSize`, or all that `docker system df` knows."},
	},
	Logic: module.Plans(runHost),
}

func listOption(kinds string) option.Option {
	return option.Option{Name: kinds, Type: option.Bool, Default: false, Doc: "List the " + kinds + "."}
}

func filtersOption(kinds string) option.Option {
	return option.Option{Name: kinds + "_filters", Type: option.Dict, Doc: "Docker's filters for that list. A value may be a list."}
}

func listReturn(kinds string) module.Return {
	return module.Return{Name: kinds, Type: option.List, When: "with `" + kinds + "`", Doc: "One mapping for each."}
}

type hostOptions struct {
	common.APIOptions
	Containers, ContainersAll, Images, Networks, Volumes, DiskUsage, VerboseOutput bool
	ContainersFilters, ImagesFilters, NetworksFilters, VolumesFilters              *value.Dict
}

func runHost(call *module.Call, o *hostOptions) (*module.Plan, error) {
	daemon, err := o.Connect(call)
	if call.Result["can_talk_to_docker"] = err == nil; err != nil {
		return nil, err
	}
	about, err := daemon.Get("/info", nil)
	if err != nil {
		return nil, err
	}
	call.Result["host_info"] = json.RawMessage(about.Raw)
	for _, list := range []struct {
		wanted     bool
		key, path  string
		filters    *value.Dict
		mainFields []string
	}{
		{o.Containers, "containers", "/containers/json", o.ContainersFilters, []string{"Id", "Image", "Command", "Created", "Status", "Ports", "Names"}},
		{o.Images, "images", "/images/json", o.ImagesFilters, []string{"Id", "RepoTags", "Created", "Size"}},
		{o.Networks, "networks", "/networks", o.NetworksFilters, []string{"Id", "Driver", "Name", "Scope"}},
		{o.Volumes, "volumes", "/volumes", o.VolumesFilters, []string{"Driver", "Name"}},
	} {
		if !list.wanted {
			continue
		}
		query := common.FilterQuery(list.filters)
		if list.key == "containers" && o.ContainersAll {
			query.Set("all", "1")
		}
		answer, err := daemon.Get(list.path, query)
		if err != nil {
			return nil, fmt.Errorf("cannot list the %s: %w", list.key, err)
		} else if list.key == "volumes" {
			answer = answer.Get("Volumes")
		}
		call.Result[list.key] = o.shown(answer.Array(), list.mainFields)
	}
	if !o.DiskUsage {
		return nil, nil
	}
	usage, err := daemon.Ask(docker.Request{Method: "GET", Path: "/system/df", Query: url.Values{"verbose": {"1"}}})
	// API 1.52 has the size under another name.
	call.Result["disk_usage"] = map[string]any{"LayersSize": max(usage.Get("LayersSize").Int(), usage.Get("ImageUsage.TotalSize").Int())}
	if o.VerboseOutput && err == nil {
		call.Result["disk_usage"] = json.RawMessage(usage.Raw)
	}
	return nil, err
}

func (o *hostOptions) shown(items []gjson.Result, mainFields []string) []any {
	shown := []any{}
	for _, item := range items {
		if o.VerboseOutput {
			shown = append(shown, json.RawMessage(item.Raw))
			continue
		}
		fields := map[string]json.RawMessage{}
		for _, key := range mainFields {
			fields[key] = json.RawMessage(cmp.Or(item.Get(key).Raw, "null"))
		}
		shown = append(shown, fields)
	}
	return shown
}
