package command

import (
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
	"time"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/pyregexp"
)

func endpoint(args option.Args) string {
	return fmt.Sprintf("%s:%d", args.String("host"), args.Int("port"))
}

func dial(args option.Args, deadline time.Time) (net.Conn, error) {
	dialer := net.Dialer{Timeout: seconds(args, "connect_timeout"), Deadline: deadline}
	return dialer.Dial("tcp", net.JoinHostPort(args.String("host"), strconv.FormatInt(args.Int("port"), 10)))
}

func portClosed(args option.Args) *condition {
	return &condition{awaited: endpoint(args) + " to stop.", holds: func(deadline time.Time) (bool, error) {
		conn, err := dial(args, deadline)
		if err == nil {
			_ = conn.Close()
		}
		// An attempt that our own deadline cut short shows nothing.
		return err != nil && time.Now().Before(deadline), nil
	}}
}

func portOpen(args option.Args, pattern *pyregexp.Pattern) *condition {
	awaited := endpoint(args)
	if pattern != nil {
		awaited = fmt.Sprintf("search string %s in %s", args.String("search_regex"), awaited)
	}
	return &condition{awaited: awaited, holds: func(deadline time.Time) (bool, error) {
		conn, err := dial(args, deadline)
		if err != nil {
			return false, nil
		}
		defer func() { _ = conn.Close() }()
		if pattern == nil {
			return true, nil
		}
		_ = conn.SetReadDeadline(deadline)
		var received []byte
		for chunk := make([]byte, 64<<10); ; {
			size, err := conn.Read(chunk)
			if err != nil {
				return false, nil
			}
			received = append(received[max(0, len(received)-searchOverlap):], chunk[:size]...)
			if match, err := pattern.Search(string(received)); match != nil || err != nil {
				return match != nil, err
			}
		}
	}}
}

// stateCodes spells TCP states as /proc/net/tcp does.
func stateCodes(names []string) (codes []string, err error) {
	known := []string{"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown active_connection_state (%s) defined", name)
		}
		codes = append(codes, fmt.Sprintf("%02X", slices.Index(known, name)+1))
	}
	return codes, nil
}

// drain says which connections count.
type drain struct {
	port            uint16
	states          []string
	local, excluded []netip.Addr
}

func portDrained(call *module.Call) (*condition, error) {
	d := drain{port: uint16(call.Args.Int("port"))}
	var err error
	if d.states, err = stateCodes(call.Args.Strings("active_connection_states")); err != nil {
		return nil, err
	}
	if d.local, err = resolve(call, call.Args.String("host")); err != nil {
		return nil, err
	}
	if d.excluded, err = resolve(call, call.Args.Strings("exclude_hosts")...); err != nil {
		return nil, err
	}
	return &condition{awaited: endpoint(call.Args) + " to drain", holds: func(time.Time) (bool, error) {
		for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			table, err := os.ReadFile(path)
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

func resolve(call *module.Call, hosts ...string) (addresses []netip.Addr, err error) {
	for _, host := range hosts {
		found, err := net.DefaultResolver.LookupNetIP(call.Context, "ip", host)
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

// parseSocket reads ADDRESS:PORT in hexadecimal. The kernel prints an address as 32-bit words in the machine's own order.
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
