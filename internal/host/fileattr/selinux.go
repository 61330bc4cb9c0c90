package fileattr

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
)

// contextParts counts user, role, type and level. The level may hold colons itself.
const contextParts = 4

// These are variables so that tests can stand in for a kernel with SELinux.
var (
	contextAttribute = "security.selinux"
	selinuxEnabled   = sync.OnceValue(func() bool {
		return Exists("/sys/fs/selinux/enforce") && Exists("/etc/selinux/config")
	})
)

// SELinuxEnabled reports whether the host runs with SELinux.
func SELinuxEnabled() bool { return selinuxEnabled() }

// Context returns the parts of a file's SELinux context, or nil without SELinux or a label.
func Context(path string) []string {
	if !selinuxEnabled() {
		return nil
	}
	buffer := make([]byte, 4096)
	size, err := unix.Lgetxattr(path, contextAttribute, buffer)
	if err != nil {
		return nil
	}
	return splitContext(string(buffer[:size]))
}

func splitContext(text string) []string {
	parts := strings.SplitN(strings.TrimRight(text, "\x00\n"), ":", contextParts)
	if len(parts) < contextParts-1 {
		return nil
	}
	return parts
}

// policyContext returns the context that the policy gives a path, or nil if it gives none.
func policyContext(h *host.Host, path string) ([]string, error) {
	output, err := h.Run(host.Command{Argv: []string{"matchpathcon", "-n", h.Abs(path)}, Timeout: time.Minute})
	if err != nil {
		return nil, fmt.Errorf("cannot ask the SELinux policy about %s: %w", path, err)
	}
	return splitContext(output.Stdout), nil
}

// contextFor returns the context that path should have, given the one that it has.
func (w Wanted) contextFor(path string, current []string) ([]string, error) {
	if !selinuxEnabled() || w.context == [contextParts]string{} || w.hasFixedLabel(path) {
		return current, nil
	}
	var policy []string
	if current == nil || slices.Contains(w.context[:], "_default") {
		var err error
		if policy, err = policyContext(w.host, path); err != nil {
			return nil, err
		}
	}
	wanted := slices.Clone(current)
	if wanted == nil {
		if wanted = slices.Clone(policy); wanted == nil {
			return nil, errors.New("cannot set part of the SELinux context of " + path + ": it has none, and the policy gives none")
		}
	}
	for i := range wanted {
		if part := w.context[i]; part == "_default" && i < len(policy) {
			wanted[i] = policy[i]
		} else if part != "" && part != "_default" {
			wanted[i] = part
		}
	}
	return wanted, nil
}

// hasFixedLabel reports whether path is on a file system, such as NFS, that cannot label single files.
func (w Wanted) hasFixedLabel(path string) bool {
	mounts, _ := os.ReadFile("/proc/mounts")
	kind := fileSystemOf(string(mounts), RealPath(path))
	return slices.ContainsFunc(w.fixedLabelTypes, func(name string) bool { return name != "" && strings.Contains(kind, name) })
}

func fileSystemOf(mounts, path string) (kind string) {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	longest := 0
	for line := range strings.Lines(mounts) {
		if fields := strings.Fields(line); len(fields) > 2 {
			point := strings.TrimSuffix(unescape.Replace(fields[1]), "/") + "/"
			if strings.HasPrefix(path+"/", point) && len(point) >= longest {
				kind, longest = fields[2], len(point)
			}
		}
	}
	return kind
}

func setContext(path string, parts []string) error {
	label := strings.Join(parts, ":")
	if err := unix.Lsetxattr(path, contextAttribute, []byte(label+"\x00"), 0); err != nil {
		return fmt.Errorf("invalid selinux context: cannot label %s as %s: %w", path, label, err)
	}
	return nil
}
