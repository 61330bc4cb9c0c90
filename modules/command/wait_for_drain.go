package command

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// tcpStateCodes holds each state's number in /proc/net/tcp.
var tcpStateCodes = map[string]string{
	"ESTABLISHED": "01", "SYN_SENT": "02", "SYN_RECV": "03", "FIN_WAIT1": "04", "FIN_WAIT2": "05", "TIME_WAIT": "06",
}

// drain selects the connections that `state: drained` waits for.
type drain struct {
	port            uint16
	states          []string
	local, excluded []netip.Addr
}

func (w *waiter) portDrained() (_ *condition, err error) {
	h, d := w.call.Host, drain{port: uint16(w.port)}
	for _, state := range w.ActiveConnectionStates {
		d.states = append(d.states, tcpStateCodes[state])
	}
	if d.local, err = resolve(h.Context, w.Host); err != nil {
		return nil, err
	}
	if d.excluded, err = resolve(h.Context, w.ExcludeHosts...); err != nil {
		return nil, err
	}
	return &condition{w.endpoint() + " to drain", func(context.Context) (bool, error) {
		for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			table, err := os.ReadFile(h.Path(path))
			if path == "/proc/net/tcp6" && errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil || d.anyActive(string(table)) {
				return false, err
			}
		}
		return true, nil
	}}, nil
}

func resolve(ctx context.Context, hosts ...string) (addresses []netip.Addr, err error) {
	for _, host := range hosts {
		found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, fmt.Errorf("cannot find the address of %s: %w", host, err)
		}
		for _, address := range found {
			addresses = append(addresses, address.Unmap())
		}
	}
	return addresses, nil
}

func (d drain) anyActive(table string) bool {
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 4 || !slices.Contains(d.states, fields[3]) {
			continue
		}
		local, remote := parseSocket(fields[1]), parseSocket(fields[2])
		watched := slices.ContainsFunc(d.local, func(address netip.Addr) bool {
			return address == local.Addr() || address == netip.IPv6Unspecified() || (address.IsUnspecified() && local.Addr().Is4())
		})
		if watched && local.Port() == d.port && !slices.Contains(d.excluded, remote.Addr()) {
			return true
		}
	}
	return false
}

// parseSocket reads ADDRESS:PORT in hexadecimal. The kernel prints an address as 32-bit words in the machine's byte order.
func parseSocket(text string) netip.AddrPort {
	addressText, portText, _ := strings.Cut(text, ":")
	words, _ := hex.DecodeString(addressText)
	var raw []byte
	for ; len(words) >= 4; words = words[4:] {
		raw = binary.NativeEndian.AppendUint32(raw, binary.BigEndian.Uint32(words))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
