package lxd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gopack/internal/engine/lxd"
	"gopack/internal/module"
)

// preseed is what `lxd init --preseed` and `incus admin init --preseed` take.
type preseed struct {
	Config         settings          `yaml:"config"`
	StoragePools   []seedObject      `yaml:"storage_pools"`
	Networks       []seedObject      `yaml:"networks"`
	Projects       []seedObject      `yaml:"projects"`
	StorageVolumes []seedObject      `yaml:"storage_volumes"`
	Profiles       []seedObject      `yaml:"profiles"`
	Certificates   []seedCertificate `yaml:"certificates"`
	Cluster        *seedCluster      `yaml:"cluster"`
	ClusterGroups  []seedObject      `yaml:"cluster_groups"`
}

// seedObject is an entry of one of a preseed's lists.
type seedObject struct {
	Name        string         `yaml:"name"`
	Description string         `yaml:"description"`
	Config      settings       `yaml:"config"`
	Devices     devices        `yaml:"devices"`
	Members     []string       `yaml:"members"`
	Project     string         `yaml:"project"`
	Pool        string         `yaml:"pool"`
	Type        string         `yaml:"type"`
	Driver      string         `yaml:"driver"`
	ContentType string         `yaml:"content_type"`
	Source      map[string]any `yaml:"source"`
	// Storage and Network are what LXD 5.21 adds to a new project's default profile.
	Storage string `yaml:"storage"`
	Network string `yaml:"network"`
	// Managed stands in the preseeds that old releases printed. It means nothing to any of them.
	Managed bool `yaml:"managed"`
}

// seedFields names the keys that mean something in each list, apart from name, description and config.
var seedFields = map[string]string{
	"storage_pools": "driver", "networks": "project type managed", "projects": "storage network",
	"storage_volumes": "project pool type content_type source", "profiles": "project devices", "cluster_groups": "members",
}

func (p *preseed) lists() map[string][]seedObject {
	return map[string][]seedObject{
		"storage_pools": p.StoragePools, "networks": p.Networks, "projects": p.Projects,
		"storage_volumes": p.StorageVolumes, "profiles": p.Profiles, "cluster_groups": p.ClusterGroups,
	}
}

// readPreseed takes YAML text, a mapping, or nil.
func readPreseed(given any) (*preseed, error) {
	text, isText := given.(string)
	data := []byte(text)
	if !isText {
		data, _ = json.Marshal(given) // A task's arguments came as JSON.
	}
	seed, decoder := &preseed{}, yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(seed)
	var further any
	switch {
	case errors.Is(err, io.EOF):
		err = errors.New("it is empty")
	case err != nil:
		err = errors.New(strings.NewReplacer(
			"yaml: unmarshal errors:\n  ", "", " in type lxd.preseed", "", " in type lxd.seedObject", "", "into lxd.preseed", "into a mapping",
		).Replace(err.Error()))
	case !errors.Is(decoder.Decode(&further), io.EOF) && further != nil:
		err = errors.New("it holds more than one YAML document")
	default:
		err = seed.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the preseed: %w", err)
	}
	if seed.Config == nil {
		seed.Config = settings{}
	}
	return seed, nil
}

func (p *preseed) validate() error {
	for list, entries := range p.lists() {
		seen := map[[3]string]bool{}
		for _, entry := range entries {
			key := [3]string{entry.Project, entry.Pool, entry.Name}
			switch stray := entry.strayField(strings.Fields(seedFields[list])); {
			case lxd.CheckName(entry.Name) != nil:
				return fmt.Errorf("an entry of %s has the name %q, which is empty or has a slash", list, entry.Name)
			case seen[key]:
				return fmt.Errorf("%s has %s twice", list, entry.Name)
			case stray != "":
				return fmt.Errorf("%s in %s has %s, which does not belong there", entry.Name, list, stray)
			case list == "storage_volumes" && (lxd.CheckName(entry.Pool) != nil || (entry.Type != "" && entry.Type != "custom")):
				return fmt.Errorf("the volume %s needs a pool, and its type can only be custom", entry.Name)
			}
			seen[key] = true
		}
	}
	return nil
}

// strayField returns a key that is set and is not among those allowed, or "".
func (s seedObject) strayField(allowed []string) string {
	for field, set := range map[string]bool{
		"devices": s.Devices != nil, "members": s.Members != nil, "project": s.Project != "", "pool": s.Pool != "", "type": s.Type != "",
		"driver": s.Driver != "", "content_type": s.ContentType != "", "source": s.Source != nil, "managed": s.Managed,
		"storage": s.Storage != "", "network": s.Network != "",
	} {
		if set && !slices.Contains(allowed, field) {
			return field
		}
	}
	return ""
}

func (p *preseed) hideSecrets(call *module.Call) {
	hideSecrets(call, p.Config)
	for _, entries := range p.lists() {
		for _, entry := range entries {
			hideSecrets(call, entry.Config)
		}
	}
	if p.Cluster != nil {
		call.Hide(p.Cluster.Token)
		call.Hide(p.Cluster.Password)
	}
}

// options returns the entry as the task of its own module would have it.
func (s seedObject) options() *objectOptions {
	o := &objectOptions{
		State: present, merge: true, config: s.Config, devices: s.Devices, members: s.Members,
		fixed: lxd.Object{Type: s.Type, Driver: s.Driver, ContentType: s.ContentType, Source: s.Source, Storage: s.Storage, Network: s.Network},
	}
	if s.Description != "" {
		o.Description = &s.Description
	}
	return o
}
