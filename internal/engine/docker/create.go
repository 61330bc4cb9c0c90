package docker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strings"
)

// Spec is all that it takes to create a container. Journals store it, so its fields keep their names.
type Spec struct {
	Config, HostConfig map[string]any
	Networks           map[string]Endpoint
	Platform           string
}

// ParseSpec reads a Spec from JSON. Large numbers stay exact.
func ParseSpec(text string) (Spec, error) {
	spec := Spec{Config: map[string]any{}, HostConfig: map[string]any{}, Networks: map[string]Endpoint{}}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&spec)
	return spec, err
}

// Spec describes a container just like this one.
func (c *Container) Spec() Spec {
	// Inspect shows Config and HostConfig under the same names, and its JSON has been decoded before.
	spec, _ := ParseSpec(string(c.JSON))
	spec.Networks, spec.Platform = c.Endpoints(), c.ImageManifestDescriptor.Platform.String()
	if strings.HasPrefix(c.ID, c.Config.Hostname) || strings.HasPrefix(c.HostConfig.NetworkMode, "container:") {
		// The daemon chose this host name.
		delete(spec.Config, "Hostname")
	}
	return spec
}

// PinImage names the spec's image by this ID if its name now belongs to another image.
func (c *Client) PinImage(spec Spec, id string) error {
	name, _ := spec.Config["Image"].(string)
	image, err := c.Image(name, Platform{})
	if image.ID != id {
		spec.Config["Image"] = id
	}
	return err
}

// Create makes a container that is on all its networks, and returns its ID.
func (c *Client) Create(name string, spec Spec) (string, error) {
	request, later := maps.Clone(spec.Config), maps.Clone(spec.Networks)
	mode, _ := spec.HostConfig["NetworkMode"].(string)
	main := NetworkOfMode(mode)
	if c.Supports("1.44") {
		if err := moveMAC(request, later, main); err != nil {
			return "", err
		}
	}
	// Before API 1.44 a container is created on one network only. Since then, an endpoint with a MAC address
	// must be there from the start, because most daemons ignore that address when they connect a container.
	initial := map[string]Endpoint{}
	for network, endpoint := range later {
		if network == main && !endpoint.isEmpty() || c.Supports("1.44") && endpoint.MacAddress != "" {
			initial[network], initial[main] = endpoint, later[main]
		}
	}
	if request["HostConfig"] = spec.HostConfig; len(initial) > 0 {
		request["NetworkingConfig"] = map[string]any{"EndpointsConfig": initial}
	}
	query := url.Values{"name": {name}}
	if spec.Platform != "" {
		query.Set("platform", ParsePlatform(spec.Platform).String())
	}
	created, err := c.post("/containers/create?"+query.Encode(), request)
	id := created.Get("Id").Str
	for network, endpoint := range later {
		if _, connected := initial[network]; err == nil && !connected && network != main {
			err = c.Connect(network, id, endpoint)
		}
	}
	return id, err
}

// moveMAC takes the container's MAC address out of a request, and gives it to the endpoint of the main network.
func moveMAC(request map[string]any, endpoints map[string]Endpoint, main string) error {
	mac, _ := request["MacAddress"].(string)
	delete(request, "MacAddress")
	if mac == "" {
		return nil
	}
	if main == "host" || main == "none" || strings.HasPrefix(main, "container:") {
		return fmt.Errorf("mac_address cannot go with the network mode %s, in which the container has no interface of its own", main)
	}
	endpoint := endpoints[main]
	endpoint.MacAddress = cmp.Or(endpoint.MacAddress, mac)
	endpoints[main] = endpoint
	return nil
}
