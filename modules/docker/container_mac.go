package docker

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A MAC address belongs to the container before API 1.44, and to each of its endpoints from then on.
// Until API 1.52, inspect repeats the one that was asked for on the main network as Config.MacAddress.

// plainMAC gives a MAC address the daemon's spelling. Other text stays as it is.
func plainMAC(text string) string {
	if address, err := net.ParseMAC(text); err == nil {
		return address.String()
	}
	return text
}

// networkOfMode returns the name or ID of the network that a network mode stands for.
func networkOfMode(mode string) string { return cmp.Or(unless("default", mode), "bridge") }

// mainNetwork returns the name of the network in a container's network mode.
func mainNetwork(container gjson.Result) string {
	mode := networkOfMode(container.Get("HostConfig.NetworkMode").Str)
	for name, endpoint := range container.Get("NetworkSettings.Networks").Map() {
		if len(mode) >= shortID && strings.HasPrefix(endpoint.Get("NetworkID").Str, mode) {
			return name
		}
	}
	return mode
}

// macOn returns a container's MAC address on a network. A stopped container's endpoints show none.
func macOn(container gjson.Result, network string) string {
	shown := container.Get("NetworkSettings.Networks").Map()[network].Get("MacAddress").Str
	if network == mainNetwork(container) {
		return cmp.Or(container.Get("Config.MacAddress").Str, shown)
	}
	return shown
}

// macToKeep is macOn, without an address that Docker before 28 derived from a dynamic IPv4 address.
// Docker gives that one to the next container that gets the IPv4 address.
func macToKeep(container gjson.Result, network string) string {
	mac, endpoint := macOn(container, network), container.Get("NetworkSettings.Networks").Map()[network]
	ip, _ := netip.ParseAddr(endpoint.Get("IPAddress").Str)
	derived := net.HardwareAddr(append([]byte{0x02, 0x42}, ip.AsSlice()...)).String()
	if mac == derived && mac != container.Get("Config.MacAddress").Str && endpoint.Get("IPAMConfig.IPv4Address").Str == "" {
		return ""
	}
	return mac
}

// hidesMAC reports whether inspect leaves open which MAC address the container will have on a network when it starts.
func hidesMAC(container gjson.Result, network string) bool {
	// Both went in API 1.52, but only IPAddress is there when it is empty.
	showsConfigMAC := container.Get("NetworkSettings.IPAddress").Exists()
	return container.Get("State.Status").Str == "exited" && macOn(container, network) == "" &&
		(network != mainNetwork(container) || !showsConfigMAC)
}

// connectingDropsMAC reports whether the daemon keeps MAC addresses on endpoints, but takes them only for a new container.
func (d *daemon) connectingDropsMAC() bool { return d.speaks("1.44") && !d.speaks("1.54") }

func (t *containerTask) warnOfHiddenMAC(network string) {
	t.call.Warn("Docker does not show the MAC address of the stopped container %s on %s, so it is compared only once that runs.", t.name, network)
}

// checkMACs refuses two different addresses for the main network.
func (t *containerTask) checkMACs() error {
	mode, _ := t.valueOf("network_mode").(string)
	want := plainMAC(t.args.String("mac_address"))
	for _, network := range t.networks {
		if own, given := network.endpoint["MacAddress"]; given && want != "" && own != want && network.name == networkOfMode(mode) {
			return fmt.Errorf("mac_address is %s, but networks gives %s for %s; leave one out", want, own, network.name)
		}
	}
	return nil
}

// withMAC returns a copy of an endpoint that has this MAC address, unless it has its own.
func withMAC(endpoint object, mac string) object {
	result := object{}
	if mac != "" {
		result["MacAddress"] = mac
	}
	maps.Copy(result, endpoint)
	return result
}

// moveMAC takes the container's MAC address out of a request, and gives it to the endpoint of the main network.
func moveMAC(request object, endpoints map[string]object, main string) error {
	mac := asJSON(request["MacAddress"]).Str
	delete(request, "MacAddress")
	if mac == "" {
		return nil
	}
	if slices.Contains([]string{"host", "none"}, main) || strings.HasPrefix(main, "container:") {
		return fmt.Errorf("mac_address cannot go with the network mode %s, in which the container has no interface of its own", main)
	}
	endpoints[main] = withMAC(endpoints[main], mac)
	return nil
}
