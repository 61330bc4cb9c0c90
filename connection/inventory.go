package connection

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/canonical/lxd/shared/api"
	"github.com/moby/moby/client"

	"gopack/internal/engine/docker"
	"gopack/internal/engine/lxd"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/python/shellwords"
)

// Instance is one container or virtual machine, as the inventory plugin shows it. No field is null.
type Instance struct {
	Name        string              `json:"name"`
	Engine      string              `json:"engine"`
	Type        string              `json:"type"`
	State       string              `json:"state"`
	Project     string              `json:"project"`
	Location    string              `json:"location"`
	Image       string              `json:"image"`
	Description string              `json:"description"`
	Profiles    []string            `json:"profiles"`
	Labels      map[string]string   `json:"labels"`
	Addresses   map[string][]string `json:"addresses"`
}

// Listing is the instances of one source, or why there are none.
type Listing struct {
	Instances []Instance `json:"instances"`
	// AllProjects reports that the instances come from several projects, so that two may have one name.
	AllProjects bool   `json:"all_projects"`
	Error       string `json:"error,omitempty"`
}

// List answers `gopack --inventory`. It reads a JSON Request that has no command, and asks that engine once for all its
// instances. The Listing follows the word gopack-inventory, which separates it from what a login printed.
func List(h *host.Host, stdin io.Reader, stdout io.Writer) error {
	var request Request
	if err := json.NewDecoder(stdin).Decode(&request); err != nil {
		return fmt.Errorf("--inventory is for the inventory plugin, and cannot read its request: %w", err)
	}
	timeout := time.Duration(max(request.StartTimeout, 1)) * time.Second
	ctx, cancel := context.WithTimeout(h.Context, timeout)
	defer cancel()
	h.Context = ctx

	listing, err := &Listing{Instances: []Instance{}}, errors.New("the request names no engine")
	switch {
	case request.LXD != nil:
		err = request.LXD.list(h, listing)
	case request.Podman != nil:
		err = request.Podman.list(h, listing)
	case request.Docker != nil:
		err = request.Docker.list(h, listing)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the engine did not answer in %s; check it, or raise connect_timeout", timeout)
	}
	if err != nil {
		listing = &Listing{Error: err.Error()}
	}
	encoded, _ := json.Marshal(listing)
	_, err = fmt.Fprintf(stdout, "\ngopack-inventory %s\n", encoded)
	return err
}

// add gives the engines' states the same names, and fills in what is null.
func (l *Listing) add(instance Instance) {
	switch instance.State = strings.ToLower(instance.State); instance.State {
	case "exited", "created", "configured", "initialized":
		instance.State = "stopped"
	case "paused":
		instance.State = "frozen"
	}
	instance.Type = cmp.Or(instance.Type, "container")
	instance.Profiles = append([]string{}, instance.Profiles...)
	instance.Labels, instance.Addresses = maps.Collect(maps.All(instance.Labels)), maps.Collect(maps.All(instance.Addresses))
	l.Instances = append(l.Instances, instance)
}

// composeProject is the label in which Compose names a container's project.
const composeProject = "com.docker.compose.project"

// cloudInitKeys look like labels, but hold whole documents, which often have passwords.
var cloudInitKeys = []string{"user-data", "vendor-data", "meta-data", "network-config"}

func (e *lxdEngine) list(h *host.Host, listing *Listing) error {
	endpoint, err := e.target(h).Resolve(h)
	if err != nil {
		return err
	}
	server, err := endpoint.Connect(h)
	if err != nil {
		return err
	}
	if err := server.RequireTrust(); err != nil {
		return err
	}
	listing.AllProjects = server.Project == "" && server.Has("instance_all_projects")
	instances, err := lxd.FullInstances[api.InstanceFull](server, listing.AllProjects)
	if err == nil && len(instances) == 0 && server.Project != "" {
		// The server lists nothing for a project that it lacks, and gives no error.
		_, _, err = server.Projects().Get(server.Project)
	}
	if err != nil {
		return fmt.Errorf("cannot list the instances at %s: %w", server.Address, err)
	}
	for _, instance := range instances {
		labels := map[string]string{}
		for key, text := range instance.ExpandedConfig {
			if name, isLabel := strings.CutPrefix(key, "user."); isLabel && !slices.Contains(cloudInitKeys, name) {
				labels[name] = text
			}
		}
		if instance.Location == "none" {
			instance.Location = ""
		}
		listing.add(Instance{
			Name: instance.Name, Engine: string(server.Kind()), Type: instance.Type, State: instance.Status,
			Project: cmp.Or(instance.Project, server.Project, "default"), Location: instance.Location,
			Image: cmp.Or(instance.Config["image.description"], instance.Config["volatile.base_image"]), Description: instance.Description,
			Profiles: instance.Profiles, Labels: labels, Addresses: lxd.GlobalAddresses(instance.State),
		})
	}
	return nil
}

func (e *podmanEngine) list(h *host.Host, listing *Listing) error {
	extra, err := shellwords.Split(e.ExtraArgs)
	if err != nil {
		return fmt.Errorf("cannot read extra_args: %w", err)
	}
	output, err := podman.New(h, e.Executable).Query(append(extra, "ps", "--all", "--format=json")...)
	if err != nil {
		return err
	}
	var containers []struct {
		Names        []string
		State, Image string
		Labels       map[string]string
		IsInfra      bool
	}
	if err := json.Unmarshal([]byte(output), &containers); err != nil {
		return fmt.Errorf("cannot read what `podman ps` printed: %w", err)
	}
	for _, c := range containers {
		// A pod's infra container has no shell.
		if !c.IsInfra && len(c.Names) > 0 {
			listing.add(Instance{Name: c.Names[0], Engine: "podman", State: c.State, Project: c.Labels[composeProject], Image: c.Image, Labels: c.Labels})
		}
	}
	return nil
}

func (e *dockerEngine) list(h *host.Host, listing *Listing) error {
	settings, err := e.settings(h)
	if err != nil {
		return err
	}
	daemon, err := docker.Connect(h, settings)
	if err != nil {
		return err
	}
	defer func() { _ = daemon.API.Close() }()
	containers, err := daemon.API.ContainerList(h.Context, client.ContainerListOptions{All: true})
	for _, c := range containers.Items {
		// A container that another links to is also listed as /OTHER/ALIAS.
		own := slices.IndexFunc(c.Names, func(name string) bool { return strings.LastIndex(name, "/") <= 0 })
		if own < 0 {
			continue
		}
		addresses := map[string][]string{}
		if c.NetworkSettings != nil {
			for network, endpoint := range c.NetworkSettings.Networks {
				for _, address := range []netip.Addr{endpoint.IPAddress, endpoint.GlobalIPv6Address} {
					if address.IsValid() {
						addresses[network] = append(addresses[network], address.String())
					}
				}
			}
		}
		listing.add(Instance{
			Name: strings.TrimPrefix(c.Names[own], "/"), Engine: "docker", State: string(c.State),
			Project: c.Labels[composeProject], Image: c.Image, Labels: c.Labels, Addresses: addresses,
		})
	}
	return err
}
