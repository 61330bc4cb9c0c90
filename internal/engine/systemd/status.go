package systemd

import (
	"encoding/hex"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Status returns the unit's properties as `systemctl show` prints them. If it prints one several times, the last counts.
func (u *Unit) Status() map[string]string {
	status := make(map[string]string, len(u.properties))
	for name, variant := range u.properties {
		switch v := variant.Value().(type) {
		case [][]any:
			status[name] = showRows(name, v)
		default:
			status[name] = show(name, v)
		}
	}
	if _, isRecent := u.properties["MemoryPeak"]; isRecent {
		// MemoryPeak came with systemd 255. An older systemctl prints the number that means "unset" for these.
		for _, name := range []string{"IOReadBytes", "IOReadOperations", "IOWriteBytes", "IOWriteOperations"} {
			if property[uint64](u.properties, name) == math.MaxUint64 {
				status[name] = "[not set]"
			}
		}
	}
	for name, text := range status {
		if text == "" {
			delete(status, name)
		}
	}
	return status
}

func show(name string, v any) string {
	switch typed := v.(type) {
	case string:
		return strings.TrimSpace(typed)
	case bool:
		return yesNo(typed)
	case uint64:
		return showCount(name, typed)
	case uint32:
		switch {
		case strings.HasSuffix(name, "Mode") || name == "UMask":
			return fmt.Sprintf("%04o", typed)
		case (name == "UID" || name == "GID") && typed == math.MaxUint32:
			return "[not set]"
		}
		return fmt.Sprint(typed)
	case int64:
		return fmt.Sprint(typed)
	case int32:
		if name == "NUMAPolicy" && typed < 0 {
			return "n/a"
		}
		if strings.HasSuffix(name, "ActionExitStatus") && typed < 0 {
			return ""
		}
		return fmt.Sprint(typed)
	case []string:
		words := make([]string, len(typed))
		for i, word := range typed {
			words[i] = quoted(word)
		}
		return strings.Join(words, " ")
	case []byte:
		if name == "InvocationID" {
			return hex.EncodeToString(typed)
		}
		if strings.HasSuffix(name, "CPUs") || strings.HasSuffix(name, "Nodes") || name == "CPUAffinity" || name == "NUMAMask" {
			return showRanges(typed)
		}
	case []any:
		return showStructure(name, typed)
	}
	return ""
}

func yesNo(truth bool) string {
	if truth {
		return "yes"
	}
	return "no"
}

func quoted(word string) string {
	if !strings.ContainsAny(word, " \t\n\"\\`$*?['()<>|&;!") {
		return word
	}
	return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "`", "\\`", `$`, `\$`, "\n", `\n`, "\t", `\t`).Replace(word) + `"`
}

func showCount(name string, n uint64) string {
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case ends("Timestamp") || name == "NextElapseUSecRealtime" || name == "LastTriggerUSec":
		return showTime(n, "")
	case name == "ManagedOOMMemoryPressureDurationUSec" && n == math.MaxUint64:
		return "[not set]"
	case strings.Contains(name, "USec"):
		return showSpan(n)
	case name == "CapabilityBoundingSet" || name == "AmbientCapabilities":
		return showCapabilities(n)
	case name == "CoredumpFilter":
		return fmt.Sprintf("%#x", n)
	case name == "MountFlags":
		return map[uint64]string{1 << 18: "private", 1 << 19: "slave", 1 << 20: "shared"}[n]
	case name == "RestrictNamespaces":
		return showNamespaces(n)
	case n != math.MaxUint64:
	case ends("Weight", "Shares", "Current", "Peak", "NSec"):
		return "[not set]"
	case begins("IPIngress", "IPEgress"):
		return "[no data]"
	case begins("Limit", "Memory", "DefaultMemory", "StartupMemory", "Effective", "TasksMax"):
		return "infinity"
	}
	return strconv.FormatUint(n, 10)
}

func showTime(microseconds uint64, unset string) string {
	if microseconds == 0 || microseconds == math.MaxUint64 {
		return unset
	}
	return timeOf(microseconds).Format("Mon 2006-01-02 15:04:05 MST")
}

func showSpan(microseconds uint64) string {
	const second, day = 1_000_000, 86_400_000_000
	switch microseconds {
	case 0:
		return "0"
	case math.MaxUint64:
		return "infinity"
	}
	var parts []string
	for _, unit := range []struct {
		suffix string
		size   uint64
	}{
		{"y", 31_557_600 * second}, {"month", 2_629_800 * second}, {"w", 7 * day}, {"d", day},
		{"h", 3600 * second}, {"min", 60 * second}, {"s", second}, {"ms", 1000}, {"us", 1},
	} {
		whole, rest := microseconds/unit.size, microseconds%unit.size
		if whole == 0 {
			continue
		}
		if microseconds < 60*second && rest > 0 {
			digits := len(strconv.FormatUint(unit.size, 10)) - 1
			parts = append(parts, fmt.Sprintf("%d.%0*d%s", whole, digits, rest, unit.suffix))
			break
		}
		parts, microseconds = append(parts, fmt.Sprint(whole, unit.suffix)), rest
	}
	return strings.Join(parts, " ")
}

func showCapabilities(mask uint64) string {
	const inOrder = `chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap linux_immutable
		net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio sys_chroot sys_ptrace
		sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease audit_write audit_control
		setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon bpf checkpoint_restore`
	var held []string
	for bit, name := range strings.Fields(inOrder) {
		if mask&(1<<bit) != 0 {
			held = append(held, "cap_"+name)
		}
	}
	return strings.Join(held, " ")
}

func showNamespaces(mask uint64) string {
	names, bits := strings.Fields("cgroup ipc net mnt pid user uts"), []int{25, 27, 30, 17, 29, 28, 26}
	var allowed []string
	for i, name := range names {
		if mask&(1<<bits[i]) != 0 {
			allowed = append(allowed, name)
		}
	}
	if len(allowed) == 0 || len(allowed) == len(names) {
		return yesNo(len(allowed) == 0)
	}
	return strings.Join(allowed, " ")
}

// showRanges prints a set of processors or nodes, such as 0-3 8.
func showRanges(mask []byte) string {
	has := func(bit int) bool { return bit < 8*len(mask) && mask[bit/8]&(1<<(bit%8)) != 0 }
	var ranges []string
	for bit := 0; bit < 8*len(mask); bit++ {
		if !has(bit) {
			continue
		}
		text := strconv.Itoa(bit)
		if has(bit + 1) {
			for has(bit + 1) {
				bit++
			}
			text += "-" + strconv.Itoa(bit)
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, " ")
}

func showStructure(name string, members []any) string {
	switch first := field[any](members, 0).(type) {
	case uint32: // a job
		if first != 0 {
			return fmt.Sprint(first)
		}
	case string:
		if name == "LoadError" && first != "" {
			return fmt.Sprintf(`%s "%s"`, first, field[string](members, 1))
		}
	case uint64:
		if strings.HasSuffix(name, "DirectoryQuota") {
			return showQuota(first, field[uint32](members, 1), field[string](members, 2) == "yes")
		}
	case bool: // an allow list or a deny list
		list := strings.Join(field[[]string](members, 1), " ")
		if !first && list != "" {
			return "~" + list
		}
		return list
	case []int32: // exit statuses, then signals
		words := strings.Fields(strings.Trim(fmt.Sprint(first), "[]"))
		for _, signal := range field[[]int32](members, 1) {
			words = append(words, strings.TrimPrefix(signalName(signal), "SIG"))
		}
		return strings.Join(words, " ")
	}
	return ""
}

// showQuota prints a size in bytes or, if there is none, a share of the disk.
func showQuota(size uint64, share uint32, enforced bool) string {
	switch {
	case !enforced:
		return "[not set]"
	case size != math.MaxUint64:
		return strconv.FormatUint(size, 10)
	}
	return fmt.Sprintf("%.0f%%", float64(share)*100/math.MaxUint32)
}

// showRows prints a list of structures. systemctl prints some lists on one line. Of the others, this returns the last line.
func showRows(name string, rows [][]any) string {
	var words []string
	for _, row := range rows {
		switch name {
		case "IPAddressAllow", "IPAddressDeny":
			words = append(words, fmt.Sprintf("%s/%d", net.IP(field[[]byte](row, 1)), field[uint32](row, 2)))
		case "BindPaths", "BindReadOnlyPaths":
			word := field[string](row, 0) + ":" + field[string](row, 1)
			if field[bool](row, 2) {
				word = "-" + word
			}
			if field[uint64](row, 3) != 0 {
				word += ":rbind"
			}
			words = append(words, word)
		default:
			words = []string{showRow(name, row)}
		}
	}
	return strings.Join(words, " ")
}

func showRow(name string, row []any) string {
	first, second := field[string](row, 0), field[string](row, 1)
	switch {
	case strings.HasPrefix(name, "Exec"):
		return showExec(name, row)
	case name == "EnvironmentFiles":
		return fmt.Sprintf("%s (ignore_errors=%s)", first, yesNo(field[bool](row, 1)))
	case name == "Listen", name == "Paths":
		return fmt.Sprintf("%s (%s)", second, first)
	case strings.HasSuffix(name, "DirectorySymlink"):
		return first + ":" + second
	case name == "DeviceAllow":
		return first + " " + second
	case name == "TimersMonotonic":
		return fmt.Sprintf("{ %s=%s ; next_elapse=%s }", first, showSpan(field[uint64](row, 1)), showSpan(field[uint64](row, 2)))
	case name == "TimersCalendar":
		return fmt.Sprintf("{ %s=%s ; next_elapse=%s }", first, second, showTime(field[uint64](row, 2), "(null)"))
	}
	return ""
}

func showExec(name string, row []any) string {
	s := commandOf(row, command{})
	flags := "ignore_errors=" + yesNo(s.mayFail)
	if strings.HasSuffix(name, "Ex") {
		flags = "flags=" + strings.Join(field[[]string](row, 2), " ")
	}
	code, status := "(null)", fmt.Sprint(s.status)
	if s.code >= 1 && s.code <= 3 {
		code = []string{"exited", "killed", "dumped"}[s.code-1]
	}
	if s.code != codeExited {
		status += "/" + strings.TrimPrefix(signalName(s.status), "SIG")
	}
	return fmt.Sprintf("{ path=%s ; argv[]=%s ; %s ; start_time=[%s] ; stop_time=[%s] ; pid=%d ; code=%s ; status=%s }",
		s.program, strings.Join(s.argv, " "), flags,
		showTime(field[uint64](row, 3), "n/a"), showTime(field[uint64](row, 5), "n/a"), s.pid, code, status)
}
