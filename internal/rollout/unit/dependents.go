package unit

import "gopack/internal/engine/systemd"

// RunningDependents returns the running units that go down if this one is stopped. It passes over those in seen, and adds to it.
func RunningDependents(m *systemd.Manager, u *systemd.Unit, seen map[string]bool) []string {
	return runningDependents(m, u, seen)
}
