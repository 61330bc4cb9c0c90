package lxd

import (
	"fmt"
	"slices"

	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// StoragePoolInfo is lxd_storage_pool_info.
var StoragePoolInfo = &module.Module{
	Name:        "lxd_storage_pool_info",
	Peers:       []string{"community.general.lxd_storage_pool_info"},
	Group:       "lxd",
	Summary:     "Describe LXD and Incus storage pools",
	Description: []string{"Returns the server's description of one storage pool, or of all."},
	Options: withServerOptions(
		option.Option{Name: "name", Doc: "The one pool to describe, as `NAME` or `REMOTE:NAME`. The task fails if it does not exist."},
		option.Option{Name: "type", Type: option.List, Elements: option.Str, Default: []string{}, Doc: "Return only the pools that have one of these drivers."},
		projectOption,
	),
	Examples: `- name: Find the pools on ZFS
  gopack.core.lxd_storage_pool_info:
    type: zfs
  register: found
`,
	Returns: []module.Return{{Name: "storage_pools", Type: option.List, Doc: "The pools, each with `name`, `driver`, `config`, `status` and `used_by`."}, logsReturn},
	Logic:   module.Plans(describePools),
}

type poolInfoOptions struct {
	serverOptions
	Name, Project string
	Type          []string
}

func describePools(call *module.Call, o *poolInfoOptions) (*module.Plan, error) {
	t := &task{Call: call, kind: "storage pool", project: o.Project}
	if o.Name != "" {
		t.fullName = &o.Name
	}
	if err := t.connect(&o.serverOptions); err != nil || !t.client.Trusted() {
		return nil, err
	}
	var pools []lxd.Document
	var err error
	if t.name == "" {
		pools, err = lxd.Documents(t.client.Pools()).List()
		err = t.failure("listing", err)
	} else {
		pools = make([]lxd.Document, 1)
		pools[0], err = t.requirePool(t.name)
	}
	if err != nil {
		return nil, err
	}
	call.Result["storage_pools"] = keepDocuments(pools, func(pool lxd.Document) bool {
		driver, _ := pool["driver"].(string)
		return len(o.Type) == 0 || slices.Contains(o.Type, driver)
	})
	return nil, nil
}

func (t *task) requirePool(name string) (lxd.Document, error) {
	pool, _, err := lookUp(t, lxd.Documents(t.client.Pools()), name)
	if err != nil {
		return nil, err
	}
	if pool == nil {
		return nil, fmt.Errorf("Storage pool %q not found", name) //nolint:staticcheck // Plays match the peer's phrase.
	}
	return *pool, nil
}

// keepDocuments returns the documents for which keep is true, with their credentials masked. It is never nil.
func keepDocuments(all []lxd.Document, keep func(lxd.Document) bool) []lxd.Document {
	kept := []lxd.Document{}
	for _, document := range all {
		if keep(document) {
			maskDocument(document)
			kept = append(kept, document)
		}
	}
	return kept
}

// StorageVolumeInfo is lxd_storage_volume_info.
var StorageVolumeInfo = &module.Module{
	Name:        "lxd_storage_volume_info",
	Peers:       []string{"community.general.lxd_storage_volume_info"},
	Group:       "lxd",
	Summary:     "Describe the volumes of an LXD or Incus storage pool",
	Description: []string{"Returns the server's description of one volume of a pool, or of all. Instances and images have volumes too."},
	Options: withServerOptions(
		option.Option{Name: "pool", Required: true, Doc: "The pool, as `NAME` or `REMOTE:NAME`."},
		option.Option{Name: "name", Doc: "The one volume to describe. The task fails if it does not exist."},
		option.Option{Name: "type", Doc: "Return only the volumes of this type: `custom`, `container`, `virtual-machine` or `image`."},
		projectOption,
	),
	Examples: `- name: List the custom volumes
  gopack.core.lxd_storage_volume_info:
    pool: default
    type: custom
  register: found
`,
	Returns: []module.Return{
		{Name: "storage_volumes", Type: option.List, Doc: "The volumes, each with `name`, `type`, `content_type`, `config` and `used_by`."}, logsReturn,
	},
	Logic: module.Plans(describeVolumes),
}

type volumeInfoOptions struct {
	serverOptions
	Pool, Name, Type, Project string
}

func describeVolumes(call *module.Call, o *volumeInfoOptions) (*module.Plan, error) {
	t := &task{Call: call, kind: "storage pool", fullName: &o.Pool, project: o.Project}
	if err := t.connect(&o.serverOptions); err != nil || !t.client.Trusted() {
		return nil, err
	}
	if _, err := t.requirePool(t.name); err != nil {
		return nil, err
	}
	volumes, err := lxd.Below[lxd.Document](t.client.Pools(), t.name, "volumes").List()
	if err != nil {
		return nil, t.failure("listing volumes", err)
	}
	volumes = keepDocuments(volumes, func(volume lxd.Document) bool {
		return (o.Name == "" || volume["name"] == o.Name) && (o.Type == "" || volume["type"] == o.Type)
	})
	if o.Name != "" && len(volumes) == 0 {
		ofType := ""
		if o.Type != "" {
			ofType = fmt.Sprintf(" of type %q", o.Type)
		}
		return nil, fmt.Errorf("Storage volume %q%s not found in pool %q", o.Name, ofType, t.name) //nolint:staticcheck // Plays match the peer's phrase.
	}
	if o.Name != "" {
		volumes = volumes[:1]
	}
	call.Result["storage_volumes"] = volumes
	return nil, nil
}
