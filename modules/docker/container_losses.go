package docker

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/rollout/container"
)

// anonymousVolumes returns the names of a container's anonymous volumes, by their paths.
func anonymousVolumes(c *docker.Container) map[string]string {
	volumes := map[string]string{}
	for _, mount := range gjson.GetBytes(c.JSON, `Mounts.#(Type=="volume")#`).Array() {
		// Docker gives such a volume a name that looks like an ID.
		if name := mount.Get("Name").Str; docker.IsImageID(name) {
			volumes[mount.Get("Destination").Str] = name
		}
	}
	return volumes
}

// keepAnonymousVolumes mounts the old container's anonymous volumes in the new one, unless that has something else in their place.
func keepAnonymousVolumes(hostConfig object, old *docker.Container) {
	volumes, shown := anonymousVolumes(old), asJSON(hostConfig)
	if len(volumes) == 0 || len(shown.Get("VolumesFrom").Array()) > 0 {
		return
	}
	for _, bind := range shown.Get("Binds").Array() {
		target, _ := splitBind(bind)
		delete(volumes, target)
	}
	for target := range shown.Get("Tmpfs").Map() {
		delete(volumes, path.Clean(target))
	}
	var mounts []any
	for _, given := range shown.Get("Mounts").Array() {
		mount, target := given.Value().(object), path.Clean(given.Get("Target").Str)
		if given.Get("Type").Str == "volume" && given.Get("Source").Str == "" {
			mount["Source"] = volumes[target]
		}
		delete(volumes, target)
		mounts = append(mounts, mount)
	}
	for target, name := range volumes {
		mounts = append(mounts, object{"Type": "volume", "Source": name, "Target": target})
	}
	hostConfig["Mounts"] = mounts
}

// describeOld describes the container that is to be replaced, and warns of what its successor will not have.
func (t *containerTask) describeOld(old *docker.Container) (*container.Container, error) {
	described, volumes := describe(old), anonymousVolumes(old)
	wanted := asJSON(t.wanted["HostConfig"])
	for _, target := range slices.Sorted(maps.Keys(volumes)) {
		if t.image != "" && !strings.Contains(wanted.Raw, volumes[target]) && len(wanted.Get("VolumesFrom").Array()) == 0 {
			t.call.Warn("%s", container.AnonymousVolumeWarning(t.Name, target, volumes[target], t.KeepVolumes && !described.Ephemeral))
		}
	}
	guests, err := t.daemon.Guests(old)
	for _, guest := range guests {
		described.Guests = append(described.Guests, guest.ID)
		t.call.Warn("The container %s lives in a namespace of %s, and loses it when that is replaced. Replace %[1]s afterwards.", guest.Name, t.Name)
	}
	return described, err
}
