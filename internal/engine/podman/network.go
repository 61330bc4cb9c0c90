package podman

import (
	"net/netip"
	"slices"
	"strings"
)

// Network is what `podman network inspect` says.
type Network struct {
	Document
	Name, ID, Driver string
	Interface        string `json:"network_interface"`
	Internal         bool
	IPv6             bool     `json:"ipv6_enabled"`
	DNSEnabled       bool     `json:"dns_enabled"`
	DNSServers       []string `json:"network_dns_servers"`
	Subnets          []Subnet
	Routes           []Route
	Labels, Options  map[string]string
	IPAM             struct{ Driver string } `json:"ipam_options"`
}

// Subnet is one of a network's subnets.
type Subnet struct {
	Subnet  netip.Prefix
	Gateway string
	Leases  struct {
		First string `json:"start_ip"`
		Last  string `json:"end_ip"`
	} `json:"lease_range"`
}

// Route is a static route that a network's containers get.
type Route struct {
	Destination, Gateway string
	Metric               *uint32
	Type                 string `json:"route_type"`
}

// ContainerNames returns the sorted names of the containers, running or not, that match filters such as "network=lan".
func (c *Client) ContainerNames(filters ...string) ([]string, error) {
	args := []string{"ps", "--all", "--format", "{{.Names}}"}
	for _, filter := range filters {
		args = append(args, "--filter", filter)
	}
	text, err := c.Query(args...)
	return slices.Sorted(strings.FieldsSeq(text)), err
}
