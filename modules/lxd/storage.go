package lxd

import (
	"fmt"
	"path"

	"github.com/canonical/lxd/shared/units"

	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// StoragePool is lxd_storage_pool.
var StoragePool = &module.Module{
	Name:        "lxd_storage_pool",
	Group:       "lxd",
	Summary:     "Manage LXD and Incus storage pools",
	Description: []string{"Creates, updates and deletes a storage pool. A pool is changed in place, and never by deleting it."},
	Options: objectTable("pool",
		option.Option{Name: "driver", Doc: "The storage driver, such as `dir`, `btrfs` or `zfs`. A new pool needs it. It cannot be changed."},
		mergedConfigOption("`source` cannot be changed. `source.wipe` and `source.recover` apply only to a new pool."),
		option.Option{Name: "project", Doc: "The project to make the requests in. A pool belongs to the whole server, but a confined client needs this."},
		targetOption("The cluster member whose own settings these are. Run the task for each member, and then once with no `target`."),
	),
	Examples: `- name: Keep instances on a disk of their own
  gopack.core.lxd_storage_pool:
    name: hostb:fast
    driver: zfs
    config:
      source: /dev/nvme1n1
`,
	Returns: objectReturns("`update`"),
	Logic: module.Converges(func(call *module.Call, o *poolOptions) error {
		o.merge, o.fixed.Driver = true, o.Driver
		return poolKind.converge(&task{Call: call, kind: "storage pool", fullName: &o.Name, project: o.Project, target: o.Target}, &o.objectOptions)
	}),
}

type poolOptions struct {
	objectOptions
	Driver, Project, Target string
}

var poolKind = objectKind{collection: (*lxd.Client).Pools, updateAction: "update", perMember: true, satisfies: poolSatisfies, check: checkPool}

func poolSatisfies(pool *lxd.Object, key, wanted string) bool {
	switch key {
	case "source":
		// Some drivers replace a disk's path by their own name for it, and keep the path in a volatile key.
		return wanted == "" || path.Clean(wanted) == path.Clean(pool.Config[key]) || wanted == pool.Config["volatile.initial_source"]
	case "source.wipe", "source.recover":
		return true
	}
	return hasSize(pool, key, wanted)
}

// hasSize takes 1GiB and 1024MiB for the same.
func hasSize(object *lxd.Object, key, wanted string) bool {
	stored, storedErr := units.ParseByteSizeString(object.Config[key])
	asked, askedErr := units.ParseByteSizeString(wanted)
	return key == "size" && storedErr == nil && askedErr == nil && stored == asked && stored != 0
}

func checkPool(t *task, old, wanted *lxd.Object) error {
	switch {
	case wanted == nil:
		return t.refuseIfUsed(old)
	case old == nil && wanted.Driver == "":
		return fmt.Errorf("the storage pool %s does not exist, and driver is needed to create it", t.name)
	case old != nil && old.Status != "Pending" && old.Config["source"] != "" && old.Config["source"] != wanted.Config["source"]:
		return t.cannotChange("source", old.Config["source"], wanted.Config["source"])
	}
	return nil
}

// StorageVolume is lxd_storage_volume.
var StorageVolume = &module.Module{
	Name:        "lxd_storage_volume",
	Group:       "lxd",
	Summary:     "Manage LXD and Incus storage volumes",
	Description: []string{"Creates, updates and deletes a custom volume. A volume is changed in place, and never by deleting it."},
	Options: objectTable("volume",
		option.Option{Name: "pool", Required: true, Doc: "The storage pool that holds the volume."},
		option.Option{Name: "content_type", Choices: []string{"filesystem", "block"},
			Doc: "What the volume holds. A new volume defaults to `filesystem`. It cannot be changed."},
		mergedConfigOption("A new volume also gets the pool's `volume.*` settings."),
		projectOption,
		targetOption("The cluster member that holds the volume."),
	),
	Examples: `- name: Make a volume for a database's files
  gopack.core.lxd_storage_volume:
    name: hostb:pgdata
    pool: fast
    config:
      size: 20GiB
`,
	Returns: objectReturns("`update`"),
	Logic: module.Converges(func(call *module.Call, o *volumeOptions) error {
		if err := lxd.CheckName(o.Pool); err != nil {
			return fmt.Errorf("pool: %w", err)
		}
		o.merge, o.fixed = true, lxd.Object{Type: "custom", ContentType: o.ContentType}
		return volumeKind(o.Pool).converge(&task{Call: call, kind: "volume", fullName: &o.Name, project: o.Project, target: o.Target}, &o.objectOptions)
	}),
}

type volumeOptions struct {
	objectOptions
	Pool, ContentType, Project, Target string
}

func volumeKind(pool string) objectKind {
	return objectKind{
		collection:   func(client *lxd.Client) lxd.Collection[lxd.Object] { return client.Volumes(pool) },
		updateAction: "update", satisfies: hasSize,
		check: func(t *task, old, wanted *lxd.Object) error { return checkVolume(t, pool, old, wanted) },
	}
}

func checkVolume(t *task, pool string, old, wanted *lxd.Object) error {
	if wanted != nil {
		return nil
	}
	if err := t.refuseIfUsed(old); err != nil {
		return err
	}
	snapshots, err := lxd.Below[lxd.Object](t.client.Volumes(pool).With("target", t.target), t.name, "snapshots").List()
	if len(snapshots) > 0 {
		t.Warn("Deleting the volume %s also deletes its snapshots, of which it has %d.", t.name, len(snapshots))
	}
	return t.failure("listing snapshots", err)
}
