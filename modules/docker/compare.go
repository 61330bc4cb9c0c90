package docker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"gopack/internal/value"
)

// entries is a set or a mapping in a spelling that can be compared. The items of a set are keys with no value.
type entries map[string]string

// within reports whether all holds each entry.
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

// mapping reads a JSON object.
func mapping(found gjson.Result) entries {
	result := entries{}
	for key, item := range found.Map() {
		result[key] = plain(item)
	}
	return result
}

// setOf reads a JSON array, with each item spelt by split.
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

// plain spells a JSON value so that null, absent, false, 0 and empty are all "", at any depth: the daemon treats them alike.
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
		return verbatim(found)
	}
	return nil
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

// labels refuses the values whose spelling YAML has lost: 1.10 and yes would become 1.1 and true.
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
