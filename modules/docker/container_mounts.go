package docker

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/option"
	"gopack/internal/value"
)

func isVolumeMode(modes string) bool {
	known := strings.Fields("rw ro z Z consistent delegated cached rprivate private rshared shared rslave slave nocopy")
	return !slices.ContainsFunc(strings.Split(modes, ","), func(mode string) bool { return !slices.Contains(known, mode) })
}

func isAnonymous(volume string) bool {
	parts := strings.Split(volume, ":")
	return len(parts) == 1 || len(parts) == 2 && isVolumeMode(parts[1])
}

func buildBinds(t *containerTask, v any) (any, error) {
	return each(v, func(volume string) (any, error) {
		if isAnonymous(volume) {
			return nil, nil
		}
		parts := strings.Split(volume, ":")
		if len(parts) == 2 {
			parts = append(parts, "rw")
		}
		if len(parts) != 3 || parts[0] == "" || !isVolumeMode(parts[2]) {
			return nil, fmt.Errorf("%q is not SOURCE:PATH[:MODES], with modes such as ro,z; mounts takes a path that holds a colon", volume)
		}
		if parts[0][0] == '.' || parts[0][0] == '~' {
			parts[0] = t.call.Host.Abs(t.call.Host.ExpandPath(parts[0]))
		}
		return strings.Join(parts, ":"), nil
	})
}

func buildAnonymous(_ *containerTask, v any) (any, error) {
	volumes := object{}
	for _, volume := range words(v) {
		if isAnonymous(volume) {
			volumes[volume] = object{}
		}
	}
	return volumes, nil
}

func splitBind(item gjson.Result) (target, source string) {
	parts := append(strings.Split(item.Str, ":"), "", "")
	modes := slices.DeleteFunc(strings.Split(parts[2], ","), func(mode string) bool { return mode == "rw" })
	slices.Sort(modes)
	return path.Clean(parts[1]), strings.TrimSuffix(path.Clean(parts[0])+":"+strings.Join(modes, ","), ":")
}

func buildTmpfs(_ *containerTask, v any) (any, error) {
	mounts := entries{}
	for _, spec := range words(v) {
		target, options, _ := strings.Cut(spec, ":")
		mounts[target] = options
	}
	return mounts, nil
}

// mountKeys says where each key of a mount goes. A key with a kind is allowed only for that type of mount.
var mountKeys = []struct{ name, kind, path, since string }{
	{name: "type", path: "Type"},
	{name: "source", path: "Source"},
	{name: "target", path: "Target"},
	{name: "read_only", path: "ReadOnly"},
	{name: "consistency", path: "Consistency"},
	{name: "propagation", kind: "bind", path: "BindOptions.Propagation"},
	{name: "non_recursive", kind: "bind", path: "BindOptions.NonRecursive"},
	{name: "create_mountpoint", kind: "bind", path: "BindOptions.CreateMountpoint", since: "1.42"},
	{name: "read_only_non_recursive", kind: "bind", path: "BindOptions.ReadOnlyNonRecursive", since: "1.44"},
	{name: "read_only_force_recursive", kind: "bind", path: "BindOptions.ReadOnlyForceRecursive", since: "1.44"},
	{name: "no_copy", kind: "volume", path: "VolumeOptions.NoCopy"},
	{name: "labels", kind: "volume", path: "VolumeOptions.Labels"},
	{name: "volume_driver", kind: "volume", path: "VolumeOptions.DriverConfig.Name"},
	{name: "volume_options", kind: "volume", path: "VolumeOptions.DriverConfig.Options"},
	{name: "subpath", kind: "volume", path: "VolumeOptions.Subpath", since: "1.45"},
	{name: "tmpfs_size", kind: "tmpfs", path: "TmpfsOptions.SizeBytes"},
	{name: "tmpfs_mode", kind: "tmpfs", path: "TmpfsOptions.Mode"},
	{name: "tmpfs_options", kind: "tmpfs", path: "TmpfsOptions.Options", since: "1.46"},
}

// mountTypesSince gives the first version of the API that has each of the newer types of mount.
var mountTypesSince = map[string]string{"cluster": "1.42", "image": "1.48"}

func buildMounts(t *containerTask, v any) (any, error) {
	return each(v, func(given option.Args) (any, error) {
		mount, err := t.buildMount(given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", given.String("target"), err)
		}
		return mount, nil
	})
}

func (t *containerTask) buildMount(given option.Args) (object, error) {
	mount, kind := object{}, given.String("type")
	if kind == "bind" && !given.Has("source") {
		return nil, fmt.Errorf("a mount of type %s needs a source", kind)
	}
	if err := t.daemon.Require(mountTypesSince[kind], "the type "+kind); err != nil {
		return nil, err
	}
	for _, key := range mountKeys {
		if !given.Has(key.name) {
			continue
		}
		if key.name == "subpath" && kind == "image" {
			key.kind, key.path = kind, "ImageOptions.Subpath"
		}
		if key.kind != "" && key.kind != kind {
			return nil, fmt.Errorf("%s is for a mount of type %s, not %s", key.name, key.kind, kind)
		}
		if err := t.daemon.Require(key.since, key.name); err != nil {
			return nil, err
		}
		item, err := mountValue(given, key.name)
		if err != nil {
			return nil, err
		}
		put(mount, key.path, item)
	}
	return mount, nil
}

// tmpfsOption turns {name: text} into [name, text], and {name: null} into [name].
func tmpfsOption(given *value.Dict) (any, error) {
	if given.Len() == 1 {
		name := given.Keys()[0]
		switch item := given.Get(name).(type) {
		case nil:
			return []string{name}, nil
		case string:
			return []string{name, item}, nil
		}
	}
	return nil, fmt.Errorf("%s in tmpfs_options is not one name with text or null, such as {exec: null}", value.Repr(given))
}

func mountValue(given option.Args, name string) (any, error) {
	switch name {
	case "labels", "volume_options":
		return texts(given.Dict(name)), nil
	case "tmpfs_options":
		return each(given.Value(name), tmpfsOption)
	case "tmpfs_size":
		return parseSize(given.String(name))
	case "tmpfs_mode":
		mode, err := strconv.ParseUint(given.String(name), 8, 12)
		if err != nil {
			return nil, fmt.Errorf("tmpfs_mode %q is not an octal mode such as \"1777\"", given.String(name))
		}
		return mode, nil
	}
	return given.Value(name), nil
}
