package docker

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/module/dockeroption"
	"gopack/internal/option"
)

// ContainerInfo is docker_container_info.
var ContainerInfo = &module.Module{
	Name:        "docker_container_info",
	Peers:       []string{"community.docker.docker_container_info"},
	Group:       "docker",
	Summary:     "Describe a Docker container",
	Description: []string{"Returns what `docker inspect` shows. A container that does not exist is no failure."},
	Options: append(option.Table{
		{Name: "name", Required: true, Doc: "The container's name, or at least 12 digits of its ID."},
	}, dockeroption.Table()...),
	Lacks: []string{"debug"},
	Examples: `
- name: Look at the web server
  gopack.core.docker_container_info:
    name: web
  register: web
`,
	Returns: []module.Return{
		{Name: "exists", Type: option.Bool, Doc: "Whether there is such a container."},
		{Name: "container", Type: option.Dict, Doc: "What `docker inspect` shows, or null."},
	},
	Logic: module.Plans(runContainerInfo),
}

type containerInfoOptions struct {
	dockeroption.Options
	Name string
}

func runContainerInfo(call *module.Call, o *containerInfoOptions) (*module.Plan, error) {
	daemon, err := connect(call, o.Settings)
	if err != nil {
		return nil, err
	}
	found, err := daemon.Container(o.Name)
	if err != nil {
		return nil, err
	}
	var shown any
	if found != nil {
		shown = showContainer(found)
	}
	call.Result["exists"], call.Result["container"] = found != nil, shown
	return nil, nil
}

// showContainer returns a container as a result holds it.
func showContainer(c *docker.Container) object {
	found, shown := gjson.ParseBytes(c.JSON), object{}
	for key, item := range found.Map() {
		shown[key] = json.RawMessage(item.Raw)
	}
	if settings, isObject := found.Get("NetworkSettings").Value().(object); isObject && settings["IPAddress"] == nil {
		// API 1.52 dropped this copy of the default bridge's settings, which roles have always read.
		bridge := found.Get("NetworkSettings.Networks.bridge")
		for _, key := range []string{"IPAddress", "Gateway", "MacAddress", "GlobalIPv6Address", "IPv6Gateway", "EndpointID"} {
			settings[key] = bridge.Get(key).Str
		}
		for _, key := range []string{"IPPrefixLen", "GlobalIPv6PrefixLen"} {
			settings[key] = bridge.Get(key).Int()
		}
		shown["NetworkSettings"] = settings
	}
	return shown
}
