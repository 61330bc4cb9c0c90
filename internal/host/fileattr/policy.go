package fileattr

import "gopack/internal/host"

// UsePolicyContext gives a new folder the SELinux context that the policy has for it.
// If that fails, the folder keeps the context that it inherited.
func UsePolicyContext(h *host.Host, path string) {
	if !selinuxEnabled() {
		return
	}
	if context, _ := policyContext(h, path); context != nil {
		_ = setContext(path, context)
	}
}
