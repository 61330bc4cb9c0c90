package facts

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"gopack/internal/value"
)

func commandLineFacts(g *gatherer) facts {
	quoted := false
	words := strings.FieldsFunc(g.read("/proc/cmdline"), func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && unicode.IsSpace(r)
	})
	if len(words) == 0 {
		return nil
	}
	last, all := facts{}, facts{}
	for _, word := range words {
		key, text, hasValue := strings.Cut(word, "=")
		if !hasValue {
			last[key], all[key] = true, true
			continue
		}
		last[key] = text
		switch earlier := all[key].(type) {
		case nil:
			all[key] = text
		case []any:
			all[key] = append(earlier, text)
		default:
			all[key] = []any{earlier, text}
		}
	}
	return facts{"cmdline": last, "proc_cmdline": all}
}

func resolverFacts(g *gatherer) facts {
	dns := facts{}
	for _, line := range g.lines("/etc/resolv.conf") {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch keyword, values := words[0], words[1:]; keyword {
		case "nameserver":
			earlier, _ := dns["nameservers"].([]string)
			dns["nameservers"] = append(earlier, values[0])
		case "domain":
			dns[keyword] = values[0]
		case "search", "sortlist":
			dns[keyword] = values
		case "options":
			if dns[keyword] == nil {
				dns[keyword] = facts{}
			}
			options := dns[keyword].(facts)
			for _, word := range values {
				name, text := cut(word, ":")
				if options[name] = text; text == "" {
					options[name] = true
				}
			}
		}
	}
	return facts{"dns": dns}
}

func loadFacts(g *gatherer) facts {
	fields := strings.Fields(g.read("/proc/loadavg"))
	if len(fields) < 3 {
		return nil
	}
	load := facts{}
	for i, span := range []string{"1m", "5m", "15m"} {
		average, _ := strconv.ParseFloat(fields[i], 64)
		load[span] = value.Float(average)
	}
	return facts{"loadavg": load}
}

func chrootFacts(g *gatherer) facts {
	ours, err := os.Stat(g.Path("/"))
	if err != nil {
		return nil
	}
	if g.Getenv("debian_chroot") != "" {
		return facts{"is_chroot": true}
	}
	if first, err := os.Stat(g.Path("/proc/1/root/.")); err == nil {
		return facts{"is_chroot": !os.SameFile(ours, first)}
	}
	// Only root may read /proc/1/root. Other users check the inode of /, because a file system's top folder has a fixed number.
	top := uint64(2)
	for _, m := range g.mountTable() {
		if inode, special := map[string]uint64{"btrfs": 256, "xfs": 128}[m.kind]; special && m.point == "/" {
			top = inode
		}
	}
	return facts{"is_chroot": ours.Sys().(*syscall.Stat_t).Ino != top}
}

func iscsiFacts(g *gatherer) facts {
	return facts{"iscsi_iqn": assignments(g.read("/etc/iscsi/initiatorname.iscsi"))["InitiatorName"]}
}

func nvmeFacts(g *gatherer) facts {
	for _, line := range g.lines("/etc/nvme/hostnqn") {
		if strings.HasPrefix(line, "nqn.") {
			return facts{"hostnqn": line}
		}
	}
	return facts{"hostnqn": ""}
}

func fibreChannelFacts(g *gatherer) facts {
	names := []string{}
	for _, port := range g.list("/sys/class/fc_host") {
		names = append(names, strings.TrimPrefix(g.read("/sys/class/fc_host/"+port+"/port_name"), "0x"))
	}
	return facts{"fibre_channel_wwn": names}
}
