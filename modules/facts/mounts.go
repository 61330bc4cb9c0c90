package facts

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type mount struct {
	device, point, kind, options string
	dump, pass                   int64
}

func (h *host) mountTable() (table []mount) {
	for _, line := range splitLines(cmp.Or(h.read("/etc/mtab"), h.read("/proc/mounts"))) {
		if f := strings.Fields(line); len(f) >= 6 {
			table = append(table, mount{unescape(f[0]), unescape(f[1]), f[2], unescape(f[3]), number(f[4]), number(f[5])})
		}
	}
	return table
}

// unescape undoes the kernel's \040 for a space, and the like.
func unescape(field string) string {
	var out strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+4 <= len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				out.WriteByte(byte(code))
				i += 3
				continue
			}
		}
		out.WriteByte(field[i])
	}
	return out.String()
}

// mounts lists the file systems that have a device or a server behind them.
func (h *host) mounts() []facts {
	bound := map[string]bool{}
	for _, line := range h.lines("/proc/self/mountinfo") {
		if f := strings.Fields(line); len(f) > 4 && f[3] != "/" {
			bound[unescape(f[4])] = true
		}
	}
	var visible []mount
	for _, m := range h.mountTable() {
		if m.kind != "none" && (strings.IndexAny(m.device, `/\`) == 0 || strings.Contains(m.device, ":/")) {
			visible = append(slices.DeleteFunc(visible, func(under mount) bool { return under.point == m.point }), m)
		}
	}

	// A dead server makes statfs hang for good, so each is asked on its own and may be left behind.
	sizes := make([]chan facts, len(visible))
	for i, m := range visible {
		sizes[i] = make(chan facts, 1)
		go func() { sizes[i] <- fileSystemSize(h.root + m.point) }()
	}
	uuids := h.fileSystemUUIDs()
	waiting, cancel := context.WithTimeout(h.call.Context, h.patience)
	defer cancel()

	found := make([]facts, len(visible))
	for i, m := range visible {
		if bound[m.point] {
			m.options += ",bind"
		}
		found[i] = facts{"mount": m.point, "device": m.device, "fstype": m.kind, "options": m.options, "dump": m.dump, "passno": m.pass, "uuid": "N/A"}
		if strings.HasPrefix(m.device, "/dev/") {
			found[i]["uuid"] = cmp.Or(uuids[m.device], uuids[h.resolve(m.device)], "N/A")
		}
		if size, answered := await(waiting, sizes[i]); answered {
			maps.Copy(found[i], size)
		} else {
			h.warn("The size of %s is missing: it did not answer in %s.", m.point, h.patience)
			found[i]["note"] = "Could not get extra information due to timeout"
		}
	}
	return found
}

// await takes an answer that is there even if the time is up.
func await(waiting context.Context, answer chan facts) (facts, bool) {
	select {
	case size := <-answer:
		return size, true
	case <-waiting.Done():
		if len(answer) > 0 {
			return <-answer, true
		}
		return nil, false
	}
}

// fileSystemUUIDs maps device paths to UUIDs: from udev's links, or from lsblk where there is no udev.
func (h *host) fileSystemUUIDs() map[string]string {
	const dir = "/dev/disk/by-uuid"
	uuids := map[string]string{}
	for _, uuid := range h.list(dir) {
		if device := h.resolve(filepath.Join(dir, uuid)); device != "" {
			uuids[device] = uuid
		}
	}
	if len(uuids) == 0 {
		output, _ := h.run("lsblk", "-lnpo", "NAME,UUID")
		for _, line := range splitLines(output) {
			device, uuid := cut(line, " ")
			uuids[device] = uuid
		}
	}
	return uuids
}
