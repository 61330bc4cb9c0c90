package system

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// mountEntry is a mount that the kernel has now.
type mountEntry struct{ source, point, options string }

// comesFrom also knows a device by any of its links, an image by its loop device, and the folder of a bind mount.
func (m *mountEntry) comesFrom(h *host.Host, source string) bool {
	resolved := fileattr.RealPath(source)
	image := readSetting(h, "/sys/block/"+filepath.Base(m.source)+"/loop/backing_file")
	if m.source == source || fileattr.RealPath(m.source) == resolved || image == resolved {
		return true
	}
	bound, err := os.Stat(source)
	mounted, _ := os.Stat(m.point)
	return err == nil && mounted != nil && os.SameFile(bound, mounted)
}

// has reports whether the kernel shows each of the options.
func (m *mountEntry) has(options string) bool {
	shown, wanted := strings.Split(m.options, ","), strings.Split(options, ",")
	// The kernel shows the mount's own `ro` or `rw` first, and that of the file system later.
	if (shown[0] == "ro") != slices.Contains(wanted, "ro") {
		return false
	}
	shown = append(shown, "defaults", "noauto", "nofail", "_netdev", "bind", "rbind", "loop")
	return !slices.ContainsFunc(wanted, func(option string) bool { return !slices.Contains(shown, option) })
}
