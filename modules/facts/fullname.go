package facts

import (
	"time"

	"gopack/internal/host"
	"gopack/internal/module"
)

// FullName returns what the fact `fqdn` is for a host whose kernel has this name.
func FullName(h *host.Host, node string) string {
	return (&gatherer{Host: h, call: &module.Call{}, timeout: 10 * time.Second}).fullName(node)
}
