package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const everyAddress = "0.0.0.0"

type binding struct {
	HostIP   string `json:"HostIp"`
	HostPort string
}

func buildBindings(t *containerTask, v any) (any, error) {
	address, err := t.defaultHostIP()
	if err != nil {
		return nil, err
	}
	return parseBindings(words(v), address)
}

func (t *containerTask) defaultHostIP() (string, error) {
	if t.DefaultHostIP != nil {
		address := strings.Trim(*t.DefaultHostIP, "[]")
		if _, err := netip.ParseAddr(address); err != nil && address != "" {
			return "", fmt.Errorf("default_host_ip %q is not an IP address", address)
		}
		return address, nil
	}
	for _, network := range t.networks {
		if network.hostIP != "" {
			return network.hostIP, nil
		}
	}
	return everyAddress, nil
}

func parseBindings(specs []string, defaultAddress string) (map[string][]binding, error) {
	bindings := map[string][]binding{}
	for _, spec := range specs {
		if err := addBinding(bindings, strings.TrimSpace(spec), defaultAddress); err != nil {
			return nil, fmt.Errorf("%q is not [[ADDRESS:]HOST_PORT:]PORT[/PROTOCOL]: %w", spec, err)
		}
	}
	return bindings, nil
}

func addBinding(bindings map[string][]binding, spec, address string) error {
	if spec == "all" {
		return errors.New("set publish_all_ports for that")
	}
	colon := strings.LastIndex(spec, ":")
	ports, err := expandPorts(spec[colon+1:])
	if err != nil {
		return err
	}
	outer := spec[:max(colon, 0)]
	if strings.Contains(outer, ":") {
		if address, outer, err = net.SplitHostPort(outer); err != nil {
			return errors.New("an IPv6 address goes in square brackets")
		}
		if _, err := netip.ParseAddr(address); err != nil {
			return fmt.Errorf("%q is not an IP address", address)
		}
	}
	var first, last uint64
	if outer != "" {
		if first, last, err = parseRange(outer); err != nil {
			return err
		}
		if len(ports) > 1 && last-first+1 != uint64(len(ports)) {
			return errors.New("the two ranges differ in length")
		}
	}
	for i, port := range ports {
		// If a range is given for one port, Docker picks a free port from it.
		hostPort := outer
		if outer != "" && len(ports) > 1 {
			hostPort = strconv.FormatUint(first+uint64(i), 10)
		}
		bindings[port] = append(bindings[port], binding{address, hostPort})
	}
	return nil
}

func parseRange(ports string) (first, last uint64, err error) {
	from, to, isRange := strings.Cut(ports, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 16)
	last, lastErr := strconv.ParseUint(to, 10, 16)
	if firstErr != nil || lastErr != nil || last < first {
		return 0, 0, fmt.Errorf("%q is not a port or a range of ports", ports)
	}
	return first, last, nil
}

// expandPorts turns `80-81` into `80/tcp` and `81/tcp`.
func expandPorts(spec string) (ports []string, err error) {
	numbers, protocol, _ := strings.Cut(spec, "/")
	if protocol = cmp.Or(strings.ToLower(protocol), "tcp"); protocol != "tcp" && protocol != "udp" && protocol != "sctp" {
		return nil, fmt.Errorf("the protocol %q is not tcp, udp or sctp", protocol)
	}
	first, last, err := parseRange(numbers)
	for port := first; err == nil && port <= last; port++ {
		ports = append(ports, fmt.Sprintf("%d/%s", port, protocol))
	}
	return ports, err
}

func buildExposed(t *containerTask, v any) (any, error) {
	bindings, err := parseBindings(t.PublishedPorts, "")
	if err != nil {
		return nil, err
	}
	exposed := object{}
	for port := range bindings {
		exposed[port] = object{}
	}
	for _, spec := range words(v) {
		ports, err := expandPorts(strings.TrimSpace(spec))
		if err != nil {
			return nil, err
		}
		for _, port := range ports {
			exposed[port] = object{}
		}
	}
	return exposed, nil
}

func exposedEntries(found gjson.Result) entries {
	result := entries{}
	for spec := range found.Map() {
		ports, _ := expandPorts(spec)
		for _, port := range ports {
			result[port] = ""
		}
	}
	return result
}

func bindingEntries(found gjson.Result) entries {
	result := entries{}
	for port, bindings := range found.Map() {
		var addresses []string
		for _, item := range bindings.Array() {
			address := normalAddress(cmp.Or(item.Get("HostIp").Str, everyAddress))
			addresses = append(addresses, net.JoinHostPort(address, unless("0", item.Get("HostPort").Str)))
		}
		if !strings.Contains(port, "/") {
			port += "/tcp"
		}
		slices.Sort(addresses)
		result[port] = strings.Join(addresses, ", ")
	}
	return result
}
