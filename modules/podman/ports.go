package podman

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"gopack/internal/host/fileattr"
)

// hostPorts returns the addresses of the host's ports that a container publishes, by PORT/PROTOCOL.
func hostPorts(container gjson.Result) map[string][]string {
	addresses := map[string][]string{}
	for inside, bindings := range container.Get("HostConfig.PortBindings").Map() {
		_, protocol, _ := strings.Cut(inside, "/")
		for _, binding := range bindings.Array() {
			port := binding.Get("HostPort").Str + "/" + protocol
			addresses[port] = append(addresses[port], binding.Get("HostIp").Str)
		}
	}
	return addresses
}

// checkRootlessPorts fails if a created container cannot have a port, other than those that old is about to free.
// When rootless Podman 4 finds that out itself, it keeps the container's addresses allocated until the host
// restarts, and an old container with the same fixed address could not come back.
func checkRootlessPorts(created, old gjson.Result) error {
	if !isOurRootless(created) || created.Get("HostConfig.NetworkMode").Str != "bridge" ||
		isUp(old) && old.Get("HostConfig.NetworkMode").Str == "host" {
		return nil
	}
	freed := hostPorts(old)
	for port, addresses := range hostPorts(created) {
		if isUp(old) && freed[port] != nil {
			continue
		}
		for _, address := range addresses {
			err := tryPort(address, port)
			if errors.Is(err, syscall.EACCES) {
				return fmt.Errorf("%w; a rootless container needs a higher port, or a lower net.ipv4.ip_unprivileged_port_start", err)
			}
			if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EADDRNOTAVAIL) {
				return err
			}
		}
	}
	return nil
}

// isOurRootless is false where `executable` leads to another user's Podman, or another machine's.
func isOurRootless(container gjson.Result) bool {
	info, err := os.Stat(container.Get("StaticDir").Str)
	return err == nil && os.Geteuid() != 0 && int(fileattr.Status(info).Uid) == os.Geteuid()
}

func tryPort(address, port string) (err error) {
	number, protocol, _ := strings.Cut(port, "/")
	if !strings.Contains(address, ":") {
		protocol += "4"
	}
	var socket io.Closer
	if place := net.JoinHostPort(cmp.Or(address, "0.0.0.0"), number); strings.HasPrefix(protocol, "udp") {
		socket, err = net.ListenPacket(protocol, place)
	} else {
		socket, err = net.Listen(protocol, place)
	}
	if err != nil {
		return err
	}
	return socket.Close()
}
