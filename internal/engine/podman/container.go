package podman

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// UnitLabel is the label in which Podman records the service that made a container.
const UnitLabel = "PODMAN_SYSTEMD_UNIT"

// Container is what `podman container inspect` says.
type Container struct {
	Document
	ID, Name string
	Created  time.Time
	// Image is an ID. Rootfs is set in place of ImageName for a container that runs on a folder.
	Image, ImageName, Rootfs string
	// Pod and Dependencies hold IDs.
	Pod                      string
	Dependencies             []string
	RestartCount             int
	StaticDir, OCIConfigPath string
	State                    ContainerState
	Config                   ContainerConfig
	HostConfig               HostConfig
	Mounts                   []Mount
	NetworkSettings          struct{ Networks map[string]Endpoint }
}

// ContainerState says whether and how a container runs.
type ContainerState struct {
	Status              string
	Running, Paused     bool
	ExitCode, ConmonPid int
	StartedAt           time.Time
	Health              struct {
		Status string
		Log    []struct {
			End, Output string
			ExitCode    int
		}
	}
}

// ContainerConfig holds the settings that do not depend on the host.
type ContainerConfig struct {
	CreateCommand, Cmd, Env    []string
	Labels                     map[string]string
	Hostname, User, WorkingDir string
	Tty, OpenStdin             bool
	// StopSignal is a number in Podman 4 and a name in Podman 5.
	StopSignal  any
	StopTimeout json.Number
	Secrets     []struct{ Name string }
	Healthcheck struct {
		Test     []string
		Interval time.Duration
	}
}

// HostConfig holds the settings that depend on the host.
type HostConfig struct {
	NetworkMode, CgroupMode, IpcMode, PidMode               string
	AutoRemove, Privileged, ReadonlyRootfs, PublishAllPorts bool
	Memory, CPUShares, PidsLimit                            json.Number
	DNS, DNSSearch, ExtraHosts                              []string
	PortBindings                                            PortBindings
	LogConfig                                               struct{ Type string }
	RestartPolicy                                           struct {
		Name              string
		MaximumRetryCount int
	}
}

// PortBindings holds the host's ports by the container's, which are written as PORT/PROTOCOL.
type PortBindings map[string][]struct{ HostIP, HostPort string }

// Mount is a volume or a path of the host in a container. Only a volume has a Name.
type Mount struct {
	Type, Name, Source, Destination string
	RW                              bool
}

// Endpoint is a container's place on one network.
type Endpoint struct {
	IPAddress, GlobalIPv6Address, MacAddress     string
	SecondaryIPAddresses, SecondaryIPv6Addresses []struct{ Addr string }
	Aliases                                      []string
}

// Addresses returns the endpoint's addresses of both families.
func (e Endpoint) Addresses() []string {
	addresses := []string{e.IPAddress, e.GlobalIPv6Address}
	for _, secondary := range slices.Concat(e.SecondaryIPAddresses, e.SecondaryIPv6Addresses) {
		addresses = append(addresses, secondary.Addr)
	}
	return slices.DeleteFunc(addresses, func(address string) bool { return address == "" })
}

// IsUp reports whether the container has processes. It is false for nil.
func (c *Container) IsUp() bool {
	return c != nil && slices.Contains([]string{"running", "paused", "stopping"}, c.State.Status)
}

// Container returns the container with this name or ID, or nil.
func (c *Client) Container(name string) (*Container, error) {
	found, err := Inspect[Container](c, "container", name)
	if found == nil || !IsCalled(name, found.Name, found.ID) {
		return nil, err
	}
	return found, nil
}

// Containers describes every container.
func (c *Client) Containers() ([]*Container, error) {
	listed, err := c.Query("ps", "--all", "--quiet", "--no-trunc")
	if err != nil {
		return nil, err
	}
	return InspectMany[Container](c, "container", strings.Fields(listed)...)
}

// Dependencies holds, by a container's ID, the containers that require it or share its namespaces.
type Dependencies map[string][]*Container

// Add records what the containers depend on.
func (d Dependencies) Add(containers ...*Container) {
	for _, container := range containers {
		for _, id := range container.Dependencies {
			d[id] = append(d[id], container)
		}
	}
}

// Of returns the containers that depend on one, directly or not.
func (d Dependencies) Of(id string) (dependents []*Container) {
	seen := map[string]bool{}
	for needed := []string{id}; len(needed) > 0; needed = needed[1:] {
		for _, other := range d[needed[0]] {
			if !seen[other.ID] {
				seen[other.ID], dependents, needed = true, append(dependents, other), append(needed, other.ID)
			}
		}
	}
	return dependents
}

// SharesNamespace reports whether the container lives in a namespace of another one, which a restart of that one ends.
func (c *Container) SharesNamespace() bool {
	modes := []string{c.HostConfig.NetworkMode, c.HostConfig.IpcMode, c.HostConfig.PidMode}
	return slices.ContainsFunc(modes, func(mode string) bool { return strings.HasPrefix(mode, "container:") })
}

// AnonymousVolumes returns the mounts of volumes that Podman made for this container, and that no successor will get.
// A volume that the container's command names is not among them, whatever its name looks like.
func (c *Container) AnonymousVolumes() []Mount {
	command := strings.Join(c.Config.CreateCommand, " ")
	return slices.DeleteFunc(slices.Clone(c.Mounts), func(mount Mount) bool {
		return !mount.HasGeneratedName() || strings.Contains(command, mount.Name)
	})
}

// HasGeneratedName reports a volume whose name Podman has made up.
func (m Mount) HasGeneratedName() bool {
	const length = 64
	return len(m.Name) == length && strings.Trim(m.Name, "0123456789abcdef") == ""
}

// AllowStopOf extends the limit on changes by the container's own stop timeout.
func (c *Client) AllowStopOf(container *Container) {
	seconds, _ := container.Config.StopTimeout.Float64()
	c.AllowStop(seconds)
}

// IsValidName reports whether a container or a pod can have this name.
func IsValidName(name string) bool {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && strings.Contains(first, name[:1]) && strings.Trim(name, first+"_.-") == ""
}
