package system

import (
	"fmt"
	"os"

	"github.com/moby/sys/mountinfo"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// findMount returns the topmost mount at path, or nil.
func findMount(h *host.Host, path string) (*mountEntry, error) {
	table, err := os.Open(h.Path("/proc/self/mountinfo"))
	if err != nil {
		return nil, fmt.Errorf("cannot tell what is mounted: %w", err)
	}
	defer table.Close()
	path = fileattr.RealPath(h.Abs(path))
	mounts, err := mountinfo.GetMountsFromReader(table, func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != path, false })
	if len(mounts) == 0 {
		return nil, err
	}
	top := mounts[len(mounts)-1]
	return &mountEntry{source: top.Source, point: path, options: top.Options + "," + top.VFSOptions}, nil
}
