package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
)

// HeldPorts returns the addresses of the host's ports that a container holds, by PORT/PROTOCOL. Only one that is up holds any.
func HeldPorts(container *podman.Container) map[string][]string {
	if !container.IsUp() {
		return nil
	}
	return publishedPorts(container)
}

func publishedPorts(container *podman.Container) map[string][]string {
	addresses := map[string][]string{}
	for inside, bindings := range container.HostConfig.PortBindings {
		_, protocol, _ := strings.Cut(inside, "/")
		for _, binding := range bindings {
			port := binding.HostPort + "/" + protocol
			addresses[port] = append(addresses[port], binding.HostIP)
		}
	}
	return addresses
}

// CheckRootlessPorts fails if a created container cannot have one of its ports. It skips those of old, which may be nil.
//
// If rootless Podman 4 finds that out itself, it keeps the container's addresses allocated until
// the host restarts. Then no container with the same fixed address can start, not even the old one.
func CheckRootlessPorts(h *host.Host, created, old *podman.Container) error {
	if created == nil || !isOurRootless(h, created) || created.HostConfig.NetworkMode != "bridge" ||
		old.IsUp() && old.HostConfig.NetworkMode == "host" {
		return nil
	}
	freed := HeldPorts(old)
	for port, addresses := range publishedPorts(created) {
		if freed[port] != nil {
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

// isOurRootless is false if `executable` leads to the Podman of another user or another machine.
func isOurRootless(h *host.Host, container *podman.Container) bool {
	info, err := os.Stat(container.StaticDir)
	return err == nil && h.UID != 0 && int(info.Sys().(*syscall.Stat_t).Uid) == h.UID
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
