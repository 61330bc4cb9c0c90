package docker

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/converge"
	"gopack/internal/value"
)

// object is a JSON object.
type object = map[string]any

// entries is a set or a mapping in a spelling that can be compared. The items of a set are keys with no value.
type entries map[string]string

// within reports whether each entry is also in all.
func (e entries) within(all entries) bool {
	for key, item := range e {
		if other, found := all[key]; !found || other != item {
			return false
		}
	}
	return true
}

// shown is the form for a diff.
func (e entries) shown() any {
	if len(e) == 0 {
		return nil
	}
	for _, item := range e {
		if item != "" {
			return map[string]string(e)
		}
	}
	return slices.Sorted(maps.Keys(e))
}

// addMissing records a difference unless have holds all the entries of want.
func addMissing(differences *converge.Differences, option string, have, want entries) {
	if !want.within(have) {
		differences.Add(option, have.shown(), want.shown())
	}
}

// mapping reads a JSON object.
func mapping(found gjson.Result) entries {
	result := entries{}
	for key, item := range found.Map() {
		result[key] = plain(item)
	}
	return result
}

// setOf reads a JSON array, and splits each item into a key and a value.
func setOf(split func(gjson.Result) (key, item string)) func(gjson.Result) entries {
	return func(found gjson.Result) entries {
		result := entries{}
		for _, element := range found.Array() {
			key, item := split(element)
			result[key] = item
		}
		return result
	}
}

func set(found gjson.Result) entries {
	return setOf(func(item gjson.Result) (string, string) { return plain(item), "" })(found)
}

// plain returns a JSON value as text to compare. It leaves out null, false, 0 and empty values
// at any depth, because the daemon treats them all as unset.
func plain(found gjson.Result) string {
	switch pruned := prune(found).(type) {
	case nil:
		return ""
	case string:
		return pruned
	default:
		return asJSON(pruned).Raw
	}
}

func prune(found gjson.Result) any {
	switch {
	case found.IsObject():
		kept := object{}
		for key, item := range found.Map() {
			if pruned := prune(item); pruned != nil {
				kept[key] = pruned
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case found.IsArray():
		if len(found.Array()) > 0 {
			return found.Value()
		}
	case found.Type == gjson.String:
		if found.Str != "" {
			return found.Str
		}
	case found.Bool():
		return json.RawMessage(found.Raw)
	}
	return nil
}

// asJSON returns a value as the daemon would show it.
func asJSON(v any) gjson.Result {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return gjson.ParseBytes(encoded)
}

// put sets the value at a dotted path, and makes the objects on the way.
func put(target object, path string, v any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		target[key] = v
		return
	}
	if target[key] == nil {
		target[key] = object{}
	}
	put(target[key].(object), rest, v)
}

func stringsOf(list gjson.Result) (result []string) {
	for _, item := range list.Array() {
		result = append(result, item.String())
	}
	return result
}

func orZero[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}

// normalAddress gives an address or a subnet its usual spelling. Other text stays as it is.
func normalAddress(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.String()
	}
	return text
}

// texts turns a mapping's values into text, with booleans as Go spells them.
func texts(dict *value.Dict) entries {
	result := entries{}
	for key, item := range dict.All() {
		if truth, isBool := item.(bool); isBool {
			result[key] = strconv.FormatBool(truth)
		} else {
			result[key] = value.Str(item)
		}
	}
	return result
}

// labels is texts, but refuses a value whose spelling YAML has lost. For example, 1.10 and yes would become 1.1 and true.
func labels(dict *value.Dict) (entries, error) {
	for key, item := range dict.All() {
		switch item.(type) {
		case string, int64:
		default:
			return nil, fmt.Errorf("the value %s of the label %s is not text; put it in quotes", value.Repr(item), key)
		}
	}
	return texts(dict), nil
}
