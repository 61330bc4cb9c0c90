package docker

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"
)

// endpointsOf returns, for each of a container's networks, the settings that join it again as it is now.
func endpointsOf(container gjson.Result) map[string]object {
	endpoints := map[string]object{}
	for name, found := range container.Get("NetworkSettings.Networks").Map() {
		endpoint := object{}
		for _, key := range []string{"IPAMConfig", "Links", "DriverOpts", "GwPriority"} {
			if item := found.Get(key); plain(item) != "" {
				endpoint[key] = item.Value()
			}
		}
		// The daemon adds the short ID by itself.
		own := func(alias string) bool { return len(alias) == shortID && strings.HasPrefix(idOf(container), alias) }
		if aliases := slices.DeleteFunc(stringsOf(found.Get("Aliases")), own); len(aliases) > 0 {
			endpoint["Aliases"] = aliases
		}
		endpoints[name] = withMAC(endpoint, macToKeep(container, name))
	}
	return endpoints
}

func stringsOf(list gjson.Result) (result []string) {
	for _, item := range list.Array() {
		result = append(result, item.String())
	}
	return result
}

func (d *daemon) join(network, container string, endpoint object) error {
	connect := func(endpoint object) error {
		_, err := d.post("/networks/"+url.PathEscape(network)+"/connect", object{"Container": container, "EndpointConfig": endpoint})
		return err
	}
	err := connect(endpoint)
	// The daemon keeps the settings that it refused, and they would fail the container's next start.
	// Only a connection that works can be taken off again.
	if err != nil && len(endpoint) > 0 && connect(object{}) == nil {
		return errors.Join(err, d.leave(network, container))
	}
	return err
}

func (d *daemon) leave(network, container string) error {
	_, err := ask(d, d.api.NetworkDisconnect, network, client.NetworkDisconnectOptions{Container: container, Force: true})
	return err
}

// rejoin changes a container's settings on a network, and puts the old ones back if the new are refused.
func (d *daemon) rejoin(network, container string, old, endpoint object) error {
	if err := d.leave(network, container); err != nil {
		return err
	}
	if err := d.join(network, container, endpoint); err != nil {
		return errors.Join(err, d.join(network, container, old))
	}
	return nil
}

// plainAddress gives an address or a subnet its one spelling. Other text stays as it is.
func plainAddress(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.String()
	}
	return text
}
