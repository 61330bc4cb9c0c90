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

// mountFields are the keys of an item of `mounts`. One under BindOptions is allowed only for the type bind, and so on.
var mountFields = []field{
	{Option: required(text("target", "The path in the container.")), path: "Target"},
	{Option: text("source", "The volume's name, or the path on the host."), path: "Source"},
	{Option: option.Option{Name: "type", Default: "volume", Choices: []string{"bind", "volume", "tmpfs", "npipe", "cluster", "image"},
		Doc: "The kind of mount. `cluster` needs API 1.42, and `image` 1.48."}, path: "Type"},
	{Option: flag("read_only", "Refuse writes."), path: "ReadOnly"},
	{Option: choice("consistency", "How closely Docker Desktop keeps both sides in step.", "default", "consistent", "cached", "delegated"), path: "Consistency"},
	{Option: choice("propagation", "For a bind, how later mounts spread.", "private", "rprivate", "shared", "rshared", "slave", "rslave"),
		path: "BindOptions.Propagation"},
	{Option: flag("non_recursive", "For a bind, leave out the mounts below it."), path: "BindOptions.NonRecursive"},
	{Option: flag("create_mountpoint", "For a bind, make `source` if it is missing. Needs API 1.42."), path: "BindOptions.CreateMountpoint", since: "1.42"},
	{Option: flag("read_only_non_recursive", "For a bind, leave the mounts below it writable. Needs API 1.44."),
		path: "BindOptions.ReadOnlyNonRecursive", since: "1.44"},
	{Option: flag("read_only_force_recursive", "For a bind, fail unless the mounts below it can be read-only. Needs API 1.44."),
		path: "BindOptions.ReadOnlyForceRecursive", since: "1.44"},
	{Option: flag("no_copy", "For a volume, do not fill it from the image."), path: "VolumeOptions.NoCopy"},
	{Option: dict("labels", "For a volume, its labels."), path: "VolumeOptions.Labels", build: buildTexts},
	{Option: text("volume_driver", "For a volume, its driver."), path: "VolumeOptions.DriverConfig.Name"},
	{Option: dict("volume_options", "For a volume, options for its driver."), path: "VolumeOptions.DriverConfig.Options", build: buildTexts},
	{Option: text("subpath", "For a volume or an image, the folder in it to mount. Needs API 1.45."), path: "VolumeOptions.Subpath", since: "1.45"},
	{Option: text("tmpfs_size", "For a tmpfs, its size, such as `64M`."), path: "TmpfsOptions.SizeBytes", build: buildSize},
	{Option: text("tmpfs_mode", "For a tmpfs, its mode in octal."), path: "TmpfsOptions.Mode", build: buildMode},
	{Option: records("tmpfs_options", "For a tmpfs, further mount options, each a mapping of one name to text or to null. Needs API 1.46."),
		path: "TmpfsOptions.Options", build: buildTmpfsOptions, since: "1.46"},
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
	kind, fields := given.String("type"), slices.Clone(mountFields)
	if kind == "bind" && !given.Has("source") {
		return nil, fmt.Errorf("a mount of type %s needs a source", kind)
	}
	if err := t.daemon.Require(mountTypesSince[kind], "the type "+kind); err != nil {
		return nil, err
	}
	for i, f := range fields {
		if f.Name == "subpath" && kind == "image" {
			fields[i].path = "ImageOptions.Subpath"
		} else if only, _, limited := strings.Cut(strings.ToLower(f.path), "options."); limited && only != kind && given.Has(f.Name) {
			return nil, fmt.Errorf("%s is for a mount of type %s, not %s", f.Name, only, kind)
		}
	}
	return t.build(fields, given.Value)
}

// buildTmpfsOptions turns each {name: text} into [name, text], and each {name: null} into [name].
func buildTmpfsOptions(_ *containerTask, v any) (any, error) {
	return each(v, func(given *value.Dict) (any, error) {
		for name, item := range given.All() {
			if _, isText := item.(string); given.Len() == 1 && isText {
				return []any{name, item}, nil
			} else if given.Len() == 1 && item == nil {
				return []any{name}, nil
			}
		}
		return nil, fmt.Errorf("%s is not one name with text or null, such as {exec: null}", value.Repr(given))
	})
}

func buildMode(_ *containerTask, v any) (any, error) {
	mode, err := strconv.ParseUint(v.(string), 8, 12)
	if err != nil {
		return nil, fmt.Errorf("%q is not an octal mode such as \"1777\"", v)
	}
	return mode, nil
}
