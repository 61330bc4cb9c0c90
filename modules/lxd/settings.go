package lxd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/module"
	"gopack/internal/value"
)

// LXD holds every setting as text. An empty setting is the same as one that is not set.
type (
	settings = map[string]string
	devices  = map[string]settings
)

// readSettings converts a task's values to text as LXD writes it. Null becomes empty text, and an unset option stays nil.
func readSettings(option string, given *value.Dict) (settings, error) {
	if given == nil {
		return nil, nil
	}
	read := settings{}
	for key, item := range given.All() {
		switch typed := item.(type) {
		case nil:
			read[key] = ""
		case bool:
			read[key] = strconv.FormatBool(typed)
		case []any, *value.Dict:
			return nil, fmt.Errorf("%s.%s must be text, a number or a boolean: LXD's keys are flat, as in limits.cpu", option, key)
		default:
			read[key] = value.Str(item)
		}
	}
	return read, nil
}

func readDevices(given *value.Dict) (devices, error) {
	if given == nil {
		return nil, nil
	}
	read := devices{}
	for name, item := range given.All() {
		device, isMapping := item.(*value.Dict)
		if !isMapping {
			return nil, fmt.Errorf("devices.%s must be a mapping, such as {type: disk, path: /srv, source: /srv}", name)
		}
		var err error
		if read[name], err = readSettings("devices."+name, device); err != nil {
			return nil, err
		}
	}
	return read, nil
}

// overlay returns base with the wanted settings laid over it, and the empty ones unset.
func overlay(base, wanted settings) settings {
	result := settings{}
	maps.Copy(result, base)
	maps.Copy(result, wanted)
	maps.DeleteFunc(result, func(_, text string) bool { return text == "" })
	return result
}

func overlayDevices(base, wanted devices) devices {
	result := devices{}
	maps.Copy(result, base)
	for name, device := range wanted {
		result[name] = overlay(base[name], device)
	}
	return result
}

func sameDevices(a, b devices) bool { return maps.EqualFunc(a, b, maps.Equal) }

// only returns the settings for whose keys keep is true.
func only(all settings, keep func(key string) bool) settings {
	result := overlay(all, nil)
	maps.DeleteFunc(result, func(key, _ string) bool { return !keep(key) })
	return result
}

// takeBack returns the present entries without a change from before to after. What others have changed since is kept.
func takeBack[V any](present, before, after map[string]V, same func(a, b V) bool) map[string]V {
	result := map[string]V{}
	maps.Copy(result, present)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if old, existed := before[key]; same(present[key], after[key]) && existed {
			result[key] = old
		} else if same(present[key], after[key]) {
			delete(result, key)
		}
	}
	return result
}

func sameText(a, b string) bool { return a == b }

// isSecret reports whether a key holds a credential, as core.trust_password and pure.api.token do.
func isSecret(key string) bool {
	last := strings.ToLower(key[strings.LastIndexAny(key, "._-")+1:])
	return slices.Contains([]string{"password", "secret", "token", "key"}, last)
}

// masked returns the settings as a result may show them.
func masked(all settings) settings {
	shown := overlay(all, nil)
	for key := range shown {
		if isSecret(key) {
			shown[key] = module.Masked
		}
	}
	return shown
}

// hideSecrets keeps a task's credentials out of the result, where the server's errors might repeat them.
func hideSecrets(call *module.Call, given settings) {
	for key, text := range given {
		// A short value would also be masked inside other words, such as the result's own.
		if isSecret(key) && len(text) >= 8 {
			call.Hide(text)
		}
	}
}
