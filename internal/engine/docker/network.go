package docker

import "github.com/moby/moby/client"

// Network is the part of `docker network inspect` that code reads by name.
type Network struct {
	Object
	NetworkSpec
	// Containers holds those that run, by ID.
	Containers map[string]struct{ Name string }
}

// NetworkSpec is all that it takes to create a network. What is unset is left to the daemon. Journals store it.
type NetworkSpec struct {
	Driver, Scope                 string                   `json:",omitempty"`
	EnableIPv4, EnableIPv6        *bool                    `json:",omitempty"`
	Internal, Attachable, Ingress *bool                    `json:",omitempty"`
	ConfigOnly                    *bool                    `json:",omitempty"`
	ConfigFrom                    struct{ Network string } `json:",omitzero"`
	IPAM                          IPAM                     `json:",omitzero"`
	Options, Labels               map[string]string
}

// IPAM says how a network hands out addresses.
type IPAM struct {
	Driver  string
	Options map[string]string `json:",omitempty"`
	Config  []Pool            `json:",omitempty"`
}

// Pool is one of a network's subnets.
type Pool struct {
	Subnet, IPRange, Gateway string            `json:",omitempty"`
	AuxiliaryAddresses       map[string]string `json:",omitempty"`
}

// Network returns the network with this name or ID, or nil.
func (c *Client) Network(name string) (*Network, error) {
	answer, err := call(c, c.API.NetworkInspect, name, client.NetworkInspectOptions{})
	return decode[Network]("network", name, answer.Raw, err)
}

// CreateNetwork makes a network. Without CheckDuplicate, older daemons would make a second one of the same name.
func (c *Client) CreateNetwork(name string, spec NetworkSpec) error {
	_, err := c.post("/networks/create", struct {
		NetworkSpec
		Name           string
		CheckDuplicate bool
	}{spec, name, true})
	return err
}

// RemoveNetwork removes a network that no running container is on.
func (c *Client) RemoveNetwork(name string) error {
	_, err := call(c, c.API.NetworkRemove, name, client.NetworkRemoveOptions{})
	return err
}
