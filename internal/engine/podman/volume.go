package podman

// Volume is what `podman volume inspect` says.
type Volume struct {
	Document
	Name, Driver, Mountpoint string
	Labels, Options          map[string]string
	MountCount               int
	// Timeout is the seconds that a driver plugin has to answer, if they were set.
	Timeout *int
}
