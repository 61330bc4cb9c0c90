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
	Healthcheck struct {
		Test     []string
		Interval time.Duration
	}
}

// HostConfig holds the settings that depend on the host.
type HostConfig struct {
	NetworkMode, CgroupMode, IpcMode                        string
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

// Dependents names the containers that require a container or share its namespaces, directly or not.
func (c *Client) Dependents(id string) (names []string, err error) {
	listed, err := c.Query("ps", "--all", "--quiet", "--no-trunc")
	if err != nil {
		return nil, err
	}
	all, err := InspectMany[Container](c, "container", strings.Fields(listed)...)
	for needed := []string{id}; len(needed) > 0; needed = needed[1:] {
		for _, other := range all {
			if slices.Contains(other.Dependencies, needed[0]) && !slices.Contains(names, other.Name) {
				names, needed = append(names, other.Name), append(needed, other.ID)
			}
		}
	}
	slices.Sort(names)
	return names, err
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
