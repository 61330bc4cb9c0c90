package facts

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func fileSystemSize(path string) facts {
	var s unix.Statfs_t
	if unix.Statfs(path, &s) != nil {
		return nil
	}
	return facts{
		"size_total": uint64(s.Frsize) * s.Blocks, "size_available": uint64(s.Frsize) * s.Bavail,
		"block_size": s.Bsize, "block_total": s.Blocks, "block_available": s.Bavail, "block_used": s.Blocks - s.Bavail,
		"inode_total": s.Files, "inode_available": s.Ffree, "inode_used": s.Files - min(s.Files, s.Ffree),
	}
}

// readNetwork asks the kernel over netlink. Nothing is sent on any network.
func readNetwork() (state networkState, err error) {
	// The default route is the route to a public address. With policy routing or a VPN, it may not be in the main table.
	// These are the addresses that Ansible looks up in the routing table.
	state.default4 = routeTo(netip.MustParseAddr("8.8.8.8"))
	state.default6 = routeTo(netip.MustParseAddr("2404:6800:400a:800::1012"))

	addresses, addressErr := dump(unix.RTM_GETADDR, unix.RTM_NEWADDR)
	for _, m := range addresses {
		// The header is an ifaddrmsg: family, prefix length, flags, scope, index.
		ip, ok := netip.AddrFromSlice(m.attributes[unix.IFA_LOCAL])
		if !ok {
			ip, ok = netip.AddrFromSlice(m.attributes[unix.IFA_ADDRESS])
		}
		if !ok {
			continue
		}
		scopes := map[byte]string{unix.RT_SCOPE_UNIVERSE: "global", unix.RT_SCOPE_SITE: "site", unix.RT_SCOPE_LINK: "link", unix.RT_SCOPE_HOST: "host"}
		state.addresses = append(state.addresses, address{
			index: int(binary.NativeEndian.Uint32(m.header[4:])), Prefix: netip.PrefixFrom(ip, int(m.header[1])),
			label: unix.ByteSliceToString(m.attributes[unix.IFA_LABEL]), broadcast: m.address(unix.IFA_BROADCAST),
			scope: cmp.Or(scopes[m.header[3]], strconv.Itoa(int(m.header[3]))), secondary: m.header[2]&unix.IFA_F_SECONDARY != 0,
		})
	}
	routes, routeErr := dump(unix.RTM_GETROUTE, unix.RTM_NEWROUTE)
	for _, m := range routes {
		// The header is an rtmsg: family, two prefix lengths, type of service, table, protocol, scope, type.
		if ip, ok := netip.AddrFromSlice(m.attributes[unix.RTA_DST]); ok && m.header[4] == unix.RT_TABLE_LOCAL && m.header[7] == unix.RTN_LOCAL {
			state.local = append(state.local, netip.PrefixFrom(ip, int(m.header[1])))
		}
	}
	return state, cmp.Or(addressErr, routeErr)
}

type message struct {
	header     []byte
	attributes map[uint16][]byte
}

func (m message) address(attribute uint16) string {
	if ip, ok := netip.AddrFromSlice(m.attributes[attribute]); ok {
		return ip.String()
	}
	return ""
}

func dump(request int, answer uint16) ([]message, error) {
	data, err := syscall.NetlinkRIB(request, unix.AF_UNSPEC)
	return parseMessages(data, answer), err
}

func parseMessages(data []byte, kind uint16) (messages []message) {
	raw, _ := syscall.ParseNetlinkMessage(data)
	for _, m := range raw {
		if m.Header.Type != kind {
			continue
		}
		attributes, _ := syscall.ParseNetlinkRouteAttr(&m)
		parsed := message{header: m.Data, attributes: map[uint16][]byte{}}
		for _, attribute := range attributes {
			parsed.attributes[attribute.Attr.Type] = attribute.Value
		}
		messages = append(messages, parsed)
	}
	return messages
}

// routeTo does what `ip route get` does. If there is no route, it returns the zero value.
func routeTo(destination netip.Addr) (found route) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return found
	}
	defer func() { _ = unix.Close(socket) }()
	target, family := destination.AsSlice(), uint8(unix.AF_INET6)
	if destination.Is4() {
		family = unix.AF_INET
	}
	request, err := binary.Append(nil, binary.NativeEndian, struct {
		unix.NlMsghdr
		unix.RtMsg
		unix.RtAttr
	}{
		unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + unix.SizeofRtMsg + unix.SizeofRtAttr + len(target)), Type: unix.RTM_GETROUTE, Flags: unix.NLM_F_REQUEST},
		unix.RtMsg{Family: family, Dst_len: uint8(destination.BitLen())},
		unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(target)), Type: unix.RTA_DST},
	})
	if err != nil || unix.Sendto(socket, append(request, target...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return found
	}
	answer := make([]byte, 8192)
	size, _, err := unix.Recvfrom(socket, answer, unix.MSG_DONTWAIT)
	if err != nil {
		return found
	}
	for _, m := range parseMessages(answer[:size], unix.RTM_NEWROUTE) {
		if index := m.attributes[unix.RTA_OIF]; len(index) == 4 {
			found = route{int(binary.NativeEndian.Uint32(index)), m.address(unix.RTA_PREFSRC), m.address(unix.RTA_GATEWAY)}
		}
	}
	return found
}
