package container

import "fmt"

// AnonymousVolumeWarning says that a replacement leaves data behind. kept reports that the volume stays on the host.
func AnonymousVolumeWarning(container, path, volume string, kept bool) string {
	fate := "Its data are deleted"
	if kept {
		fate = "Its data stay behind in the volume " + volume
	}
	return fmt.Sprintf("The container %s has an anonymous volume at %s, which its replacement does not get. %s. "+
		"To keep the data from now on, give %[2]s a named volume.", container, path, fate)
}

// UnhealthyWarning is for a task that finds its container as it wants it, but does not ask for health.
func UnhealthyWarning(container string) string {
	return "The container " + container + " runs, but its health check fails. Ask for `healthy` in place of `started` to make that a failure."
}
