package facts

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"unicode"
)

func commandLineFacts(h *host) facts {
	quoted := false
	words := strings.FieldsFunc(h.read("/proc/cmdline"), func(r rune) bool {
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

func resolverFacts(h *host) facts {
	dns := facts{}
	for _, line := range h.lines("/etc/resolv.conf") {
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

func loadFacts(h *host) facts {
	fields := strings.Fields(h.read("/proc/loadavg"))
	if len(fields) < 3 {
		return nil
	}
	load := facts{}
	for i, span := range []string{"1m", "5m", "15m"} {
		load[span], _ = strconv.ParseFloat(fields[i], 64)
	}
	return facts{"loadavg": load}
}

func chrootFacts(h *host) facts {
	ours, err := os.Stat(h.root + "/")
	if err != nil {
		return nil
	}
	if os.Getenv("debian_chroot") != "" {
		return facts{"is_chroot": true}
	}
	if first, err := os.Stat(h.root + "/proc/1/root/."); err == nil {
		return facts{"is_chroot": !os.SameFile(ours, first)}
	}
	// Only root may look there. Others can tell by the inode, as a file system's top folder has a fixed one.
	top := uint64(2)
	for _, m := range h.mountTable() {
		if inode, special := map[string]uint64{"btrfs": 256, "xfs": 128}[m.kind]; special && m.point == "/" {
			top = inode
		}
	}
	return facts{"is_chroot": ours.Sys().(*syscall.Stat_t).Ino != top}
}

func iscsiFacts(h *host) facts {
	return facts{"iscsi_iqn": assignments(h.read("/etc/iscsi/initiatorname.iscsi"))["InitiatorName"]}
}

func nvmeFacts(h *host) facts {
	for _, line := range h.lines("/etc/nvme/hostnqn") {
		if strings.HasPrefix(line, "nqn.") {
			return facts{"hostnqn": line}
		}
	}
	return facts{"hostnqn": ""}
}

func fibreChannelFacts(h *host) facts {
	names := []string{}
	for _, port := range h.list("/sys/class/fc_host") {
		names = append(names, strings.TrimPrefix(h.read("/sys/class/fc_host/"+port+"/port_name"), "0x"))
	}
	return facts{"fibre_channel_wwn": names}
}
