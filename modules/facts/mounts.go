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

func (g *gatherer) mountTable() (table []mount) {
	for _, line := range splitLines(cmp.Or(g.read("/etc/mtab"), g.read("/proc/mounts"))) {
		if f := strings.Fields(line); len(f) >= 6 {
			table = append(table, mount{unescape(f[0]), unescape(f[1]), f[2], unescape(f[3]), number(f[4]), number(f[5])})
		}
	}
	return table
}

// unescape decodes the kernel's octal escapes, such as \040 for a space.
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

// mounts lists the file systems that are on a device or a server.
func (g *gatherer) mounts() []facts {
	bound := map[string]bool{}
	for _, line := range g.lines("/proc/self/mountinfo") {
		if f := strings.Fields(line); len(f) > 4 && f[3] != "/" {
			bound[unescape(f[4])] = true
		}
	}
	var visible []mount
	for _, m := range g.mountTable() {
		if m.kind != "none" && (strings.IndexAny(m.device, `/\`) == 0 || strings.Contains(m.device, ":/")) {
			visible = append(slices.DeleteFunc(visible, func(under mount) bool { return under.point == m.point }), m)
		}
	}

	// statfs can hang for ever if a server is down. So each mount gets its own goroutine, which we may stop waiting for.
	sizes := make([]chan facts, len(visible))
	for i, m := range visible {
		sizes[i] = make(chan facts, 1)
		go func() { sizes[i] <- fileSystemSize(g.Path(m.point)) }()
	}
	uuids := g.fileSystemUUIDs()
	waiting, cancel := context.WithTimeout(g.Context, g.timeout)
	defer cancel()

	found := make([]facts, len(visible))
	for i, m := range visible {
		if bound[m.point] {
			m.options += ",bind"
		}
		found[i] = facts{"mount": m.point, "device": m.device, "fstype": m.kind, "options": m.options, "dump": m.dump, "passno": m.pass, "uuid": "N/A"}
		if strings.HasPrefix(m.device, "/dev/") {
			found[i]["uuid"] = cmp.Or(uuids[m.device], uuids[g.resolve(m.device)], "N/A")
		}
		if size, answered := await(waiting, sizes[i]); answered {
			maps.Copy(found[i], size)
		} else {
			g.warn("The size of %s is missing: it did not answer in %s.", m.point, g.timeout)
			found[i]["note"] = "Could not get extra information due to timeout"
		}
	}
	return found
}

// await waits for an answer. It returns one that has already arrived, even if the time is up.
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
func (g *gatherer) fileSystemUUIDs() map[string]string {
	const dir = "/dev/disk/by-uuid"
	uuids := map[string]string{}
	for _, uuid := range g.list(dir) {
		if device := g.resolve(filepath.Join(dir, uuid)); device != "" {
			uuids[device] = uuid
		}
	}
	if len(uuids) == 0 {
		output, _ := g.run("lsblk", "-lnpo", "NAME,UUID")
		for _, line := range splitLines(output) {
			device, uuid := cut(line, " ")
			uuids[device] = uuid
		}
	}
	return uuids
}
