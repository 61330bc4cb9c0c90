package docker

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"

	"github.com/moby/moby/client"
)

// Endpoint holds a container's settings on one network. Journals store it.
//
// A MAC address belongs to the container before API 1.44, and to each of its endpoints from then on.
// Until API 1.52, inspect repeats the one that was asked for on the main network as Config.MacAddress.
type Endpoint struct {
	IPAMConfig     FixedAddresses    `json:",omitzero"`
	Aliases, Links []string          `json:",omitempty"`
	DriverOpts     map[string]string `json:",omitempty"`
	GwPriority     int               `json:",omitempty"`
	MacAddress     string            `json:",omitempty"`
}

// FixedAddresses are those that were asked for, and that the daemon did not choose.
type FixedAddresses struct {
	IPv4Address, IPv6Address string   `json:",omitempty"`
	LinkLocalIPs             []string `json:",omitempty"`
}

// Attachment is an Endpoint as inspect shows it, with what the daemon has added.
type Attachment struct {
	Endpoint
	NetworkID, IPAddress string
}

func (e Endpoint) isEmpty() bool {
	encoded, _ := json.Marshal(e)
	return string(encoded) == "{}"
}

// Endpoints returns, for each of the container's networks, the settings that connect it again as it is now.
func (c *Container) Endpoints() map[string]Endpoint {
	endpoints := map[string]Endpoint{}
	for network, attachment := range c.NetworkSettings.Networks {
		endpoint := attachment.Endpoint
		// The daemon adds the short ID by itself.
		isOwnID := func(alias string) bool { return len(alias) == shortID && isIDOf(alias, c.ID) }
		endpoint.Aliases = slices.DeleteFunc(slices.Clone(endpoint.Aliases), isOwnID)
		endpoint.MacAddress = c.macToKeep(network)
		endpoints[network] = endpoint
	}
	return endpoints
}

// IsOn reports whether the container is connected to a network.
func (c *Container) IsOn(network string) bool {
	_, connected := c.NetworkSettings.Networks[network]
	return connected
}

// NetworkOfMode returns the name or ID of the network that a network mode stands for.
func NetworkOfMode(mode string) string {
	if mode == "" || mode == "default" {
		return "bridge"
	}
	return mode
}

// MainNetwork returns the name of the network in the container's network mode.
func (c *Container) MainNetwork() string {
	mode := NetworkOfMode(c.HostConfig.NetworkMode)
	for name, attachment := range c.NetworkSettings.Networks {
		if isIDOf(mode, attachment.NetworkID) {
			return name
		}
	}
	return mode
}

// MAC returns the container's MAC address on a network. A stopped container's endpoints show none.
func (c *Container) MAC(network string) string {
	shown := c.NetworkSettings.Networks[network].MacAddress
	if network == c.MainNetwork() {
		return cmp.Or(c.Config.MacAddress, shown)
	}
	return shown
}

// CurrentMAC is MAC, but believes the interface of a running container. A reconnection can give it another address than was asked for.
func (c *Container) CurrentMAC(network string) string {
	if shown := c.NetworkSettings.Networks[network].MacAddress; c.State.Status == "running" && shown != "" {
		return shown
	}
	return c.MAC(network)
}

// macToKeep is MAC, but leaves out an address that Docker before 28 derived from a dynamic IPv4 address.
// Docker gives that MAC address to the next container that gets the IPv4 address.
func (c *Container) macToKeep(network string) string {
	mac, attachment := c.MAC(network), c.NetworkSettings.Networks[network]
	ip, _ := netip.ParseAddr(attachment.IPAddress)
	derived := net.HardwareAddr(append([]byte{0x02, 0x42}, ip.AsSlice()...)).String()
	if mac == derived && mac != c.Config.MacAddress && attachment.IPAMConfig.IPv4Address == "" {
		return ""
	}
	return mac
}

// HidesMAC reports that inspect does not tell which MAC address the container will have on a network when it starts.
func (c *Container) HidesMAC(network string) bool {
	// API 1.52 dropped both IPAddress and Config.MacAddress. Older versions always show the first, even if it is empty.
	showsConfigMAC := c.NetworkSettings.IPAddress != nil
	return c.State.Status == "exited" && c.MAC(network) == "" && (network != c.MainNetwork() || !showsConfigMAC)
}

// ConnectDropsMAC reports that the daemon takes an endpoint's MAC address only when it creates the container.
func (c *Client) ConnectDropsMAC() bool { return c.Supports("1.44") && !c.Supports("1.54") }

// Connect puts a container on a network.
func (c *Client) Connect(network, container string, endpoint Endpoint) error {
	connect := func(endpoint Endpoint) error {
		_, err := c.post("/networks/"+url.PathEscape(network)+"/connect", map[string]any{"Container": container, "EndpointConfig": endpoint})
		return err
	}
	err := connect(endpoint)
	// The daemon keeps the settings that it refused, and the container's next start would fail on them.
	// The only way to clear them is to connect without settings, and then to disconnect.
	if err != nil && !endpoint.isEmpty() && connect(Endpoint{}) == nil {
		return errors.Join(err, c.Disconnect(network, container))
	}
	return err
}

// Disconnect takes a container off a network.
func (c *Client) Disconnect(network, container string) error {
	_, err := call(c, c.API.NetworkDisconnect, network, client.NetworkDisconnectOptions{Container: container, Force: true})
	return err
}
