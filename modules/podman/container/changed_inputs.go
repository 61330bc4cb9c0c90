package container

import (
	"gopack/internal/converge"
	"gopack/internal/engine/podman"
)

// ChangedInputs lists the env files, label files and secrets that no longer hold what a container got.
func ChangedInputs(client *podman.Client, container *podman.Container) (converge.Differences, error) {
	return staleInputs(client, container, false)
}
