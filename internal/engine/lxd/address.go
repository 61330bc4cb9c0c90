// Package lxd is the client for LXD and Incus. It finds a server as lxc and incus do, from their own files.
package lxd

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
)

// ParseAddress turns what `lxc remote add` takes into what it stores: https://host:port or unix://path.
func ParseAddress(text string) (string, error) {
	text = strings.TrimSpace(text)
	if path, isSocket := SocketPath(text); isSocket {
		if path != "" && !filepath.IsAbs(path) {
			return "", fmt.Errorf("the socket in %q must be an absolute path", text)
		}
		return "unix://" + path, nil
	}
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		rest = text
	} else if scheme != "https" {
		return "", fmt.Errorf("LXD is reached by https:// or unix:, not by %s://", scheme)
	}
	if strings.Contains(rest, "@") {
		return "", fmt.Errorf("an LXD address cannot hold a user name or password")
	}
	rest = strings.TrimSuffix(rest, "/")
	host, port, err := net.SplitHostPort(rest)
	if err != nil {
		host, port = strings.TrimSuffix(strings.TrimPrefix(rest, "["), "]"), "8443"
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !validHost(host) {
		return "", fmt.Errorf("%q is not an LXD address: use host, host:port, [IPv6]:port, https://host:port or unix:PATH", text)
	}
	return "https://" + net.JoinHostPort(host, port), nil
}

func validHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return host != "" && strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// SocketPath returns the path in a socket's address. An empty path stands for the local server.
func SocketPath(address string) (path string, isSocket bool) {
	if strings.HasPrefix(address, "/") {
		return address, true
	}
	path, isSocket = strings.CutPrefix(address, "unix:")
	return strings.TrimPrefix(path, "//"), isSocket
}

// SameAddress reports whether two stored addresses differ only in spelling.
func SameAddress(a, b string) bool { return canonical(a) == canonical(b) }

func canonical(address string) string {
	if path, isSocket := SocketPath(address); isSocket {
		return "unix://" + path
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	host, port := strings.ToLower(parsed.Hostname()), parsed.Port()
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.String()
	}
	if port == "" {
		port = "443"
	}
	return parsed.Scheme + "://" + net.JoinHostPort(host, port) + strings.TrimSuffix(parsed.Path, "/")
}
